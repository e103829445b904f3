#include "plan/aggregate_windows.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weir::plan {
namespace {

constexpr std::array<Duration, 6> kShortestCalendarUnits{kHour,     kDay,       7 * kDay,
                                                         28 * kDay, 365 * kDay, 89 * kDay};
constexpr std::int64_t kMostRecordsInWindow = 1'000'000'000;

// Adds one window. The words in its meaning are part of the stored format.
class WindowCompiler {
 public:
  WindowCompiler(CompiledWindows& windows, const expr::Scope& scope, std::size_t arguments,
                 std::vector<AggregateProblem>& problems)
      : windows_(windows), scope_(scope), arguments_(arguments), problems_(problems) {}

  void operator()(const TimeWindow& shape) const {
    const Duration offset = shape.offset % shape.every;
    add(window::time_kind(shape.size, shape.every, offset), "time",
        {shape.size, shape.every, offset});
  }

  void operator()(const CalendarWindow& shape) const {
    const auto unit = static_cast<std::uint8_t>(shape.unit);
    const Duration offset = shape.offset % kShortestCalendarUnits[unit];
    if (offset != shape.offset) {
      refuse({0, "'offset' must be shorter than the window",
              "it is the local time into each window at which it starts, such as 6h for 06:00"});
    }
    add(window::calendar_kind(static_cast<window::CalendarUnit>(unit), shape.zone, offset,
                              {shape.start_month, shape.start_day}),
        "calendar " + std::string(shape.zone.name()), {unit, offset});
    if (shape.has_own_start()) {
      windows_.meaning =
          windows_.meaning.with("starts").with(shape.start_month).with(shape.start_day);
    }
  }

  void operator()(const SessionWindow& shape) const {
    add(window::session_kind(shape.gap, shape.max), "session", {shape.gap, shape.max.value_or(0)});
  }

  void operator()(const CountWindow& shape) const {
    add(window::count_kind(records(shape.count), records(shape.every)), "count",
        {shape.count, shape.every});
  }

  void operator()(const CountByTimeWindow& shape) const {
    const Duration offset = shape.offset % shape.every;
    add(window::count_by_time_kind(records(shape.count), shape.every, offset), "count by time",
        {shape.count, shape.every, offset});
  }

  void operator()(const PerRecordWindow& shape) const {
    if (shape.size > 0) {
      add(window::per_record_kind(shape.size), "per record", {shape.size});
    } else {
      add(window::trailing_kind(records(shape.count)), "trailing", {shape.count});
    }
  }

  void operator()(const StateWindow& shape) const {
    const std::size_t position = arguments_ + windows_.conditions.size();
    const auto condition = expr::compile_condition(shape.condition, scope_);
    if (condition) {
      windows_.conditions.push_back(*condition);
      windows_.meaning = windows_.meaning.with(condition->meaning());
    } else {
      refuse(condition.error());
    }
    add(window::state_kind(position), "state", {});
  }

 private:
  void add(window::KindPtr kind, std::string_view word,
           std::initializer_list<std::int64_t> numbers) const {
    windows_.kinds.push_back(std::move(kind));
    windows_.meaning = windows_.meaning.with(word);
    for (const std::int64_t number : numbers) {
      windows_.meaning = windows_.meaning.with(number);
    }
  }

  std::int64_t records(std::int64_t count) const {
    if (count > kMostRecordsInWindow) {
      refuse({0, "a window can count at most 1000000000 records", "use a window of time"});
    }
    return std::min(count, kMostRecordsInWindow);
  }

  void refuse(expr::SyntaxError error) const {
    problems_.push_back({AggregateProblem::Part::kWindow, windows_.kinds.size(), std::move(error)});
  }

  CompiledWindows& windows_;
  const expr::Scope& scope_;
  std::size_t arguments_;
  std::vector<AggregateProblem>& problems_;
};

// Names the part of the step that makes it put its records in order.
std::string reason_for_order(const AggregateSpec& spec, const AggregateProgram& program) {
  const window::Design& design = *program.design;
  for (std::size_t i = 0; i < program.columns.size(); ++i) {
    const AggregateProperties& properties = design.format().columns()[i].properties;
    if (!properties.commutative || properties.continues || properties.holds) {
      return "`" + program.columns[i].piece.label + "`";
    }
  }
  for (std::size_t i = 0; i < spec.windows.size(); ++i) {
    if (design.kinds()[i]->traits().ordered) {
      return "a window " + window_text(spec.windows[i]);
    }
  }
  return "a remembering function";
}

}  // namespace

CompiledWindows compile_windows(const AggregateSpec& spec, const expr::Scope& scope,
                                std::size_t arguments, std::vector<AggregateProblem>& problems) {
  CompiledWindows windows{.meaning = scope.stream.meaning.with("aggregate")};
  for (const WindowSpec& window : spec.windows) {
    std::visit(WindowCompiler(windows, scope, arguments, problems), window.shape);
  }
  return windows;
}

void check_window_options(const AggregateSpec& spec, const AggregateProgram& program,
                          std::vector<AggregateProblem>& problems) {
  using Part = AggregateProblem::Part;
  const window::Design& design = *program.design;
  const auto any_kind = [&](bool window::KindTraits::* trait) {
    return std::ranges::any_of(design.kinds(),
                               [&](const window::KindPtr& kind) { return kind->traits().*trait; });
  };
  const auto refuse = [&](Part part, std::string message, std::string mend) {
    problems.push_back({part, 0, {0, std::move(message), std::move(mend)}});
  };

  if (spec.lateness > 0 && design.options().ordered) {
    refuse(Part::kLateness,
           "'lateness' cannot be used here: " + reason_for_order(spec, program) +
               " needs its records in time order",
           "wait for records out of order with the pipeline's 'delay'");
  }
  if (spec.early.value_or(0) > 0 && !any_kind(&window::KindTraits::previews)) {
    refuse(Part::kEarly, "'early' does nothing here: this window is never left open", "remove it");
  }
  if (spec.empty && !any_kind(&window::KindTraits::aligned)) {
    refuse(Part::kEmpty, "'empty' needs a tumbling, sliding or calendar window",
           "remove it; to hear of silence, use an alert with 'missing'");
  }
  // A ring of slices is counted in 32 bits, and must fit the address space of a 32-bit gateway.
  constexpr double kMostBytes = 1 << 30;
  const double needed =
      static_cast<double>(design.most_slices()) * static_cast<double>(design.slice_bytes());
  const double limit = spec.memory_limit == 0 ? kMostBytes : static_cast<double>(spec.memory_limit);
  if (needed > std::min(limit, kMostBytes)) {
    refuse(Part::kWindow,
           "one key would need " + std::to_string(design.most_slices()) + " slices and " +
               memory_text(needed) + ", but " +
               (limit <= kMostBytes ? "'limits.memory' is " : "a window can have ") +
               memory_text(std::min(limit, kMostBytes)),
           "use a longer 'every', or feed a long window with the results of a short one");
  }
}

}  // namespace weir::plan
