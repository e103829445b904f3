// The step `switch`, and the commands that it makes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/kept.h"
#include "expr/expression.h"
#include "expr/memory.h"
#include "plan/field_paths.h"
#include "plan/refresh.h"
#include "plan/table.h"

namespace weir::plan {

// The numbers are part of the stored format.
enum class SwitchPosition : std::uint8_t { kOff, kOn, kNone };

constexpr std::string_view name_of(SwitchPosition position) {
  return std::to_array<std::string_view>({"off", "on", "none"})
      .at(static_cast<std::size_t>(position));
}

struct SwitchCondition {
  expr::Expression test;
  Readings readings;
  // Covers the records and the payload fields that it reads, but not its thresholds.
  Fingerprint meaning;
};

struct Switch {
  SwitchCondition on_when;
  std::optional<SwitchCondition> off_when;  // By default, the opposite of `on_when`.
  Duration min_on = 0;
  Duration min_off = 0;
  std::optional<Duration> stale;
  SwitchPosition fallback = SwitchPosition::kNone;  // Set exactly if `stale` is.
  std::optional<Duration> resend;
  std::vector<KeptValues> watch;  // As in Alert.
  std::optional<WatchedTable> watched_table;
  expr::MemoryPlan memory;

  std::vector<Slot> key_slots;  // In the step's input.
  std::shared_ptr<const Layout> output;
  FieldPaths needed;  // What its conditions read of a record.
  Reach reach;
  Causes causes;
  std::vector<Slot> answers;  // Where its own remembering calls leave theirs.
};

// The fields of a command, in the slots that follow the key's.
inline constexpr auto kCommandFields =
    std::to_array<std::string_view>({"state", "reason", "since"});

}  // namespace weir::plan
