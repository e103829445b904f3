// Sparkplug B, as a host application: it follows each edge node's births, sequence and deaths,
// without which its data cannot be read. It reads no clock; times here are steady.
//
// Only deaths travel at QoS 1, so they are all that a broker keeps while the host is away. A node
// that died and came back in that time would stay dead, and a value that changed would stay old,
// because nodes report only changes. So after an outage every node is asked for its births.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "codec/sparkplug_node.h"
#include "codec/sparkplug_records.h"
#include "codec/stateful_decoder.h"

namespace weir::codec::sparkplug {

class NodeTracker final : public StatefulDecoder {
 public:
  // Beyond these, the node that has been silent longest is forgotten.
  static constexpr std::size_t kMostNodes = 10'000;
  static constexpr std::uint64_t kMostBytes = 32 * plan::kMiB;
  // How long a skipped message is waited for.
  static constexpr Duration kReorderTimeout = 2 * kSecond;
  static constexpr Duration kUsualRebirth = kMinute;
  // Between the requests after an outage, so that the nodes do not all answer at once.
  static constexpr Duration kRequestGap = 10 * kMillisecond;

  // A node whose births are in doubt is asked for them at most once in `rebirth`, which may be
  // kNever. With none given it is `kUsualRebirth`, once there is a broker to ask through.
  explicit NodeTracker(std::optional<Duration> rebirth, std::uint64_t most_bytes = kMostBytes)
      : rebirth_(rebirth), most_bytes_(most_bytes) {}

  Read read(std::string_view topic_text, std::string_view bytes, Time now,
            Reading& reading) override;
  void set_connected(bool connected, Time now) override;
  Time next_request() const override {
    return requests_.empty() ? kNever : requests_.begin()->first;
  }
  Request take_request(Stamp now) override;
  // Of the births that it holds.
  std::uint64_t bytes() const override { return bytes_; }
  std::uint64_t take_evicted() override { return std::exchange(evicted_, 0); }
  // A part is named by a letter and the topic of its node's commands.
  void save(bool all, const PartWriter& put) override;
  bool restore(std::string_view part, std::string_view bytes) override;
  void restored() override;

 private:
  struct Topic;
  struct Entry {
    Node node;
    std::uint64_t bytes = 0;
    bool births_changed = false;
    bool session_changed = false;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;  // By the topic of their commands.

  // The least time between two requests to a node; kNever while it makes none.
  Duration rebirth() const { return rebirth_.value_or(has_connected_ ? kUsualRebirth : kNever); }
  static void take_node_birth(Entry& entry, const Payload& payload, Records& records);
  static void take_node_death(Entry& entry, const Payload& payload, Records& records,
                              Reading& reading);
  void take_in_sequence(Entry& entry, const Topic& topic, Records& records) const;
  void plan_request(Entries::value_type& entry, Time earliest);
  void weigh(std::string_view id, Entry& entry);
  void make_room(const Entry& spared);

  std::optional<Duration> rebirth_;
  std::uint64_t most_bytes_;
  bool has_connected_ = false;
  bool has_connected_is_saved_ = false;
  Entries entries_;
  std::set<std::pair<Time, std::string>> requests_;
  std::set<std::string> forgotten_;  // Since the last save.
  std::uint64_t bytes_ = 0;
  std::uint64_t evicted_ = 0;
  std::string id_;
};

}  // namespace weir::codec::sparkplug
