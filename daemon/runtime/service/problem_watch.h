// Tells the engine of the daemon's own problems, so that they raise and clear the alert `$weir`.
//
// Each look compares the problems of `weir status` with the alarms that the engine has, and reports
// the differences. So whatever a crash, a lost input or a takeover leaves raised is put right, and
// a daemon whose problems pass quickly journals nothing. Time is counted in looks: while the
// process is down or frozen, no problem is known to last.
//
// Telling a person of a problem can cause one: a message that fails for two minutes raises the
// alert, whose clear is another such message, and so on for ever. So a problem of sending that
// keeps coming back must last twice as long each time, until a message no longer fails for long
// enough.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/own_problem.h"
#include "service/problems.h"

namespace weir::service {

class ProblemWatch {
 public:
  static constexpr Duration kLookEvery = 10 * kSecond;

  using Report = std::function<void(const engine::OwnProblem& problem)>;

  explicit ProblemWatch(Report report) : report_(std::move(report)) {}

  // `raised` has the engine's alarms.
  void look(const std::vector<Problem>& problems, const std::set<engine::ProblemKey>& raised);
  // In place of a look, while another node is the active one.
  void stand_by();

 private:
  using Looks = std::int64_t;

  struct Present {
    Looks since = 0;
    Looks told_at = 0;
    std::optional<Problem> told;
  };

  struct Endings {
    int count = 0;
    Looks last = 0;
  };

  bool is_news(const engine::ProblemKey& key, const Problem& problem, const Present& present,
               bool is_raised) const;
  void end(const engine::ProblemKey& key);

  Report report_;
  Looks looks_ = 0;
  std::map<engine::ProblemKey, Present> present_;
  std::map<engine::ProblemKey, Endings> endings_;  // Of the problems of sending, in the last day.
};

}  // namespace weir::service
