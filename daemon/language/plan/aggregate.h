// The step `aggregate`: as a front end describes it, and compiled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/registry.h"
#include "base/result.h"
#include "base/stream.h"
#include "base/time_zone.h"
#include "expr/syntax.h"

namespace weir::plan {

// Sizes, steps, gaps and counts are all positive.
struct TimeWindow {
  Duration size = 0;
  Duration every = 0;  // Equals `size` for a tumbling window.
  Duration offset = 0;
};

struct CalendarWindow {
  enum class Unit : std::uint8_t { kHour, kDay, kWeek, kMonth, kYear, kQuarter };
  Unit unit = Unit::kDay;
  TimeZone zone;
  Duration offset = 0;
  // A date on which a month, quarter or year begins.
  int start_month = 1;
  int start_day = 1;

  bool has_own_start() const { return start_month != 1 || start_day != 1; }
};

struct SessionWindow {
  Duration gap = 0;
  std::optional<Duration> max;
};

struct CountWindow {
  std::int64_t count = 0;
  std::int64_t every = 0;
};

struct CountByTimeWindow {
  std::int64_t count = 0;
  Duration every = 0;
  Duration offset = 0;
};

// Reaches back by `size`, or else by `count` records, or with neither to the key's first record.
struct PerRecordWindow {
  Duration size = 0;
  std::int64_t count = 0;
};

struct StateWindow {
  expr::Node condition;
};

struct WindowSpec {
  std::string name;  // Empty unless the window is one of a list.
  std::variant<TimeWindow, CalendarWindow, SessionWindow, CountWindow, CountByTimeWindow,
               PerRecordWindow, StateWindow>
      shape;
};

struct AggregateSpec {
  struct Field {
    std::string name;
    expr::Node value;
  };

  std::vector<WindowSpec> windows;
  std::vector<Field> fields;
  Duration lateness = 0;
  std::optional<Duration> early;
  bool empty = false;
  std::optional<Duration> hold;  // kNever for `forever`.
  bool gives_bounds = true;      // Results have `window_start` and `window_end`.
  bool feeds_alert = false;      // An alert comes later in the pipeline.
  std::uint64_t memory_limit = 0;
};

// Says which part of the spec is wrong, so that the front end can point at it.
struct AggregateProblem {
  enum class Part : std::uint8_t {
    kWindow,
    kFieldName,
    kFieldValue,
    kLateness,
    kEarly,
    kEmpty,
    kHold
  };
  Part part = Part::kWindow;
  std::size_t index = 0;  // Of the window or field.
  expr::SyntaxError error;
};

struct AggregateProgram;

struct Aggregate {
  std::shared_ptr<const AggregateProgram> program;
};

// Turns `stream` into the stream of results, even when there are problems, so that later steps can
// still be checked.
Result<Aggregate, std::vector<AggregateProblem>> compile_aggregate(const AggregateSpec& spec,
                                                                   Stream& stream,
                                                                   const Registry& registry);

// Describes the windows, how each aggregate is computed, and the memory that a key will need.
std::vector<std::string> explain_aggregate(const AggregateSpec& spec,
                                           const AggregateProgram& program);

// The built-in aggregates and the registry's, which must outlive the result.
std::vector<std::string_view> aggregate_names(const Registry& registry);

}  // namespace weir::plan
