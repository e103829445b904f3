#include <fmt/core.h>

#include "base/plural.h"
#include "base/time_text.h"
#include "cli/commands.h"
#include "cli/following.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "control/recording.h"

namespace weir::cli {
namespace {

constexpr Option kSinceOption{
    .name = "since",
    .value_name = "WHEN",
    .help = "Take the past from the journal instead: from this time, or this long ago"};

Exit conclude_recording(std::uint64_t messages, std::uint64_t missing) {
  flush_output();
  print_aside("Recorded " + counted(messages, "message") + "\n");
  return missing == 0 ? Exit::kSuccess
                      : fail(Exit::kFailure,
                             fmt::format("the capture has gaps, of {} inputs in all", missing));
}

Exit record_past(const Arguments& arguments) {
  const Result<Time> since = time_or_age(arguments, kSinceOption);
  if (!since) {
    return fail(Exit::kUsage, since.error().message);
  }
  if (arguments.has(kFollowForOption)) {
    return fail(Exit::kUsage, "--for is for recording live, not with --since");
  }
  const Result<std::int64_t> most = positive_number(arguments, kCountOption);
  if (!most) {
    return fail(Exit::kUsage, most.error().message);
  }
  std::int64_t messages = 0;
  const Result<control::Excerpt> excerpt = control::record_journal(
      arguments.value(kStateDirOption), *since,
      [&](std::string_view line) { return print_json(line) && ++messages < *most; });
  if (!excerpt) {
    return fail(Exit::kFailure, excerpt.error().message);
  }
  if (excerpt->trimmed_to) {
    print_aside("weir: the journal reaches back only to " + format_time(*excerpt->trimmed_to) +
                "; a larger state.journal keeps more\n");
  }
  return conclude_recording(messages, excerpt->missing);
}

Exit run_record(const Arguments& arguments) {
  if (arguments.has(kSinceOption)) {
    return record_past(arguments);
  }
  const Following following =
      follow(arguments, control::request_line("record"), "Recording; Ctrl-C stops\n", print_json);
  return following.exit != Exit::kSuccess ? following.exit
                                          : conclude_recording(following.items, following.lost);
}

}  // namespace

Command record_command() {
  return {.name = "record",
          .summary = "Print the daemon's incoming messages as a capture for replay",
          .examples = {{"Keep the last two hours, to try other thresholds on them",
                        "weir record --since 2h > incident.jsonl"},
                       {"Record the next ten minutes", "weir record --for 10m > sample.jsonl"}},
          .options = {kStateDirOption, kSinceOption, kCountOption, kFollowForOption, kJsonOption},
          .run = run_record};
}

}  // namespace weir::cli
