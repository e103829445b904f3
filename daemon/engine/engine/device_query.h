// Which devices to list. A device is one key, seen across all pipelines that have its key fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace weir::engine {

struct DeviceQuery {
  // A silent device has an alarm raised for `no_data`, or is watched and has never sent. A blind
  // one has an alert that cannot be raised for it.
  enum class Only : std::uint8_t { kAll, kRaised, kSilent, kBlind };
  enum class Order : std::uint8_t { kWorst, kName, kAge };

  Only only = Only::kAll;
  Order order = Order::kWorst;
  std::string search;  // A part of the label, in any case.
  // A key field, or empty for no groups. By default, the first of a key that has several.
  std::optional<std::string> group_by;
  std::optional<std::string> group;  // Only the devices of this one.
  std::size_t skip = 0;
  std::size_t limit = 0;
};

}  // namespace weir::engine
