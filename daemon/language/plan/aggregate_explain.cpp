// What `weir check` says about an `aggregate` step.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/time_text.h"
#include "plan/aggregate_windows.h"
#include "window/fold.h"

namespace weir::plan {
namespace {

struct WindowWords {
  static std::string shifted(Duration offset) {
    return offset == 0 ? "" : ", offset " + format_duration(offset);
  }

  std::string operator()(const TimeWindow& shape) const {
    const std::string every =
        shape.every == shape.size ? "" : " every " + format_duration(shape.every);
    return "of " + format_duration(shape.size) + every + shifted(shape.offset);
  }
  std::string operator()(const CalendarWindow& shape) const {
    constexpr auto kUnits =
        std::to_array<std::string_view>({"hour", "day", "week", "month", "year", "quarter"});
    std::string starts;
    if (shape.has_own_start()) {
      starts = shape.unit == CalendarWindow::Unit::kMonth
                   ? fmt::format(" from day {}", shape.start_day)
                   : fmt::format(" from {:02}-{:02}", shape.start_month, shape.start_day);
    }
    return fmt::format("of each {}{} in {}{}", kUnits[static_cast<std::size_t>(shape.unit)], starts,
                       shape.zone.name(), shifted(shape.offset));
  }
  std::string operator()(const SessionWindow& shape) const {
    return "until a gap of " + format_duration(shape.gap) +
           (shape.max ? ", at most " + format_duration(*shape.max) : "");
  }
  std::string operator()(const CountWindow& shape) const {
    return fmt::format("of {} records", shape.count) +
           (shape.every == shape.count ? "" : fmt::format(" every {}", shape.every));
  }
  std::string operator()(const CountByTimeWindow& shape) const {
    return fmt::format("of the last {} records every {}{}", shape.count,
                       format_duration(shape.every), shifted(shape.offset));
  }
  std::string operator()(const PerRecordWindow& shape) const {
    if (shape.size > 0) {
      return "of " + format_duration(shape.size) + " at every record";
    }
    return shape.count > 0 ? fmt::format("of the last {} records, at every record", shape.count)
                           : "of all records so far, at every record";
  }
  std::string operator()(const StateWindow& shape) const {
    return "while " + expr::to_text(shape.condition);
  }
};

std::string_view path_words(const window::Design& design, const window::Column& column) {
  const bool overlaps = std::ranges::any_of(
      design.kinds(), [](const window::KindPtr& kind) { return kind->traits().overlaps; });
  if (design.most_slices() == 1 && !design.slices_grow()) {
    return "read from one slice";
  }
  if (!overlaps || column.path == window::Path::kRefold ||
      (design.most_slices() <= window::Fold::kFewSlices && !design.slices_grow())) {
    return "combined from the slices";
  }
  return column.path == window::Path::kInvert ? "a running total that slices enter and leave"
                                              : "two stacks over the slices";
}

std::string memory_words(const window::Design& design) {
  auto each = static_cast<double>(design.slice_bytes());
  for (const window::Column& column : design.format().columns()) {
    each += static_cast<double>(column.properties.most_owned_bytes);
  }
  const std::uint64_t slices = design.most_slices();
  const std::string words =
      design.slices_grow()
          ? fmt::format("{} for each record in the window", memory_text(each))
          : fmt::format("up to {} in {} {}", memory_text(each * static_cast<double>(slices)),
                        slices, slices == 1 ? "slice" : "slices");
  return "memory a key: " + words + (design.partials_grow() ? ", plus the values kept" : "");
}

}  // namespace

std::string window_text(const WindowSpec& window) {
  return std::visit(WindowWords(), window.shape);
}

std::string memory_text(double bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"KiB", "MiB", "GiB", "TiB"});
  if (bytes < 1024) {
    return fmt::format("{:.0f} bytes", bytes);
  }
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) {
    bytes /= 1024;
  }
  return fmt::format("{:.{}f} {}", bytes, bytes < 10 ? 1 : 0, kUnits[unit]);
}

std::vector<std::string> explain_aggregate(const AggregateSpec& spec,
                                           const AggregateProgram& program) {
  const window::Design& design = *program.design;
  std::vector<std::string> lines;
  lines.reserve(spec.windows.size() + program.columns.size() + 2);
  for (const WindowSpec& window : spec.windows) {
    lines.push_back("window " + (window.name.empty() ? "" : "'" + window.name + "' ") +
                    window_text(window));
  }
  lines.emplace_back(design.options().ordered ? "records are put in time order first"
                                              : "records are taken in any order");
  for (std::size_t i = 0; i < program.columns.size(); ++i) {
    lines.push_back(fmt::format("{}: {}", program.columns[i].piece.label,
                                path_words(design, design.format().columns()[i])));
  }
  lines.push_back(memory_words(design));
  return lines;
}

}  // namespace weir::plan
