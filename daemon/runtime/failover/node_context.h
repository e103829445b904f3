// All that the protocol needs of the daemon around it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "failover/replica.h"

namespace weir::failover {

// Where a node's state comes from. It outlives the process.
struct Lineage {
  std::uint64_t epoch = 0;  // 0 for the state of no pair.
  bool led = false;
  std::uint64_t pair_id = 0;  // The id of the first leader's state folder.

  bool operator==(const Lineage&) const = default;
};

class NodeContext : public Copy {
 public:
  virtual Position position() const = 0;
  // Nothing while the state does not go with the manifest.
  virtual std::optional<store::Snapshot> snapshot() = 0;
  virtual Time steady() const = 0;
  // The installed state's steady time is about this now.
  virtual void follow_clock(Time steady) = 0;

  // On the node's own connection. False if it cannot be taken now.
  virtual bool publish(std::string_view topic, std::string_view payload, int qos) = 0;
  virtual std::uint64_t random() = 0;
  virtual void inform(std::string_view line) = 0;
  virtual void warn(std::string_view line) = 0;
};

}  // namespace weir::failover
