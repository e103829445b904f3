#include "console/daemon_line.h"

#include "control/client.h"

namespace weir::console {
namespace {

constexpr std::size_t kMostKeptAnswers = 32;
// What an answer costs the daemon goes with its size, so a long one is kept for longer.
constexpr Duration kShortestKeep = kSecond;
constexpr Duration kKeepPerByte = 10;
// Less than a scrape or a health check waits, so that they learn of a frozen daemon.
constexpr Duration kPatience = 8 * kSecond;

}  // namespace

control::Outcome DaemonLine::ask(const std::string& request, Time since) {
  if (since < gave_up_at_) {
    return control::Failure{control::Failure::Code::kUnavailable, "the daemon does not answer"};
  }
  const Time began = os::monotonic_now();
  const control::Answer answer = control::Client().ask(state_folder_, request, kPatience);
  if (const Time ended = os::monotonic_now(); !answer && ended - began >= kPatience) {
    gave_up_at_ = ended;
  }
  return answer ? control::Outcome(to_json((*answer)["result"])) : answer.error();
}

control::Outcome DaemonLine::look(const std::string& request) {
  const Time since = os::monotonic_now();
  const MutexLock lock(mutex_);
  const Time now = os::monotonic_now();
  std::erase_if(kept_, [&](const auto& entry) { return entry.second.stale_at <= now; });
  if (const auto found = kept_.find(request); found != kept_.end()) {
    return found->second.outcome;
  }
  control::Outcome outcome = ask(request, since);
  if (kept_.size() < kMostKeptAnswers) {
    const Duration keep = kShortestKeep + (outcome ? kKeepPerByte * std::ssize(*outcome) : 0);
    kept_.emplace(request, Kept{outcome, os::monotonic_now() + keep});
  }
  return outcome;
}

control::Outcome DaemonLine::act(const std::string& request) {
  const Time since = os::monotonic_now();
  const MutexLock lock(mutex_);
  kept_.clear();
  return ask(request, since);
}

}  // namespace weir::console
