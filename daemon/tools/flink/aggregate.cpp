// The step `aggregate`, as a window table function or an OVER frame.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "flink/steps.h"

namespace weir::flink {
namespace {

struct AggregateTwin {
  std::string_view name;
  std::string_view opening;
  SqlType argument;
  SqlType result;
};

constexpr auto kAggregateTwins = std::to_array<AggregateTwin>({
    {"count", "COUNT(", SqlType::kUnknown, SqlType::kInt},
    {"count_distinct", "COUNT(DISTINCT ", SqlType::kUnknown, SqlType::kInt},
    {"sum", "SUM(", SqlType::kDouble, SqlType::kDouble},
    {"avg", "AVG(", SqlType::kDouble, SqlType::kDouble},
    {"min", "MIN(", SqlType::kDouble, SqlType::kDouble},
    {"max", "MAX(", SqlType::kDouble, SqlType::kDouble},
    {"stddev", "STDDEV_SAMP(", SqlType::kDouble, SqlType::kDouble},
    {"variance", "VAR_SAMP(", SqlType::kDouble, SqlType::kDouble},
    {"any", "MAX(", SqlType::kBool, SqlType::kBool},
    {"all", "MIN(", SqlType::kBool, SqlType::kBool},
});

void refuse_options(const draft::Aggregate& step, draft::Origin origin, Job& job) {
  const plan::AggregateSpec& spec = step.settings;
  if (spec.windows.size() > 1) {
    job.refuse(origin, "a list of windows", "make a pipeline of each");
  }
  if (spec.lateness > 0) {
    job.refuse(step.lateness, "`lateness`", "a longer `delay` waits for the same records");
  }
  if (spec.early) {
    job.refuse(step.early, "`early`");
  }
  if (spec.empty) {
    job.refuse(step.empty, "`empty`");
  }
  if (spec.hold) {
    job.refuse(step.hold, "`hold`");
  }
}

// Empty if Flink has no such window.
std::string window_function(const plan::WindowSpec& window, const Relation& input) {
  const std::string descriptor = fmt::format("DESCRIPTOR({})", kTime);
  if (const auto* session = std::get_if<plan::SessionWindow>(&window.shape)) {
    return session->max ? ""
                        : fmt::format("SESSION(TABLE {}{}, {}, {})", input.from,
                                      input.key_list(" PARTITION BY (", ")"), descriptor,
                                      interval_of(session->gap));
  }
  const auto* time = std::get_if<plan::TimeWindow>(&window.shape);
  // With an offset, Flink 2.1 runs the window but leaves records out of it.
  if (time == nullptr || time->size % time->every != 0 || time->every % kMillisecond != 0 ||
      time->offset % time->every != 0) {
    return "";
  }
  const bool hops = time->size != time->every;
  return fmt::format("{}(TABLE {}, {}, {}{})", hops ? "HOP" : "TUMBLE", input.from, descriptor,
                     hops ? interval_of(time->every) + ", " : "", interval_of(time->size));
}

// Adds the step's fields to `output`, whose other columns they may read.
void add_results(const draft::Aggregate& step, const Relation& input, const std::string& suffix,
                 Relation& output, Job& job) {
  const auto aggregates = [&](const Node& node, const Scope& scope) {
    output.counts = output.counts || node.name.starts_with("count");
    return translate_aggregate(node, {job, input, scope.origin}, suffix);
  };
  for (const draft::Field& field : step.fields) {
    output.put({field.name.text,
                Scope{job, output, field.value.origin, aggregates}.translate(field.value.tree)});
  }
}

Relation export_frame(const draft::Aggregate& step, const plan::PerRecordWindow& window,
                      const Relation& input, Job& job) {
  std::string frame = "ROWS UNBOUNDED PRECEDING";
  if (window.size > 0) {
    // Flink's frame includes its start.
    const Duration reach = (window.size - 1) / kMillisecond * kMillisecond;
    frame = fmt::format("RANGE {} PRECEDING", interval_of(reach));
    job.warn(step.windows.front(), "on Flink a record also sees those of its time that follow it");
  } else if (window.count > 0) {
    frame = fmt::format("ROWS {} PRECEDING", window.count - 1);
  }
  Relation output = input;
  if (step.settings.gives_bounds) {
    const Sql now = input.time_value();
    output.put({"window_start", {moved(now.text, -window.size), now.type}});
    output.put({"window_end", now});
  }
  add_results(step, input, " " + over(input, frame), output, job);
  return job.settle(output);
}

// A window table function adds columns of these names.
Relation make_room_for_bounds(Relation input, Job& job) {
  Relation renamed = input;
  for (Column& column : renamed.columns) {
    column.name.insert(0, column.name.starts_with("window_") ? "input " : "");
  }
  const Relation settled = job.settle(renamed);
  input.from = settled.from;
  input.needs = settled.needs;
  for (std::size_t at = 0; at < input.columns.size(); ++at) {
    input.columns[at].value = settled.columns[at].value;
  }
  return input;
}

}  // namespace

std::optional<Sql> translate_aggregate(const Node& call, const Scope& argument,
                                       std::string_view suffix) {
  const bool is_filtered = call.kind == Node::Kind::kFilter;
  const Node& plain = is_filtered ? call.operands[0] : call;
  const auto twin = std::ranges::find(kAggregateTwins, plain.name, &AggregateTwin::name);
  if (plain.kind != Node::Kind::kCall || twin == kAggregateTwins.end()) {
    return is_filtered ? std::optional(argument.translate(plain)) : std::nullopt;
  }
  Sql value = plain.operands.empty() ? Sql{"1"} : argument.translate(plain.operands[0]);
  const bool picks_time = value.type == SqlType::kTime && plain.name.starts_with('m');
  value = picks_time ? value : argument.job.convert(value, twin->argument);
  if (is_filtered) {
    value.text = fmt::format("CASE WHEN {} THEN {} END",
                             argument.text(call.operands[1], SqlType::kBool), value.text);
  }
  return Sql{fmt::format("{}{}){}", twin->opening, value.text, suffix),
             picks_time ? SqlType::kTime : twin->result};
}

Relation export_aggregate(const draft::Aggregate& step, draft::Origin origin, Relation input,
                          Job& job) {
  refuse_options(step, origin, job);
  const plan::WindowSpec& window = step.settings.windows.front();
  if (const auto* frame = std::get_if<plan::PerRecordWindow>(&window.shape)) {
    return export_frame(step, *frame, input, job);
  }
  input = make_room_for_bounds(std::move(input), job);
  const std::string function = window_function(window, input);
  if (function.empty()) {
    job.refuse(step.windows.front(), "this window",
               "Flink has tumbling windows, sliding ones whose `every` divides their `size`, "
               "sessions and `every: record`, all without `offset` or `max`");
  } else if (std::holds_alternative<plan::SessionWindow>(window.shape)) {
    job.warn(step.windows.front(), "on Flink, records exactly one `gap` apart share a session");
  }
  Relation output{.from = fmt::format("TABLE({})", function),
                  .time = "window_time",
                  .key = input.key,
                  .needs = input.needs,
                  .time_lag = kMillisecond};
  for (const std::string& name : input.key) {
    output.put({name, job.read(input, name).value_or(Sql())});
  }
  for (const char* bound : {"window_start", "window_end"}) {
    output.put({bound, {fmt::format("CAST({} AS TIMESTAMP_LTZ(3))", bound), SqlType::kTime}});
  }
  add_results(step, input, "", output, job);
  return job.settle(output, fmt::format("GROUP BY {}window_start, window_end, window_time",
                                        input.key_list("", ", ")));
}

}  // namespace weir::flink
