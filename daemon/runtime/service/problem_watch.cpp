#include "service/problem_watch.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace weir::service {
namespace {

constexpr std::int64_t kLooksInMinute = kMinute / ProblemWatch::kLookEvery;
constexpr std::int64_t kLooksInDay = kDay / ProblemWatch::kLookEvery;
constexpr int kEndingsBeforeDoubling = 2;
constexpr int kMostDoublings = 10;
constexpr std::size_t kLongestProblemText = 1000;

constexpr auto kProblemsOfSending =
    std::to_array<std::string_view>({"output_failing", "outputs_waiting", "refused"});

// Those above `info`. The gravest comes first, and others of its key only add their words.
std::map<engine::ProblemKey, Problem> alarming(const std::vector<Problem>& problems) {
  std::map<engine::ProblemKey, Problem> by_key;
  for (const Problem& problem : problems) {
    if (problem.severity == host::Severity::kInfo) {
      continue;
    }
    const auto [entry, is_new] =
        by_key.try_emplace({std::string(problem.code), printable(problem.subject)}, problem);
    if (!is_new) {
      entry->second.message += "; " + problem.message;
    }
  }
  return by_key;
}

}  // namespace

void ProblemWatch::look(const std::vector<Problem>& problems,
                        const std::set<engine::ProblemKey>& raised) {
  const std::map<engine::ProblemKey, Problem> found = alarming(problems);
  // Some problems take a new run up to a minute to find again, and must not clear meanwhile.
  const bool has_seen_all = looks_ >= kLooksInMinute;
  for (const engine::ProblemKey& key : raised) {
    if (!found.contains(key) && (has_seen_all || present_.contains(key))) {
      end(key);
    }
  }
  std::erase_if(present_, [&](const auto& entry) { return !found.contains(entry.first); });
  std::erase_if(endings_,
                [&](const auto& entry) { return looks_ - entry.second.last > kLooksInDay; });

  for (const auto& [key, problem] : found) {
    Present& present = present_.try_emplace(key, Present{.since = looks_}).first->second;
    if (is_news(key, problem, present, raised.contains(key))) {
      present.told = problem;
      present.told_at = looks_;
      report_({key.code, key.subject,
               kProblemSeverities.at(static_cast<std::size_t>(problem.severity)),
               printable(problem.message, kLongestProblemText),
               printable(problem.advice, kLongestProblemText)});
    }
  }
  ++looks_;
}

bool ProblemWatch::is_news(const engine::ProblemKey& key, const Problem& problem,
                           const Present& present, bool is_raised) const {
  if (!is_raised) {
    const auto endings = endings_.find(key);
    const int doublings =
        endings == endings_.end()
            ? 0
            : std::clamp(endings->second.count - kEndingsBeforeDoubling, 0, kMostDoublings);
    return looks_ - present.since >= (kLooksInMinute << doublings);
  }
  // Counts in a message change at every look, and are worth an input only now and then.
  return !present.told || present.told->severity != problem.severity ||
         (present.told->message != problem.message && looks_ - present.told_at >= kLooksInMinute);
}

void ProblemWatch::end(const engine::ProblemKey& key) {
  // An engine that is behind is told more than once, and that is one ending.
  if (present_.contains(key) && std::ranges::count(kProblemsOfSending, key.code) > 0) {
    Endings& endings = endings_[key];
    endings = {endings.count + 1, looks_};
  }
  const std::string text = key.code + " has ended";
  report_({.code = key.code, .subject = key.subject, .text = text});
}

void ProblemWatch::stand_by() {
  looks_ = 0;
  present_.clear();
  endings_.clear();
}

}  // namespace weir::service
