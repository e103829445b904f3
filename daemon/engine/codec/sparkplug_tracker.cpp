#include "codec/sparkplug_tracker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/topic.h"

namespace weir::codec::sparkplug {
namespace {

constexpr std::string_view kNamespace = "spBv1.0";
// The first letter of a saved part's name.
constexpr char kBirthsPart = 'b';
constexpr char kSessionPart = 's';
constexpr std::string_view kConnectedPart = "c";

std::optional<std::uint64_t> bd_seq_of(const Payload& payload, const Node& node) {
  const auto own = node.births.find("");
  for (const Metric& metric : payload.metrics) {
    const auto* known =
        own == node.births.end() ? nullptr : own->second.find(metric.name, metric.alias);
    if ((known != nullptr ? known->first : metric.name) == kBdSeq &&
        metric.value.field <= Wire::Field::kLong) {
      return metric.value.bits;
    }
  }
  return std::nullopt;
}

}  // namespace

// `spBv1.0/group/TYPE/node[/device]`. A bridge may have put levels before it.
struct NodeTracker::Topic {
  enum class Kind : std::uint8_t { kBirth, kData, kDeath, kForOthers };

  static std::optional<Topic> parse(std::string_view text) {
    constexpr auto kTypes = std::to_array<std::string_view>({"BIRTH", "DATA", "DEATH", "CMD"});
    const std::vector<std::string_view> all = topic_levels(text);
    const std::span<const std::string_view> levels(std::ranges::find(all, kNamespace), all.end());
    if (levels.size() == 3 && levels[1] == "STATE") {
      return Topic{Kind::kForOthers};
    }
    if (levels.size() < 4 || levels.size() > 5 || levels.back().empty() ||
        !levels[2].starts_with(levels.size() == 4 ? 'N' : 'D')) {
      return std::nullopt;
    }
    const auto type = std::ranges::find(kTypes, levels[2].substr(1));
    if (type == kTypes.end()) {
      return std::nullopt;
    }
    return Topic{static_cast<Kind>(type - kTypes.begin()),
                 {text.begin(), levels[1].end()},
                 levels[1],
                 levels[3],
                 levels.size() == 5 ? levels[4] : ""};
  }

