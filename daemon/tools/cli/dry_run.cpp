#include "cli/dry_run.h"

#include <fmt/core.h>

#include "cli/remote.h"
#include "cli/terminal.h"
#include "cli/trace_text.h"
#include "cli/wording.h"

namespace weir::cli {

Result<explain::BackTest> back_test_of(const Arguments& arguments) {
  if (arguments.has(kDryRunSinceOption) && !arguments.has(kDryRunOption)) {
    return Error{"--since goes with --dry-run"};
  }
  const Result<Time> since = time_or_age(arguments, kDryRunSinceOption);
  if (!since) {
    return since.error();
  }
  return explain::BackTest{.state_folder = arguments.value(kStateDirOption), .since = *since};
}

std::string back_test_text(Value back_test) {
  if (!back_test.member("problem").is_null()) {
    return paint("It cannot be back-tested: " + text_in(back_test, "problem"), Tone::kWarning) +
           "\n";
  }
  const double missing = number_in(back_test, "missing");
  return paint(fmt::format("On the journal's {} since {}{}:",
                           count_text(number_in(back_test, "messages"), "message"),
                           time_text(back_test.member("from")),
                           missing > 0 ? ", with " + count_text(missing, "input") + " lost" : ""),
               Tone::kStrong) +
         "\n" + comparison_text(back_test.member("comparison"));
}

}  // namespace weir::cli
