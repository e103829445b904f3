// The function `during`. A schedule may follow a table, whose rows are the state of one engine,
// while an expression is immutable and shared. So the engine lends its schedules to the thread.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/registry.h"
#include "expr/operand.h"

namespace weir::expr {

inline constexpr std::string_view kDuring = "during";

struct ScheduleEdge {
  Time at = kNever;
  std::string_view schedule;
  bool begins = false;
};

class ScheduleSource {
 public:
  // Nothing if there is no schedule of that name.
  virtual std::optional<bool> is_during(std::string_view schedule, Time time) const = 0;
  // These take places in the plan's list. The first gives the name of one that contains `time`, or
  // empty text; the second, the first edge that any of them has after it.
  virtual std::string_view first_active(std::span<const std::size_t> schedules,
                                        Time time) const = 0;
  virtual ScheduleEdge first_edge(std::span<const std::size_t> schedules, Time time) const = 0;

 protected:
  ~ScheduleSource() = default;
};

// While it lives, this thread's calls of `during` ask `source`. Without one they give null.
class ScheduleScope {
 public:
  explicit ScheduleScope(const ScheduleSource& source) : outer_(std::exchange(present, &source)) {}
  ScheduleScope(const ScheduleScope&) = delete;
  ScheduleScope& operator=(const ScheduleScope&) = delete;
  ~ScheduleScope() { present = outer_; }

  static const ScheduleSource* source() { return present; }

 private:
  static inline thread_local constinit const ScheduleSource* present = nullptr;

  const ScheduleSource* outer_;
};

// The time by which `during` judges a record. A window's result belongs to the window's last
// moment, and not to the end that it excludes.
constexpr Time schedule_time(Moment moment) {
  return moment.time() - (moment.rank() == Rank::kBefore ? 1 : 0);
}

// A plugin's function of that name comes first, so that such a plugin keeps working.
bool is_during(const Node& node, const Registry& registry);
Operand make_during(Operand schedule);

}  // namespace weir::expr
