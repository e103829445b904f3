// The step `alert`, and the notices that it makes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/kept.h"
#include "base/stream.h"
#include "expr/expression.h"
#include "expr/memory.h"
#include "plan/field_paths.h"
#include "plan/refresh.h"
#include "plan/table.h"

namespace weir::plan {

// The numbers are part of the stored format.
enum class Severity : std::uint8_t { kInfo, kWarning, kCritical };

inline constexpr auto kSeverityNames =
    std::to_array<std::string_view>({"info", "warning", "critical"});

struct AlertLevel {
  Severity severity = Severity::kWarning;
  expr::Expression when;
  Duration raise_after = 0;  // `for`
  std::optional<expr::Expression> clear;
  Duration clear_for = 0;
  // Places in the alert's `readings`.
  std::size_t when_readings = 0;
  std::size_t clear_readings = 0;
  // `clear` reads the same payload fields as `when`, so the two bound a hysteresis band.
  bool has_band = true;
};

// A wait or the severity, given as an expression. Its fixed counterpart keeps its default, which
// stands in whenever the expression is unknown.
struct AlertSetting {
  // The numbers are part of the stored format.
  enum class Kind : std::uint8_t { kFor, kClearFor, kMissing, kRepeat, kSeverity };

  Kind kind = Kind::kFor;
  std::size_t level = 0;  // For the first two kinds.
  expr::Expression value;
};

inline constexpr auto kAlertSettingKeys =
    std::to_array<std::string_view>({"for", "clear_for", "missing", "repeat", "severity"});

// A duration, or the number of a severity. Nothing if the value is none that the setting takes.
std::optional<std::int64_t> read_setting(AlertSetting::Kind kind, Value value);

struct Alert {
  std::string name;  // Unique in the plan.
  // Rising. A plain `when` is one level; an alert with only `missing` has none.
  std::vector<AlertLevel> levels;
  bool has_named_levels = false;           // It has `levels`, each with a fixed severity.
  Severity severity = Severity::kWarning;  // Of a `no_data` notice.
  std::optional<Duration> missing;
  std::vector<KeptValues> watch;  // Whole keys, in the order of the key's fields.
  std::optional<WatchedTable> watched_table;
  std::optional<Duration> clear_after;
  std::optional<Duration> repeat;
  // Other alerts, each keyed by some or all of this one's key fields.
  std::vector<std::string> unless;
  std::vector<std::size_t> unless_during;  // The schedules that `unless` names.
  std::optional<expr::Template> message;   // Over the step's input; remembers nothing.
  bool internal = false;                   // It only holds others back, and gives no notice.
  std::vector<AlertSetting> computed;
  expr::MemoryPlan memory;
  Fingerprint meaning;

  std::vector<Fingerprint> starved_by;  // The meanings of such filters; see Where.
  Causes causes;
  std::vector<Readings> readings;  // Each set that a condition reads, once; at most six.
  std::vector<NeededCell> cells;   // Those of `when`.
  std::vector<Slot> answers;       // Where its own remembering calls leave theirs.

  const AlertSetting* find_computed(AlertSetting::Kind kind, std::size_t level = 0) const;
  bool minds_silence() const {
    return missing || (!computed.empty() && find_computed(AlertSetting::Kind::kMissing) != nullptr);
  }
  // Whether the two would say the same of every record.
  bool has_conditions_of(const Alert& other) const;
};

struct Alerts {
  std::vector<Alert> alerts;
  std::vector<Slot> key_slots;  // In the step's input.
  std::shared_ptr<const Layout> output;
  FieldPaths needed;  // Of a record: what the alerts read, and what is read of their `data`.
  Reach reach;
};

// The fields of a notice, in the slots that follow the key's.
inline constexpr auto kNoticeFields =
    std::to_array<std::string_view>({"alert", "state", "severity", "alert_id", "time", "since",
                                     "message", "data", "reason", "reminder", "unheard"});

}  // namespace weir::plan
