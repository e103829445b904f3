#include "cli/replay_journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/plural.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "cli/trace_text.h"
#include "explain/episodes.h"
#include "explain/past.h"
#include "replay/summary.h"

namespace weir::cli {
namespace {

void print_entry(const explain::Entry& entry) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  explain::write_entry(entry, json);
  json.end_object();
  flush_output();
  print_aside(entry_text(control::Document::parse(text)->root(), false));
}

std::optional<std::string> value_if_given(const Arguments& arguments, const Option& option) {
  return arguments.has(option) ? std::optional(arguments.value(option)) : std::nullopt;
}

void print_reach(const explain::Reach& reach, const plan::Plan& plan, const plan::Plan& running) {
  const Time from = reach.from.value_or(reach.until);
  print_aside(fmt::format("Ran {} of the journal from empty state: {} from {} on\n",
                          explain::length_text(reach.until - from),
                          counted(reach.messages, "message"), explain::instant_text(from)));
  if (reach.missing > 0) {
    print_aside(fmt::format("warning: the journal lacks {} inputs\n", reach.missing));
  }
  for (const plan::Broker& broker : plan.brokers) {
    if (plan.brokers.size() + running.brokers.size() > 2 &&
        std::ranges::count(running.brokers, broker.name, &plan::Broker::name) == 0) {
      print_aside("warning: the daemon has no broker named " + printable(broker.name) +
                  ", so its sources got no messages\n");
    }
  }
}

Exit compare_on_journal(const Arguments& arguments, const plan::Plan& plan,
                        const plan::Plan& running, const explain::Stretch& stretch) {
  explain::EpisodeLog before;
  explain::EpisodeLog after;
  engine::TracingSink present_sink(before);
  engine::TracingSink edited_sink(after);
  explain::StandIn present(running, running, present_sink);
  explain::StandIn edited(plan, running, edited_sink);
  const auto reach = explain::rerun(arguments.value(kStateDirOption), stretch, {&present, &edited});
  if (!reach) {
    return fail(Exit::kFailure, reach.error().message);
  }
  print_reach(*reach, plan, running);
  std::string text;
  JsonWriter json(text);
  explain::write_comparison(before, after, std::numeric_limits<std::size_t>::max(), json);
  if (arguments.has(kJsonOption)) {
    print_json(text);
  } else {
    print(comparison_text(control::Document::parse(text)->root()));
  }
  return Exit::kSuccess;
}

}  // namespace

Status check_explaining(const Arguments& arguments, bool has_inputs) {
  if (arguments.has(kJournalOption) == has_inputs) {
    return Error{has_inputs ? "give either an INPUT or --journal, not both"
                            : "name an INPUT, or take the daemon's with --journal"};
  }
  for (const auto& [option, needed] : {std::pair{&kTracePipelineOption, &kTraceOption},
                                       {&kTraceKeyOption, &kTraceOption},
                                       {&kJournalSinceOption, &kJournalOption},
                                       {&kCompareOption, &kJournalOption},
                                       {&kJsonOption, &kCompareOption}}) {
    if (arguments.has(*option) && !arguments.has(*needed)) {
      return Error{fmt::format("--{} goes with --{}", option->name, needed->name)};
    }
  }
  if (arguments.has(kCompareOption) && arguments.has(kTraceOption)) {
    return Error{"give either --compare or --trace, not both"};
  }
  return {};
}

Result<std::unique_ptr<TracePrinter>> TracePrinter::make(const Arguments& arguments,
                                                         const plan::Plan& plan) {
  if (!arguments.has(kTraceOption)) {
    return std::unique_ptr<TracePrinter>();
  }
  Result<explain::Focus> focus =
      explain::Focus::on(plan, value_if_given(arguments, kTracePipelineOption),
                         value_if_given(arguments, kTraceKeyOption));
  if (!focus) {
    return focus.error();
  }
  return std::make_unique<TracePrinter>(std::move(*focus));
}

TracePrinter::TracePrinter(explain::Focus focus)
    : focus_(std::move(focus)), narrator_(focus_, print_entry) {}

void TracePrinter::conclude() {
  narrator_.flush();
  for (const std::string& finding : narrator_.missing_fields().findings()) {
    print_aside(printable(finding, finding.size()) + "\n");
  }
}

Exit replay_journal(const Arguments& arguments, const plan::Plan& plan, std::optional<Time> until,
                    engine::Sink& printer) {
  const Result<Time> since = time_or_age(arguments, kJournalSinceOption);
  if (!since) {
    return fail(Exit::kUsage, since.error().message);
  }
  const auto running = explain::running_plan_with_tables(arguments.value(kStateDirOption));
  if (!running) {
    return fail(Exit::kFailure, running.error().message);
  }
  const explain::Stretch stretch{.since = *since, .until = until};
  if (arguments.has(kCompareOption)) {
    return compare_on_journal(arguments, plan, **running, stretch);
  }
  explain::StandIn edited(plan, **running, printer);
  const auto reach = explain::rerun(arguments.value(kStateDirOption), stretch, {&edited});
  if (!reach) {
    return fail(Exit::kFailure, reach.error().message);
  }
  flush_output();
  print_reach(*reach, plan, **running);
  for (const std::string& line : replay::describe(edited.machine().engine().stats())) {
    print_aside(line + "\n");
  }
  return Exit::kSuccess;
}

}  // namespace weir::cli