  Kind kind = Kind::kForOthers;
  std::string_view up_to_group;
  std::string_view group;
  std::string_view node;
  std::string_view device;
};

void NodeTracker::set_connected(bool connected, Time now) {
  has_connected_ = has_connected_ || connected;
  for (Entries::value_type& each : entries_) {
    Node& node = each.second.node;
    node.birth_in_doubt = node.birth_in_doubt || !connected;
    each.second.session_changed = true;
    if (connected && node.birth_in_doubt) {
      node.needs_birth = true;
      plan_request(each, now);
      now += kRequestGap;
    }
  }
}

Read NodeTracker::read(std::string_view topic_text, std::string_view bytes, Time now,
                       Reading& reading) {
  const std::optional<Topic> topic = Topic::parse(topic_text);
  if (!topic) {
    return Unreadable{Drop::kUnreadable, "the topic is not spBv1.0/GROUP/TYPE/NODE[/DEVICE]"};
  }
  if (topic->kind == Topic::Kind::kForOthers) {
    return Value::list({});
  }
  const Result<Payload> payload = parse_payload(bytes, reading.arena);
  if (!payload) {
    return Unreadable{Drop::kUnreadable, "invalid Sparkplug: " + payload.error().message};
  }
  id_.assign(topic->up_to_group).append("/NCMD/").append(topic->node);
  const auto [place, is_new] = entries_.try_emplace(id_);
  Entry& entry = place->second;
  Node& node = entry.node;
  node.heard = now;
  entry.session_changed = true;
  entry.births_changed = entry.births_changed || is_new;
  if (is_new && has_connected_) {  // Even a death may be old news, from the broker's queue.
    node.birth_in_doubt = node.needs_birth = true;
  }

  Records records(topic->group, topic->node, *payload, reading);
  if (topic->device.empty() && topic->kind == Topic::Kind::kBirth) {
    take_node_birth(entry, *payload, records);
  } else if (topic->device.empty() && topic->kind == Topic::Kind::kDeath) {
    take_node_death(entry, *payload, records, reading);
  } else {
    if (const std::size_t skipped =
            payload->seq ? node.follow(static_cast<std::uint8_t>(*payload->seq)) : 0) {
      reading.remark(Drop::kGap, fmt::format("`seq` skips {} before {}", skipped, *payload->seq));
      node.birth_in_doubt = true;
    }
    take_in_sequence(entry, *topic, records);
  }
  plan_request(*place, now);
  if (is_new || topic->kind != Topic::Kind::kData) {
    weigh(id_, entry);
    make_room(entry);
  }
  return records.list();
}

void NodeTracker::take_node_birth(Entry& entry, const Payload& payload, Records& records) {
  Node& node = entry.node;
  node = {.heard = node.heard, .asked = node.asked, .ask_at = node.ask_at};
  records.add_birth("", node.births[""]);
  node.bd_seq = bd_seq_of(payload, node);
  node.follow(static_cast<std::uint8_t>(payload.seq.value_or(0)));
  entry.births_changed = true;
}

void NodeTracker::take_node_death(Entry& entry, const Payload& payload, Records& records,
                                  Reading& reading) {
  Node& node = entry.node;
  if (const std::optional<std::uint64_t> bd_seq = bd_seq_of(payload, node);
      bd_seq && node.bd_seq && bd_seq != node.bd_seq) {
    // Only if a birth may have been missed can a later number be that of the current session.
    if (!node.birth_in_doubt || static_cast<std::int8_t>(*bd_seq - *node.bd_seq) <= 0) {
      reading.remark(Drop::kLate,
                     fmt::format("it is the death of session {}, and the node is in session {}",
                                 *bd_seq, *node.bd_seq));
      return;
    }
  }
  // A will is written when the node connects, so its own time says nothing.
  const Value time = Value::time(reading.arrival);
  node.births.try_emplace("");
  for (auto& [device, birth] : node.births) {
    if (std::exchange(birth.online, false)) {
      records.add_death(device, &birth, time);
    }
  }
  node.last_seq.reset();
  node.missing.reset();
  node.needs_birth = node.needs_birth && node.birth_in_doubt;  // It may have come back since.
  entry.births_changed = true;
}

void NodeTracker::take_in_sequence(Entry& entry, const Topic& topic, Records& records) const {
  Node& node = entry.node;
  // Whatever speaks is alive, so if it was not known to be, its birth was missed.
  const auto revive = [&](std::string_view device) {
    const auto found = node.births.find(device);
    Birth* birth = found == node.births.end() ? nullptr : &found->second;
    if (birth == nullptr || !birth->online) {
      node.needs_birth = true;
      node.birth_in_doubt = node.birth_in_doubt || device.empty();
    }
    if (birth != nullptr && !std::exchange(birth->online, true)) {
      entry.births_changed = true;
    }
    return birth;
  };
  if (const auto own = node.births.find("");
      !topic.device.empty() && own != node.births.end() && !own->second.online) {
    records.add_sign_of_life();
  }
  revive("");
  if (topic.kind == Topic::Kind::kData) {
    node.needs_birth = !records.add_data(topic.device, revive(topic.device)) || node.needs_birth;
    return;
  }
  entry.births_changed = true;
  const auto found = node.births.find(topic.device);
  if (topic.kind == Topic::Kind::kDeath) {
    if (found == node.births.end() || std::exchange(found->second.online, false)) {
      records.add_death(topic.device, found == node.births.end() ? nullptr : &found->second,
                        records.time());
    }
    return;
  }
  Birth birth;
  records.add_birth(topic.device, birth);
  // One node must not crowd out all others; the data of a device left out is then reported.
  const std::uint64_t replaced = found == node.births.end() ? 0 : found->second.bytes();
  if (entry.bytes - replaced + birth.bytes() <= most_bytes_ / 2) {
    node.births.insert_or_assign(std::string(topic.device), std::move(birth));
  } else if (found != node.births.end()) {
    node.births.erase(found);
  }
}

void NodeTracker::plan_request(Entries::value_type& entry, Time earliest) {
  Node& node = entry.second.node;
  Time ask_at = kNever;
  if (rebirth() != kNever && (node.needs_birth || node.missing.any())) {
    ask_at = std::min(node.ask_at, earliest + (node.needs_birth ? 0 : kReorderTimeout));
    ask_at = node.asked == kNever ? ask_at : std::max(ask_at, node.asked + rebirth());
  }
  if (ask_at != node.ask_at) {
    requests_.erase({node.ask_at, entry.first});
    node.ask_at = ask_at;
    if (ask_at != kNever) {
      requests_.emplace(ask_at, entry.first);
    }
  }
}

NodeTracker::Request NodeTracker::take_request(Stamp now) {
  std::string id = std::move(requests_.extract(requests_.begin()).value().second);
  Entry& entry = entries_.at(id);
  entry.node.missing.reset();
  entry.node.needs_birth = false;
  entry.node.asked = now.steady;
  entry.node.ask_at = kNever;
  entry.session_changed = true;
  return {std::move(id), rebirth_request(now.wall), rebirth()};
}

void NodeTracker::weigh(std::string_view id, Entry& entry) {
  bytes_ -= std::exchange(entry.bytes, id.size());
  for (const auto& [device, birth] : entry.node.births) {
    entry.bytes += device.size() + birth.bytes();
  }
  bytes_ += entry.bytes;
}

void NodeTracker::make_room(const Entry& spared) {
  while (entries_.size() > 1 && (entries_.size() > kMostNodes || bytes_ > most_bytes_)) {
    const auto oldest =
        std::ranges::min_element(entries_, {}, [&](const Entries::value_type& entry) {
          return &entry.second == &spared ? kNever : entry.second.node.heard;
        });
    bytes_ -= oldest->second.bytes;
    requests_.erase({oldest->second.node.ask_at, oldest->first});
    forgotten_.insert(oldest->first);
    entries_.erase(oldest);
    ++evicted_;
  }
}

void NodeTracker::save(bool all, const PartWriter& put) {
  if (has_connected_ && (!std::exchange(has_connected_is_saved_, true) || all)) {
    put(kConnectedPart, kConnectedPart);
  }
  for (const std::string& id : std::exchange(forgotten_, {})) {
    if (!all && !entries_.contains(id)) {
      put(kBirthsPart + id, std::nullopt);
      put(kSessionPart + id, std::nullopt);
    }
  }
  for (auto& [id, entry] : entries_) {
    if (std::string bytes; std::exchange(entry.births_changed, false) || all) {
      ByteWriter out(bytes);
      entry.node.save_births(out);
      put(kBirthsPart + id, bytes);
    }
    if (std::string bytes; std::exchange(entry.session_changed, false) || all) {
      ByteWriter out(bytes);
      entry.node.save_session(out);
      put(kSessionPart + id, bytes);
    }
  }
}

bool NodeTracker::restore(std::string_view part, std::string_view bytes) {
  if (part == kConnectedPart) {
    has_connected_ = true;
    return true;
  }
  if (!part.starts_with(kBirthsPart) && !part.starts_with(kSessionPart)) {
    return false;
  }
  const std::string id(part.substr(1));
  Node& node = entries_[id].node;
  ByteReader in(bytes);
  if (part.starts_with(kBirthsPart)) {
    node.restore_births(in);
  } else {
    node.restore_session(in);
  }
  if (!in.ok()) {
    entries_.erase(id);
  }
  return in.ok();
}

void NodeTracker::restored() {
  for (auto& [id, entry] : entries_) {
    weigh(id, entry);
    entry.node.ask_at = rebirth() != kNever ? entry.node.ask_at : kNever;
    if (entry.node.ask_at != kNever) {
      requests_.emplace(entry.node.ask_at, id);
    }
  }
}

}  // namespace weir::codec::sparkplug
