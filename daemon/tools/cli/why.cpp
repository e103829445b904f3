#include "explain/why.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/subject.h"
#include "cli/table.h"
#include "cli/trace_text.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Option kWhySinceOption{.name = "since",
                                 .value_name = "WHEN",
                                 .help = "Look only from this time on, or from this long ago"};
constexpr Option kLastOption{.name = "last",
                             .value_name = "N",
                             .help = "Show this many of the latest events",
                             .default_value = "5"};

std::string bullet_list(Value sentences, Tone tone) {
  std::string text;
  for (const Value sentence : items_of(sentences)) {
    text += "  - " + paint(sentence.as_text(), tone) + "\n";
  }
  return text;
}

std::string verdicts_text(Value answer) {
  std::string text;
  for (const Value alert : items_of(answer.member("alerts"))) {
    const std::string state = text_in(alert, "state");
    const Tone tone = state == "pending" ? Tone::kWarning : Tone::kStrong;
    text += paint(text_in(alert, "summary"), state == "raised" ? Tone::kBad : tone) + "\n" +
            bullet_list(alert.member("reasons"), Tone::kPlain) +
            bullet_list(alert.member("told"), Tone::kPlain) + "\n";
  }
  if (const Value own = answer.member("switch"); !own.is_null()) {
    text += paint(text_in(own, "summary"), Tone::kStrong) + "\n" +
            bullet_list(own.member("reasons"), Tone::kPlain) + "\n";
  }
  const std::string notes = bullet_list(answer.member("notes"), Tone::kWarning);
  return notes.empty() ? text : text + paint("Worth knowing", Tone::kStrong) + "\n" + notes + "\n";
}

std::string events_text(Value answer) {
  std::string text;
  double expected = 1;
  for (const Value entry : items_of(answer.member("entries"))) {
    if (const double skipped = number_in(entry, "number") - expected; skipped > 0) {
      text += paint("... " + count_text(skipped, "event") + " left out", Tone::kFaint) + "\n";
    }
    expected = number_in(entry, "number") + 1;
    text += entry_text(entry, true);
  }
  Table steps({"PIPELINE", "STEP", ">TOOK", ">GAVE"});
  for (const Value step : items_of(answer.member("steps"))) {
    steps.add({text_in(step, "pipeline"), text_in(step, "step"), text_in(step, "took"),
               text_in(step, "gave")});
  }
  return (text.empty() ? "" : text + "\n") + (steps.empty() ? "" : steps.render() + "\n");
}

std::string why_page(Value answer) {
  std::string page = verdicts_text(answer) + events_text(answer);
  for (const Value sentence : items_of(answer.member("horizon"))) {
    page += paint(sentence.as_text()) + "\n";
  }
  const bool running = answer.member("running") == Value::boolean(true);
  return running ? page : page + "No daemon is running; this is where the last one left off.\n";
}

Exit run_why(const Arguments& arguments) {
  const Result<std::int64_t> latest = positive_number(arguments, kLastOption);
  const Result<Time> since = time_or_age(arguments, kWhySinceOption);
  if (!latest || !since) {
    return fail(Exit::kUsage, (latest ? since.error() : latest.error()).message);
  }
  const Result<std::string> pipeline = pipeline_meant(arguments);
  if (!pipeline) {
    return fail(Exit::kFailure, pipeline.error().message);
  }
  const std::span<const std::string> key = arguments.values(kKeyPositional);
  const Result<std::string> answer = explain::why(
      {.state_folder = arguments.value(kStateDirOption),
       .pipeline = *pipeline,
       .key = key.empty() ? std::nullopt : std::optional(key.front()),
       .since = *since,
       .latest = static_cast<std::size_t>(std::min<std::int64_t>(*latest, INT32_MAX))});
  const Result<control::Document> parsed =
      answer ? control::Document::parse(*answer) : answer.error();
  if (!parsed) {
    return fail(Exit::kFailure, parsed.error().message);
  }
  if (arguments.has(kJsonOption)) {
    print_json(*answer);
  } else {
    print(why_page(parsed->root()));
  }
  return Exit::kSuccess;
}

}  // namespace

Command why_command() {
  return {.name = "why",
          .summary = "Tell why an alert was raised, or why not",
          .examples = {{"Ask about one device", "weir why too_warm kitchen/f1"},
                       {"See all that its last ten minutes held",
                        "weir why too_warm device=f1 --since 10m --last 1000"}},
          .options = {kStateDirOption, kWhySinceOption, kLastOption, kJsonOption},
          .positionals = {kPipelinePositional, kKeyPositional},
          .run = run_why};
}

}  // namespace weir::cli
