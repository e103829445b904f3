#include "explain/tune.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json_writer.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/replay_journal.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "explain/past.h"

namespace weir::cli {
namespace {

constexpr Positional kTunedAlert{.name = "ALERT", .help = "The alert's name"};
constexpr Positional kTuneInputs{
    .name = "CAPTURE",
    .help = "A capture, or SOURCE=FILE for rows; by default the daemon's journal",
    .count = Positional::Count::kAny};
constexpr Option kTuneLongOption{
    .name = "long",
    .value_name = "DURATION",
    .help = "The shortest excursion that must have an alarm; by default 15m, or twice `for`"};
constexpr Option kTuneKeyOption{.name = "key", .value_name = "KEY", .help = "Only this key"};
constexpr Option kTuneLevelOption{.name = "level",
                                  .value_name = "SEVERITY",
                                  .help = "Of an alert with levels; by default the lowest"};

std::string delay_text(Value seconds) {
  if (!seconds.is_number()) {
    return "";
  }
  const Value length = Value::real(std::abs(seconds.number()));
  return (seconds.number() < 0 ? "-" : "") + span_text(length);
}

std::string trade_off_text(Value result) {
  Table table({"", "FOR", "CLEAR", "CLEAR_FOR", ">ALARMS", ">CHATTER", ">STALE", ">MISSED",
               ">DELAY ADDED"});
  for (const Value each : items_of(result.member("candidates"))) {
    const auto is = [&](std::string_view flag) {
      return each.member(flag) == Value::boolean(true);
    };
    const auto count = [&](std::string_view name) { return to_json(each.member(name)); };
    std::string mark = is("current") ? "now" : "";
    mark = is("suggested") ? "suggested" : mark;
    if (is("best") || !mark.empty()) {
      table.add({mark, text_in(each, "for"), text_in(each, "clear"), text_in(each, "clear_for"),
                 count("alarms"), count("chatter"), count("stale"), count("missed"),
                 delay_text(each.member("added_delay_seconds"))});
    }
  }
  return table.render();
}

// A condition may have signs that mean something to YAML. JSON's quoting is YAML too.
std::string suggestion_text(Value suggestion) {
  std::string text;
  for (const Member& setting : members_of(suggestion)) {
    const std::string_view value = setting.value.as_text();
    const bool is_plain = value.find_first_of(":#'\"`[{") == std::string_view::npos;
    text += fmt::format("    {}: {}\n", setting.name,
                        is_plain ? std::string(value) : to_json(setting.value));
  }
  return text;
}

std::string tuning_text(Value result) {
  const std::string level = text_in(result, "level");
  const std::string subject = text_in(result, "alert") + (level.empty() ? "" : ", level " + level);
  std::string text = fmt::format(
      "{}: {}\n{} from {} to {}\n`when` became true {}, with {} of {} or more\n\n", subject,
      printable(text_in(result, "when"), 1000),
      count_text(number_in(result, "messages"), "message"), time_text(result.member("from")),
      time_text(result.member("until")), count_text(number_in(result, "crossings"), "time"),
      count_text(number_in(result, "excursion_count"), "long excursion"),
      span_text(result.member("long_seconds")));
  text += number_in(result, "crossings") > 0 ? trade_off_text(result) + "\n" : "";
  text += text_in(result, "verdict") + "\n";
  if (const Value suggestion = result.member("suggestion"); !suggestion.is_null()) {
    text += fmt::format("Put them in the alert {}:\n\n{}", subject, suggestion_text(suggestion));
  }
  return text;
}

Result<explain::TuneRequest> tune_request(const Arguments& arguments) {
  explain::TuneRequest request;
  if (arguments.has(kTuneKeyOption)) {
    request.key = arguments.value(kTuneKeyOption);
  }
  if (arguments.has(kTuneLongOption)) {
    const Result<Duration> length = duration_of(arguments, kTuneLongOption);
    if (!length || *length == 0) {
      return length ? Error{"--long must be more than 0"} : length.error();
    }
    request.long_from = *length;
  }
  if (arguments.has(kJournalSinceOption) && !arguments.values(kTuneInputs).empty()) {
    return Error{"--since is for the journal, not for a CAPTURE"};
  }
  return request;
}

explain::Recording recording_of_files(const Arguments& arguments) {
  const std::span<const std::string> inputs = arguments.values(kTuneInputs);
  replay::Request request{.inputs = {inputs.begin(), inputs.end()},
                          .encoding = arguments.value(kEncodingOption)};
  if (arguments.has(kArrivalOption)) {
    request.arrival_column = arguments.value(kArrivalOption);
  }
  return explain::file_recording(std::move(request), [](std::string_view message) {
    print_aside("warning: " + std::string(message) + "\n");
  });
}

Exit run_tune(const Arguments& arguments) {
  const Result<explain::TuneRequest> request = tune_request(arguments);
  const Result<Time> since = time_or_age(arguments, kJournalSinceOption);
  if (!request || !since) {
    return fail(Exit::kUsage, (request ? since.error() : request.error()).message);
  }
  std::shared_ptr<const plan::Plan> running;
  if (arguments.values(kTuneInputs).empty()) {
    const auto found = explain::running_plan_with_tables(arguments.value(kStateDirOption));
    if (!found) {
      return fail(Exit::kFailure, found.error().message);
    }
    running = *found;
  }
  const auto plan =
      running && !arguments.has(kConfigOption) ? running : load_configuration(arguments);
  if (!plan) {
    return Exit::kUsage;
  }
  const auto tuned = explain::TunedAlert::find(
      *plan, arguments.values(kTunedAlert).front(),
      arguments.has(kTuneLevelOption) ? std::optional(arguments.value(kTuneLevelOption))
                                      : std::nullopt);
  if (!tuned) {
    return fail(Exit::kUsage, tuned.error().message);
  }
  const Result<std::string> result = explain::tune(
      *tuned, *request,
      running ? explain::journal_recording(arguments.value(kStateDirOption), *since, running)
              : recording_of_files(arguments));
  if (!result) {
    return fail(Exit::kFailure, result.error().message);
  }
  if (arguments.has(kJsonOption)) {
    print_json(*result);
  } else {
    print(tuning_text(control::Document::parse(*result)->root()));
  }
  return Exit::kSuccess;
}

}  // namespace

Command tune_command() {
  return {
      .name = "tune",
      .summary = "Find the waits and the clearing limit that rid an alert of its chatter",
      .examples = {{"Tune a running alert on the daemon's journal", "weir tune too_warm"},
                   {"Tune it on a recorded day", "weir tune too_warm day.jsonl -c weir.yaml"},
                   {"Miss no excursion of five minutes", "weir tune too_warm --long 5m"}},
      .options = {kConfigOption, kEncodingOption, kTuneLongOption, kTuneKeyOption, kTuneLevelOption,
                  kJournalSinceOption, kArrivalOption, kStateDirOption, kJsonOption},
      .positionals = {kTunedAlert, kTuneInputs},
      .run = run_tune};
}

}  // namespace weir::cli
