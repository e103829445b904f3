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
};

struct Alert {
  std::string name;  // Unique in the plan.
  // Rising. A plain `when` is one level; an alert with only `missing` has none.
  std::vector<AlertLevel> levels;
  Severity severity = Severity::kWarning;  // Of a `no_data` notice.
  std::optional<Duration> missing;
  std::vector<KeptValues> watch;  // Whole keys, in the order of the key's fields.
  std::optional<WatchedTable> watched_table;
  std::optional<Duration> clear_after;
  std::optional<Duration> repeat;
  // Other alerts, each keyed by some or all of this one's key fields.
  std::vector<std::string> unless;
  std::optional<expr::Template> message;  // Over the step's input; remembers nothing.
  expr::MemoryPlan memory;
  Fingerprint meaning;  // Set by `compile_alerts`.
};

struct Alerts {
  std::vector<Alert> alerts;
  std::vector<Slot> key_slots;  // In the step's input.
  std::shared_ptr<const Layout> output;
  FieldPaths needed;  // Of a record: what the alerts read, and what is read of their `data`.
};

// The fields of a notice, in the slots that follow the key's.
inline constexpr auto kNoticeFields =
    std::to_array<std::string_view>({"alert", "state", "severity", "alert_id", "time", "since",
                                     "message", "data", "reason", "reminder"});

// Completes alerts whose expressions were compiled against `stream`, and turns it into the stream
// of their notices. No key field may be among kNoticeFields.
Alerts compile_alerts(std::vector<Alert> alerts, Stream& stream);

}  // namespace weir::plan
