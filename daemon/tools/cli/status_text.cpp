#include "cli/status_text.h"

#include <fmt/core.h>

#include "cli/wording.h"

namespace weir::cli {
namespace {

std::string failover_line(Value failover) {
  if (failover.is_null()) {
    return "";
  }
  const bool in_step = failover.member("in_step") == Value::boolean(true);
  std::string line =
      fmt::format("Node {} is {}", paint(text_in(failover, "node")),
                  paint(text_in(failover, "role"), in_step ? Tone::kGood : Tone::kWarning));
  if (const std::string peer = text_in(failover, "peer"); !peer.empty()) {
    line += ", paired with " + paint(peer);
  }
  if (!failover.member("lag").is_null()) {
    line += fmt::format("; the standby lags by {:.0f} ms and {}", number_in(failover, "lag") * 1000,
                        count_text(number_in(failover, "lag_inputs"), "input"));
  }
  return line + ".\n";
}

}  // namespace

std::string headline(Value status) {
  if (status.member("running") != Value::boolean(true)) {
    return fmt::format("Weir is {}. Its saved state is {} old.\n", paint("not running", Tone::kBad),
                       span_text(status.member("age")));
  }
  return fmt::format("Weir is {}, for {} now, as process {}.\n{}", paint("running", Tone::kGood),
                     span_text(status.member("uptime")), paint(text_in(status, "pid")),
                     failover_line(status.member("failover")));
}

std::string problem_line(Value problem) {
  const std::string severity = text_in(problem, "severity");
  const Tone lesser = severity == "warning" ? Tone::kWarning : Tone::kFaint;
  return fmt::format("{}: {}: {}\n", paint(severity, severity == "error" ? Tone::kBad : lesser),
                     paint(text_in(problem, "subject"), Tone::kStrong),
                     paint(text_in(problem, "message")));
}

Table::Cell raised_cell(Value pipeline) {
  return {text_in(pipeline, "alerts_raised"),
          number_in(pipeline, "alerts_raised") > 0 ? Tone::kBad : Tone::kPlain};
}

}  // namespace weir::cli
