#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/value_text.h"
#include "cli/alert_history.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Option kHistoryOption{.name = "history",
                                .help = "List the last 1000 notices and operators' actions"};

std::string joined_notes(std::initializer_list<std::string> notes) {
  std::string text;
  for (const std::string& note : notes) {
    text += (text.empty() || note.empty() ? "" : "; ") + note;
  }
  return text;
}

std::string planned_notes(Value alarm) {
  std::string text;
  for (const Value planned : items_of(alarm.member("planned_shelves"))) {
    text = joined_notes(
        {text, fmt::format("to be shelved from {} until {} {}", time_text(planned.member("from")),
                           time_text(planned.member("until")), who_and_why(planned))});
  }
  return text;
}

std::string alarm_notes(Value alarm) {
  const Value acknowledged = alarm.member("acknowledged");
  const Value shelved = alarm.member("shelved");
  const std::string schedule = text_in(alarm, "schedule");
  const bool is_pending = text_in(alarm, "state") == "pending";
  const std::string unheeded = alarm.member("time").is_null() || is_pending ? "" : "unacknowledged";
  return joined_notes(
      {text_in(alarm, "reason"),
       is_pending ? "raises at " + time_text(alarm.member("raises_at")) : "",
       acknowledged.is_null() ? unheeded : "acknowledged " + who_and_why(acknowledged),
       shelved.is_null() ? ""
                         : fmt::format("shelved until {} {}", time_text(shelved.member("until")),
                                       who_and_why(shelved)),
       planned_notes(alarm),
       alarm.member("inhibited").is_null()
           ? ""
           : "held back by " + (schedule.empty() ? "`unless`" : schedule)});
}

// What needs an operator most comes first.
auto urgency(Value alarm) {
  const std::string severity = text_in(alarm, "severity");
  return std::tuple(text_in(alarm, "state") != "raised", severity != "critical",
                    severity != "warning");
}

// `how` is both the member that lists the pipelines, and the word for them.
std::string stopped_lines(Value result, std::string_view how) {
  std::string text;
  for (const Value pipeline : items_of(result.member(how))) {
    text +=
        paint(fmt::format("The pipeline {} is {}: it raises and clears nothing. See `weir status`.",
                          to_text(pipeline), how),
              Tone::kBad) +
        "\n";
  }
  return text;
}

std::string loss_lines(Value result) {
  std::string text;
  for (const Value loss : items_of(result.member("losses"))) {
    text += "State was lost: " + text_in(loss, "message") + "\n";
  }
  return text.empty() ? ""
                      : text +
                            "An alarm may be missing here until its device reports again. "
                            "`weir dismiss` ends this warning.\n\n";
}

std::string backlog_line(Value result) {
  const Value age = result.member("backlog_age");
  return age.is_null()
             ? ""
             : fmt::format("The pipelines are {} behind, and later alarms are not listed yet.\n\n",
                           span_text(age));
}

std::string alarm_table(Value result) {
  const std::span<const Value> listed = items_of(result.member("alerts"));
  std::vector<Value> alarms(listed.begin(), listed.end());
  std::ranges::stable_sort(alarms, {}, urgency);
  Table table({"ALERT", "KEY", "STATE", "SEVERITY", "SINCE", "ID", "NOTES", "MESSAGE"});
  for (const Value alarm : alarms) {
    const std::string state = text_in(alarm, "state");
    table.add({text_in(alarm, "alert"),
               key_text(alarm.member("key")),
               {state, state == "raised" ? Tone::kBad : Tone::kPlain},
               {text_in(alarm, "severity"), severity_tone(alarm)},
               time_text(alarm.member("since")),
               text_in(alarm, "alert_id"),
               alarm_notes(alarm),
               text_in(alarm, "message")});
  }
  const std::string doubts = loss_lines(result) + backlog_line(result);
  const std::string none = doubts.empty() ? "No alerts\n" : "No alerts are known\n";
  return doubts + (table.empty() ? none : table.render()) + stopped_lines(result, "quarantined") +
         stopped_lines(result, "paused");
}

Exit run_alerts(const Arguments& arguments) {
  if (arguments.has(kHistoryOption) || arguments.has(kHistorySinceOption) ||
      arguments.has(kHistoryUntilOption)) {
    return run_alert_history(arguments);
  }
  return show(arguments, ask_or_recall(arguments, control::request_line("alerts")), alarm_table);
}

}  // namespace

Command alerts_command() {
  return {
      .name = "alerts",
      .summary = "List the alerts that are raised, pending, shelved or unacknowledged",
      .examples = {{"See what needs attention", "weir alerts"},
                   {"See what happened, and who did what", "weir alerts --history"},
                   {"Read all of the last week's alarm log", "weir alerts --history --since 7d"}},
      .options = {kStateDirOption, kHistoryOption, kHistorySinceOption, kHistoryUntilOption,
                  kJsonOption},
      .run = run_alerts};
}

}  // namespace weir::cli
