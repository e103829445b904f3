// Finds the `for`, `clear_for` and `clear` that rid an alert of its chatter.
//
// The past goes through the engine twice. The first pass finds when `when` was true, and how far
// the readings scatter about the limit, which gives the widths of band to try. The second runs all
// the candidates at once (alert_variants.h), and each alarm is judged as it clears (alarm_score.h).
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "explain/alert_variants.h"
#include "explain/focus.h"
#include "replay/replay.h"

namespace weir::explain {

struct TuneRequest {
  std::optional<std::string> key;  // As the commands take it.
  // The shortest excursion that must have an alarm. By default 15 minutes, or twice the alert's
  // `for` if that is more.
  std::optional<Duration> long_from;
};

struct Played {
  Time from = 0;
  Time until = 0;
  std::uint64_t messages = 0;
};

// Runs the past through a plan, the same past at each call. It may leave out the messages that do
// not concern the focus.
using Recording = std::function<Result<Played>(const std::shared_ptr<const plan::Plan>& plan,
                                               const Focus& focus, engine::Sink& sink)>;

// `running` is the daemon's configuration.
Recording journal_recording(std::string state_folder, Time since,
                            std::shared_ptr<const plan::Plan> running);
// `warn` hears of what is wrong with the files, once.
Recording file_recording(replay::Request request, std::function<void(std::string_view)> warn);

// Gives the JSON object that the manual describes.
Result<std::string> tune(const TunedAlert& tuned, const TuneRequest& request,
                         const Recording& recording);

}  // namespace weir::explain
