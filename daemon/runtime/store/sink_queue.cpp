#include "store/sink_queue.h"

#include <algorithm>
#include <iterator>

#include "base/bytes.h"
#include "base/check.h"
#include "base/hash.h"

namespace weir::store {
namespace {

// What an entry is charged against the limit beyond its bytes: its node in the tree, and the
// allocator's own words for that and for the bytes.
constexpr std::uint64_t kEntryOverhead = 144;
// While results are confirmed in close succession, one mark covers this many.
constexpr std::uint64_t kResultsPerMark = 32;
// The smallest output is looked for among this many lanes, from the newest.
constexpr int kLanesCompared = 4096;

Output queued_output(std::string_view bytes) {
  const std::optional<Output> output = decode_output(bytes);
  check(output.has_value(), "a queued output reads back");
  return *output;
}

std::uint64_t lane_of(const Output& output) {
  const std::uint64_t topic = stable_hash(output.topic);
  return output.provenance ? stable_hash(output.provenance->key, topic) : topic;
}

std::uint64_t series_of(const Output& output, std::uint64_t lane) {
  if (!output.notice) {
    return 0;
  }
  return output.alarm != 0 ? output.alarm : lane;
}

}  // namespace

void OutputLoss::add(const Output& output) {
  ++(output.notice ? notices : results);
  if (output.made) {
    from = std::min(from, *output.made);
    to = std::max(to, *output.made);
  }
}

OutputRef SinkQueue::ref_of(const Node& node) {
  return {node.first, node.second.notice, node.second.lane->id};
}

SinkQueue::Node* SinkQueue::first_waiting(Node* from) {
  while (from != nullptr && from->second.state != State::kWaiting) {
    from = from->second.later;
  }
  return from;
}

SinkQueue::Node* SinkQueue::find(const OutputRef& output) {
  Entries& all = entries(output.notice);
  const auto found = all.find(output.ticket);
  return found == all.end() ? nullptr : &*found;
}

void SinkQueue::add(const Output& output, std::string bytes) {
  static_assert(sizeof(Node) + (7 * sizeof(void*)) <= kEntryOverhead);
  if (entries(!output.notice).contains(output.ticket)) {
    return;  // Only a damaged snapshot repeats a ticket.
  }
  Entries& all = entries(output.notice);
  Node& node = *all.try_emplace(all.end(), output.ticket);
  if (node.second.lane != nullptr) {
    return;
  }
  ++counts_.queued;
  counts_.bytes += bytes.size() + kEntryOverhead;
  shared_.bytes += bytes.size() + kEntryOverhead;

  const std::uint64_t id = lane_of(output);
  Lane& lane = lanes_[id];
  lane.id = id;
  node.second = {.bytes = std::move(bytes),
                 .lane = &lane,
                 .earlier = lane.last,
                 .series = series_of(output, id),
                 .notice = output.notice,
                 .retain = output.retain,
                 .command = output.command};
  (lane.last != nullptr ? lane.last->second.later : lane.first) = &node;
  lane.last = &node;
  lane.next = lane.next != nullptr ? lane.next : &node;
  Node* followed = nullptr;
  if (output.notice) {
    ++lane.notices;
    const auto at = notices_by_alarm_.emplace(std::pair(node.second.series, node.first), &node);
    if (at.first != notices_by_alarm_.begin()) {
      const auto& [alarm, ticket] = std::prev(at.first)->first;
      if (alarm == node.second.series) {
        superseded_.insert(ticket);
        followed = std::prev(at.first)->second;
      }
    }
  }
  relist(lane);
  if (followed != nullptr) {
    drop_if_replaced(*followed);
  }
}

void SinkQueue::drop_if_replaced(Node& node) {
  if (node.second.command && node.second.state == State::kWaiting &&
      next_of_alarm(node) != nullptr) {
    remove(node, Removal::kReplaced);
  }
}

// An alarm's notices keep their order even across topics, unless the earlier one's lane is held.
bool SinkQueue::waits_for_alarm(const Node& node) const {
  if (!node.second.notice) {
    return false;
  }
  const auto at = notices_by_alarm_.find({node.second.series, node.first});
  if (at == notices_by_alarm_.begin()) {
    return false;
  }
  const Entry& before = std::prev(at)->second->second;
  return before.series == node.second.series && !before.lane->held &&
         (before.state == State::kWaiting || before.state == State::kSentExclusively);
}

SinkQueue::Node* SinkQueue::next_of_alarm(const Node& node) const {
  if (!node.second.notice) {
    return nullptr;
  }
  const auto next = notices_by_alarm_.upper_bound({node.second.series, node.first});
  const bool exists = next != notices_by_alarm_.end() && next->first.first == node.second.series;
  return exists ? next->second : nullptr;
}

void SinkQueue::relist(Lane& lane) {
  // An output that is ahead may have to be repeated, and must not then follow a newer one.
  const auto waits_for_repeat = [](const Entry& entry) {
    return entry.earlier != nullptr && entry.earlier->second.state == State::kAhead;
  };
  const bool is_ready = !lane.held && lane.next != nullptr && !waits_for_alarm(*lane.next) &&
                        !waits_for_repeat(lane.next->second);
  ReadyLanes* list = is_ready ? &ready_[lane.notices > 0 ? 0 : 1] : nullptr;
  if (lane.listed_in != nullptr) {
    if (lane.listed_in == list && lane.listing->second == lane.next) {
      return;
    }
    lane.listed_in->erase(lane.listing);
  }
  lane.listed_in = list;
  if (list != nullptr) {
    lane.listing = list->emplace_hint(list->end(), lane.next->first, lane.next);
  }
}

void SinkQueue::set_state(Node& node, State state) {
  Lane& lane = *node.second.lane;
  if (node.second.saved && (node.second.state == State::kAhead) != (state == State::kAhead)) {
    to_save_again_.push_back(ref_of(node));
  }
  lane.ahead -= node.second.state == State::kAhead ? 1 : 0;
  lane.ahead += state == State::kAhead ? 1 : 0;
  node.second.state = state;
  if (state == State::kWaiting) {
    lane.next = first_waiting(lane.first);
  } else if (lane.next == &node) {
    lane.next = first_waiting(&node);
  }
  relist(lane);
  if (Node* next = next_of_alarm(node)) {
    relist(*next->second.lane);
  }
}

bool SinkQueue::may_send(const OutputRef& output, Time now) const {
  return now < shared_.gate.until && output.ticket.position < shared_.gate.before;
}

std::optional<OutputRef> SinkQueue::pick(Pick which, Time now) const {
  for (const ReadyLanes& lanes : ready_) {
    if (lanes.empty() || !may_send(ref_of(*lanes.begin()->second), now)) {
      continue;
    }
    if (which == Pick::kOldest) {
      return ref_of(*lanes.begin()->second);
    }
    auto each = std::prev(lanes.lower_bound({shared_.gate.before, 0}));
    const Node* best = each->second;
    for (int left = which == Pick::kSmallest ? kLanesCompared : 0;
         left > 0 && each != lanes.begin(); --left) {
      const Node* other = (--each)->second;
      best = other->second.bytes.size() <= best->second.bytes.size() ? other : best;
    }
    return ref_of(*best);
  }
  return std::nullopt;
}

std::optional<OutputRef> SinkQueue::first_in(std::uint64_t lane) const {
  const auto found = lanes_.find(lane);
  const Node* first = found == lanes_.end() ? nullptr : found->second.first;
  while (first != nullptr && first->second.state == State::kAhead) {
    first = first->second.later;
  }
  return first == nullptr ? std::nullopt : std::optional(ref_of(*first));
}

std::optional<OutputRef> SinkQueue::behind(const OutputRef& output) const {
  const Entries& all = entries_[output.notice ? 1 : 0];
  const auto found = all.find(output.ticket);
  const Node* next = found == all.end() ? nullptr : first_waiting(found->second.later);
  return next == nullptr ? std::nullopt : std::optional(ref_of(*next));
}

void SinkQueue::set_held(std::uint64_t lane, bool held) {
  const auto found = lanes_.find(lane);
  if (found == lanes_.end()) {
    return;
  }
  found->second.held = held;
  if (Node* next = found->second.next) {
    set_state(*next, State::kWaiting);
  }
}

std::optional<Output> SinkQueue::take(const OutputRef& output, Time now, bool exclusive,
                                      std::string& buffer) {
  Node* node = find(output);
  check(node != nullptr && node->second.state == State::kWaiting, "only what waits is taken");
  buffer = node->second.bytes;
  const Output taken = queued_output(buffer);
  if (taken.expires <= now) {
    remove(*node, Removal::kExpired);
    return std::nullopt;
  }
  set_state(*node, exclusive ? State::kSentExclusively : State::kSent);
  return taken;
}

void SinkQueue::put_back(const OutputRef& output) {
  if (Node* node = find(output)) {
    set_state(*node, State::kWaiting);
    drop_if_replaced(*node);
  }
  end_run();
}

void SinkQueue::settle(const OutputRef& output, Removal removal) {
  Node* node = find(output);
  if (node != nullptr && removal == Removal::kDelivered) {
    confirm(*node);
  } else if (node != nullptr) {
    remove(*node, removal);
  }
}

void SinkQueue::confirm(Node& node) {
  const Entry& entry = node.second;
  if (!entry.notice && !entry.retain) {
    remove(node, Removal::kDelivered);
    return;
  }
  std::size_t ahead = node.second.lane->ahead;
  for (Node* each = node.second.later; each != nullptr && ahead > 0; each = each->second.later) {
    ahead -= each->second.state == State::kAhead ? 1 : 0;
    if (each->second.state == State::kAhead && each->second.is_in_order_with(entry)) {
      set_state(*each, State::kWaiting);
    }
  }
  bool has_overtaken = false;
  for (Node* each = node.second.earlier; each != nullptr;) {
    Node& other = *std::exchange(each, each->second.earlier);
    if (!other.second.is_in_order_with(entry)) {
      continue;
    }
    if (other.second.state == State::kAhead) {
      erase(other, Removal::kDelivered);  // Only the latest has to be repeated.
    } else if (other.second.state == State::kWaiting) {
      has_overtaken = true;
    }
  }
  if (has_overtaken) {
    set_state(node, State::kAhead);
  } else {
    remove(node, Removal::kDelivered);
  }
}

// Outputs that were confirmed ahead of their turn are removed too, once none is left before them.
void SinkQueue::remove(Node& node, Removal removal) {
  Node* next = node.second.earlier == nullptr ? node.second.later : nullptr;
  erase(node, removal);
  while (next != nullptr && next->second.state == State::kAhead) {
    erase(*std::exchange(next, next->second.later), Removal::kDelivered);
  }
}

void SinkQueue::erase(Node& node, Removal removal) {
  const Entry& entry = node.second;
  Entries& all = entries(entry.notice);
  const auto at = all.find(node.first);
  removal =
      entry.state == State::kAhead && removal != Removal::kMarked ? Removal::kDelivered : removal;
  if (removal == Removal::kDelivered || removal == Removal::kRefused) {
    ++(removal == Removal::kDelivered ? counts_.delivered : counts_.refused);
    mark(at);
  } else if (removal == Removal::kExpired) {
    ++counts_.expired;
  } else if (removal == Removal::kReplaced) {
    ++counts_.replaced;
  } else if (removal == Removal::kEvicted) {
    ++counts_.evicted;
    const Output output = queued_output(entry.bytes);
    loss_.add(output);
    new_loss_.add(output);
  }
  if (entry.saved) {
    shared_.saved_but_gone.push_back(node.first);
  }
  --counts_.queued;
  counts_.bytes -= entry.bytes.size() + kEntryOverhead;
  shared_.bytes -= entry.bytes.size() + kEntryOverhead;
  unlink(node);
  all.erase(at);
}

void SinkQueue::unlink(Node& node) {
  const Entry& entry = node.second;
  Lane& lane = *entry.lane;
  (entry.earlier != nullptr ? entry.earlier->second.later : lane.first) = entry.later;
  (entry.later != nullptr ? entry.later->second.earlier : lane.last) = entry.earlier;
  lane.next = lane.next == &node ? first_waiting(entry.later) : lane.next;
  lane.ahead -= entry.state == State::kAhead ? 1 : 0;
  Node* next_notice = next_of_alarm(node);
  if (entry.notice) {
    --lane.notices;
    notices_by_alarm_.erase({entry.series, node.first});
    superseded_.erase(node.first);
  }
  relist(lane);
  if (next_notice != nullptr) {
    relist(*next_notice->second.lane);
  }
  if (lane.first == nullptr) {
    const std::uint64_t id = lane.id;  // Erasing destroys the lane.
    lanes_.erase(id);
  }
}

// A mark reaches back to the nearest output that still waits, so it also covers what has expired
// or been evicted in between.
void SinkQueue::mark(Entries::const_iterator settled) {
  const bool notices = settled->second.notice;
  const Entries& all = entries(notices);
  DeliveryMark covered{notices, settled->first};
  if (settled != all.begin()) {
    covered.after = std::prev(settled)->first;
  }
  if (notices) {
    marks_.push_back(covered);
    return;
  }
  if (run_.length > 0 && run_.mark.after == covered.after) {
    covered.ticket = std::max(covered.ticket, run_.mark.ticket);
  } else {
    end_run();
  }
  run_ = {covered, run_.length + 1};
  const auto next = std::next(settled);
  const bool goes_on = next != all.end() && next->second.state != State::kWaiting &&
                       next->second.state != State::kAhead;
  if (!goes_on || run_.length >= kResultsPerMark) {
    end_run();
  }
}

void SinkQueue::end_run() {
  if (run_.length > 0) {
    marks_.push_back(std::exchange(run_, {}).mark);
  }
}

void SinkQueue::apply(const DeliveryMark& mark) {
  Entries& all = entries(mark.notices);
  auto each = mark.after ? all.upper_bound(*mark.after) : all.begin();
  while (each != all.end() && each->first <= mark.ticket) {
    // A mark does not say whether the output arrived, so those that overtook it are sent again.
    const Lane& lane = *each->second.lane;
    for (Node* node = lane.first; lane.ahead > 0; node = node->second.later) {
      if (node->second.state == State::kAhead) {
        set_state(*node, State::kWaiting);
      }
    }
    erase(*each++, Removal::kMarked);
  }
}

void SinkQueue::expire(Time now) {
  for (Entries& all : entries_) {
    while (!all.empty() && all.begin()->second.state == State::kWaiting &&
           queued_output(all.begin()->second.bytes).expires <= now) {
      remove(*all.begin(), Removal::kExpired);
    }
  }
}

void SinkQueue::evict() {
  Entries& results = entries(false);
  Entries& notices = entries(true);
  if (!results.empty()) {
    remove(*results.begin(), Removal::kEvicted);
  } else {
    remove(*(superseded_.empty() ? notices.begin() : notices.find(*superseded_.begin())),
           Removal::kEvicted);
  }
}

std::string SinkQueue::row_name(Ticket ticket) {
  std::string name;
  ByteWriter writer(name);
  writer.u64(ticket.position);
  writer.u32(ticket.ordinal);
  return name;
}

void SinkQueue::save(Node& node, Rows& rows) {
  Entry& entry = node.second;
  entry.saved = true;
  if (entry.state != State::kAhead) {
    rows.add({Section::kOutbox, row_name(node.first), entry.bytes});
    return;
  }
  Output output = queued_output(entry.bytes);
  output.ahead = true;
  rows.add({Section::kOutbox, row_name(node.first), encode_output(output)});
}

void SinkQueue::save(bool full, Rows& rows) {
  for (const OutputRef& output : std::exchange(to_save_again_, {})) {
    if (Node* node = find(output); node != nullptr && !full) {
      save(*node, rows);
    }
  }
  for (Entries& all : entries_) {
    auto each = full ? all.begin() : all.end();
    while (each != all.begin() && !std::prev(each)->second.saved) {
      --each;
    }
    for (; each != all.end(); ++each) {
      save(*each, rows);
    }
  }
}

void SinkQueue::restore_ahead(const OutputRef& output) {
  if (Node* node = find(output); node != nullptr && node->second.earlier != nullptr) {
    set_state(*node, State::kAhead);
  }
}

bool SinkQueue::peek(std::size_t limit, const std::function<void(const Output&)>& visit) const {
  for (const Entries& all : entries_) {
    auto each = all.begin();
    for (std::size_t shown = 0; shown < limit && each != all.end(); ++shown, ++each) {
      visit(queued_output(each->second.bytes));
    }
  }
  return entries_[0].size() <= limit && entries_[1].size() <= limit;
}

}  // namespace weir::store
