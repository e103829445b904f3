#include "engine/retained_uses.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "engine/alert_registry.h"

namespace weir::engine {
namespace {

Fingerprint uses_piece() {
  static const Fingerprint name = Fingerprint().with("retained notices");
  return name;
}

template <typename Uses>
auto uses_of(const Uses& uses, const Key& key) {
  return std::pair(uses.lower_bound({key.number}), uses.lower_bound({key.number + 1}));
}

}  // namespace

RetainedUses::UseId RetainedUses::id_of(const Owner& owner, const Place& place) {
  return {owner.key->number, owner.handle->alert().meaning.bits(), place.meaning};
}

RetainedUses::Use* RetainedUses::find(const Owner& owner, const Place& place) {
  const auto found = uses_.find(id_of(owner, place));
  return found == uses_.end() ? nullptr : &found->second;
}

std::vector<const RetainedUses::Use*> RetainedUses::all() const {
  std::vector<const Use*> uses;
  uses.reserve(uses_.size());
  for (const auto& entry : uses_) {
    uses.push_back(&entry.second);
  }
  return uses;
}

void RetainedUses::insert(Use use) {
  const UseId id = id_of(use.owner, *use.place);
  if (const auto [entry, is_new] = uses_.emplace(id, std::move(use)); is_new) {
    by_topic_.emplace(entry->second.place->output->broker(), entry->second.topic, id);
  }
}

void RetainedUses::remove(const Use& use) {
  const UseId id = id_of(use.owner, *use.place);
  use.owner.key->unsaved = true;
  by_topic_.erase({use.place->output->broker(), use.topic, id});
  uses_.erase(id);
}

void RetainedUses::forget(const Key& key) {
  for (auto [use, end] = uses_of(uses_, key); use != end;) {
    remove((use++)->second);
  }
}

RetainedUses::Users RetainedUses::users_of(std::size_t broker, std::string_view topic) const {
  constexpr std::uint64_t kLast = std::numeric_limits<std::uint64_t>::max();
  return {by_topic_.lower_bound({broker, topic, UseId{}}),
          by_topic_.upper_bound({broker, topic, UseId{kLast, kLast, kLast}})};
}

bool RetainedUses::is_used(std::size_t broker, std::string_view topic) const {
  return !users_of(broker, topic).empty();
}

bool RetainedUses::is_shared(std::size_t broker, std::string_view topic) const {
  const Users users = users_of(broker, topic);
  return !users.empty() &&
         !std::get<UseId>(*users.first).same_alarm(std::get<UseId>(*std::prev(users.last)));
}

const RetainedUses::Use* RetainedUses::standing(std::size_t broker, std::string_view topic) const {
  const Users users = users_of(broker, topic);
  const bool shared = is_shared(broker, topic);
  const Use* latest = nullptr;
  for (const auto& user : users) {
    const Use& use = uses_.at(std::get<UseId>(user));
    if ((!shared || use.place->insists()) && (latest == nullptr || use.order > latest->order)) {
      latest = &use;
    }
  }
  return latest;
}

void RetainedUses::for_each_topic(std::size_t broker,
                                  const std::function<void(std::string_view)>& visit) const {
  std::string_view last;
  for (const auto& [its_broker, topic, id] : by_topic_) {
    if (its_broker == broker && std::exchange(last, topic) != topic) {
      visit(topic);
    }
  }
}

void RetainedUses::save(const Key& key, PieceWriter& pieces) const {
  const auto range = uses_of(uses_, key);
  if (range.first == range.second) {
    return;
  }
  pieces.piece(uses_piece(), [&](ByteWriter& out) {
    out.count(static_cast<std::size_t>(std::distance(range.first, range.second)));
    std::for_each(range.first, range.second, [&](const Uses::value_type& entry) {
      const Use& use = entry.second;
      out.u64(entry.first.alert);
      out.u64(entry.first.place);
      out.flag(use.owner.raised);
      out.text(use.topic);
      out.text(use.payload);
      out.u64(use.hash);
      out.i64(use.at);
      out.u64(use.order);
    });
  });
}

void RetainedUses::restore(Key& key, PieceReader& pieces, const Resolve& resolve) {
  pieces.piece(uses_piece(), [&](ByteReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) {
      const std::uint64_t alert = in.u64();
      const std::uint64_t place = in.u64();
      Use use{.owner = {.key = &key, .raised = in.flag()},
              .topic = std::string(in.text()),
              .payload = std::string(in.text()),
              .hash = in.u64(),
              .at = in.time(),
              .order = in.u64()};
      if (in.ok() && use.at != kNever && check_topic(use.topic) && resolve(alert, place, use)) {
        insert(std::move(use));
      }
    }
  });
}

std::size_t RetainedUses::bytes(const Key& key) const {
  // The nodes of the two trees, and the allocator's own words.
  constexpr std::size_t kUseBytes = 320;
  std::size_t bytes = 0;
  for (auto [use, end] = uses_of(uses_, key); use != end; ++use) {
    bytes += kUseBytes + use->second.topic.size() + use->second.payload.size();
  }
  return bytes;
}

}  // namespace weir::engine
