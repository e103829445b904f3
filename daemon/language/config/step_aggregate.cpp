// The step `aggregate`. Its windows and calls are compiled in plan/aggregate.cpp.
#include <fmt/format.h>

#include <algorithm>

#include "base/scanner.h"
#include "base/value_text.h"
#include "config/step_kind.h"
#include "config/values.h"

namespace weir::config {
namespace {

constexpr auto kWindowKeys = std::to_array<Key>({
    safe({"name", kText, "", "In a list of windows, what results carry as `window`"}),
    safe({"size", kPeriod, "", "The length of a tumbling, sliding or per-record window"}),
    safe({"every", kPeriod, "", "The step: a duration, `record`, or with `count` a number",
          "record"}),
    safe({"offset", kDuration, "0", "Shifts the window's edges"}),
    safe({"calendar", kChoice, "", "A window of local time", "hour day week month year quarter"}),
    safe({"starts", kText, "",
          "The day on which a month begins, or the MM-DD of a quarter or year"}),
    safe({"timezone", kText, "UTC", "The zone of a calendar window"}),
    safe({"gap", kPeriod, "", "The silence that ends a session"}),
    safe({"max", kPeriod, "", "The longest that a session lasts"}),
    safe({"count", kCount, "", "The number of records in a count window"}),
    safe({"while", kExpression, "", "The window lasts while this is true"}),
});
constexpr Keys kWindowSection{"window", "a window", kWindowKeys, "", "size"};

constexpr auto kAggregateKeys = std::to_array<Key>({
    safe(nested("window", kSections, kWindowSection, "A window, or a list of named ones")),
    safe({"fields", kFields, "", "The result's fields, as expressions over aggregates"}),
    safe({"lateness", kDuration, "0", "How long after its end a window still takes records"}),
    safe({"early", kPeriod, "", "Also emits a changed, open window at each multiple of this"}),
    safe({"empty", kBoolean, "false", "Whether to emit windows that hold no record"}),
    safe({"hold", kPeriod, "", "How long a value holds until the next one", "forever"}),
});
constexpr Keys kAggregateSection{"aggregate", "`aggregate`", kAggregateKeys, "window fields"};

using Shape = decltype(plan::WindowSpec::shape);

std::optional<Shape> read_time_window(const Section& window) {
  const std::optional<Duration> size = window.quantity("size");
  if (window.says("every", "record")) {
    window.refuse("offset", "does not go with `every: record`");
    return size ? std::optional<Shape>(plan::PerRecordWindow{*size}) : std::nullopt;
  }
  const std::optional<Duration> every = window.has("every") ? window.quantity("every") : size;
  const Duration offset = window.quantity("offset").value_or(0);
  if (!size || !every) {
    return std::nullopt;
  }
  return plan::TimeWindow{*size, *every, offset};
}

void read_calendar_start(const Section& window, plan::CalendarWindow& calendar) {
  using Unit = plan::CalendarWindow::Unit;
  const std::optional<std::string> text = window.text("starts");
  if (!text) {
    return;
  }
  if (calendar.unit < Unit::kMonth) {
    window.refuse("starts", "needs a `month`, `quarter` or `year`",
                  "shift a shorter window with `offset`, such as 6d for a week from Sunday");
    return;
  }
  Scanner in(*text);
  const int first = in.number(1, 2).value_or(0);
  const bool has_month = in.skip("-");
  const int month = has_month ? first : 1;
  const int day = has_month ? in.number(1, 2).value_or(0) : first;
  const bool is_monthly = calendar.unit == Unit::kMonth;
  if (!in.at_end() || has_month == is_monthly || month < 1 || month > 12 || day < 1 || day > 31) {
    window.refuse("starts", is_monthly ? "must be a day from 1 to 31" : "must be a month and a day",
                  is_monthly ? "write it as in `starts: 24`" : "write 05-11 for 11 May");
    return;
  }
  calendar.start_month = month;
  calendar.start_day = day;
}

std::optional<Shape> read_calendar_window(const Section& window) {
  plan::CalendarWindow calendar{.zone = window.time_zone("timezone").value_or(TimeZone())};
  window.read("calendar", calendar.unit);
  window.read("offset", calendar.offset);
  read_calendar_start(window, calendar);
  return calendar;
}

std::optional<Shape> read_session_window(const Section& window) {
  const std::optional<Duration> gap = window.quantity("gap");
  const std::optional<Duration> max = window.quantity("max");
  return gap ? std::optional<Shape>(plan::SessionWindow{*gap, max}) : std::nullopt;
}

std::optional<Shape> read_count_window(const Section& window) {
  const std::optional<std::int64_t> count = window.quantity("count");
  const Section::Given* given = window.find("every");
  std::optional<std::int64_t> every = count;
  if (window.says("every", "record")) {
    every = 1;
  } else if (given != nullptr && parse_number(given->value->text).is_number()) {
    every = read_quantity(*given->value, {"every", Takes::kCount}, window.report());
  } else if (given != nullptr) {
    every = window.quantity("every");
    const Duration offset = window.quantity("offset").value_or(0);
    return count && every ? std::optional<Shape>(plan::CountByTimeWindow{*count, *every, offset})
                          : std::nullopt;
  }
  window.refuse("offset", "needs a duration in `every`");
  return count && every ? std::optional<Shape>(plan::CountWindow{*count, *every}) : std::nullopt;
}

std::optional<Shape> read_state_window(const Section& window) {
  return plan::StateWindow{window.code("while")->tree};
}

// A kind of window is told by its leading key.
struct WindowForm {
  std::string_view key;
  std::string_view others;
  std::optional<Shape> (*read)(const Section& window);
};

constexpr auto kWindowForms = std::to_array<WindowForm>({
    {"size", "name every offset", read_time_window},
    {"calendar", "name timezone offset starts", read_calendar_window},
    {"gap", "name max", read_session_window},
    {"count", "name every offset", read_count_window},
    {"while", "name", read_state_window},
});

std::optional<Shape> read_shape(const Section& window) {
  const auto form = std::ranges::find_if(
      kWindowForms, [&](const WindowForm& candidate) { return window.has(candidate.key); });
  if (form == kWindowForms.end()) {
    if (window.understood()) {
      window.report().error(window.title(),
                            "a window needs one of `size`, `calendar`, `gap`, `count` and `while`",
                            "write a duration such as 1m, or a map such as {size: 10m, every: 1m}");
    }
    return std::nullopt;
  }
  const std::vector<std::string_view> others = split_words(form->others);
  for (const Section::Given& given : window.given()) {
    if (given.key->name != form->key && std::ranges::count(others, given.key->name) == 0) {
      window.refuse(given.key->name, fmt::format("does not go with `{}`", form->key),
                    fmt::format("such a window takes: {}", fmt::join(others, ", ")));
    }
  }
  return form->read(window);
}

std::string read_window_name(const Section& window, bool listed,
                             std::span<const plan::WindowSpec> earlier) {
  const std::optional<std::string> name = window.text("name");
  if (name) {
    check_name(*window.find("name")->value, window.report());
    if (std::ranges::count(earlier, *name, &plan::WindowSpec::name) > 0) {
      window.refuse("name", "is that of another window in the list", "give each its own");
    }
  } else if (listed && !window.has("name") && window.understood()) {
    window.report().error(window.title(), "a window in a list needs a `name`",
                          "results carry it as `window`, as in {name: short, size: 1m}");
  }
  return name.value_or("");
}

std::optional<draft::Aggregate> read_aggregate(const WrittenStep& written) {
  const Section section = written.section();
  const std::optional<draft::Fields> fields = section.fields("fields");
  draft::Aggregate aggregate{.fields = fields.value_or(draft::Fields()),
                             .lateness = section.origin("lateness"),
                             .early = section.origin("early"),
                             .empty = section.origin("empty"),
                             .hold = section.origin("hold"),
                             .doubtful = !fields || !section.understood()};
  plan::AggregateSpec& spec = aggregate.settings;
  const Shape stand_in = plan::TimeWindow{kMinute, kMinute};
  for (const Section& window : section.sections("window")) {
    const bool listed = section.find("window")->value->is(Node::Kind::kList);
    std::string name = read_window_name(window, listed, spec.windows);
    const std::optional<Shape> shape = read_shape(window);
    aggregate.doubtful =
        aggregate.doubtful || !shape || !window.understood() || (listed && name.empty());
    spec.windows.push_back({std::move(name), shape.value_or(stand_in)});
    aggregate.windows.push_back(window.origin("while"));
  }
  if (spec.windows.empty()) {
    spec.windows.push_back({.shape = stand_in});
    aggregate.doubtful = true;
  }

  section.read("lateness", spec.lateness);
  section.read("early", spec.early);
  section.read("empty", spec.empty);
  if (section.has("hold")) {
    spec.hold =
        section.says("hold", "forever") ? kNever : section.quantity("hold").value_or(kNever);
  }
  return aggregate;
}

void report_aggregate_problem(const draft::Aggregate& step, const plan::AggregateProblem& problem,
                              plan::Compiler& compiler) {
  using Part = plan::AggregateProblem::Part;
  const auto at = [&](draft::Origin origin) {
    compiler.error(origin, problem.error.message, problem.error.mend);
  };
  if (problem.part == Part::kFieldValue) {
    compiler.error(step.fields[problem.index].value.origin, problem.error);
  } else if (problem.part == Part::kFieldName) {
    at(step.fields[problem.index].name.origin);
  } else if (step.doubtful) {
    return;
  } else if (problem.part == Part::kWindow) {
    compiler.error(step.windows[problem.index], problem.error);
  } else if (problem.part == Part::kLateness) {
    at(step.lateness);
  } else if (problem.part == Part::kEarly) {
    at(step.early);
  } else {
    at(problem.part == Part::kEmpty ? step.empty : step.hold);
  }
}

std::optional<plan::Step> compile_aggregate_step(const draft::Aggregate& step,
                                                 const plan::StepContext& context) {
  plan::Flow& flow = context.flow;
  plan::AggregateSpec spec = step.settings;
  spec.feeds_alert = context.feeds_alert;
  spec.memory_limit = context.compiler.draft().settings.limits.memory;
  for (const draft::Field& field : step.fields) {
    spec.fields.push_back({field.name.text, field.value.tree});
    context.compiler.note_reads(field.value.tree, flow.stream);
  }
  const auto compiled = plan::compile_aggregate(spec, flow.stream, context.compiler.registry());
  flow.filters.clear();
  flow.notices = false;
  if (step.doubtful) {
    flow.forget_fields();
  }
  flow.lineage.replace_fields(step.fields);
  if (compiled) {
    return plan::Step{.work = *compiled,
                      .description = plan::explain_aggregate(spec, *compiled->program)};
  }
  for (const plan::AggregateProblem& problem : compiled.error()) {
    report_aggregate_problem(step, problem, context.compiler);
  }
  return plan::Step{.work = plan::Aggregate()};
}

}  // namespace

constexpr StepKind kAggregateStep =
    step_kind<draft::Aggregate, read_aggregate, compile_aggregate_step>(
        safe(nested("aggregate", kSection, kAggregateSection, "Sums up records over windows")));

}  // namespace weir::config
