// A forecast along a straight line, fitted by least squares with weights that fade with age.
// Readings may come at any intervals.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/time.h"
#include "learn/guard.h"

namespace weir::learn {

class Trend {
 public:
  // Nothing until there have been readings at two times.
  std::optional<double> expect(Time time) const;
  // The further `ahead` it is asked to look, the further back it looks.
  void learn(double value, Time time, Duration ahead);
  void shift(Duration step) { last_ = std::clamp(last_ + step, kFirstTime, kLastTime); }
  std::uint64_t readings() const { return readings_; }

  static void members(auto& self, auto& archive) {
    archive(self.readings_, self.last_, self.line_, self.candidate_, self.guard_);
  }

 private:
  // Times are in seconds from the last reading.
  struct Line {
    void pass(double seconds, double kept_weight);
    void add(double value);
    std::optional<double> at(double seconds) const;

    static void members(auto& self, auto& archive) {
      archive(self.weight, self.mean_time, self.mean_value, self.time_squares, self.products);
    }

    double weight = 0;
    double mean_time = 0;
    double mean_value = 0;
    double time_squares = 0;
    double products = 0;
  };

  std::uint64_t readings_ = 0;
  Time last_ = 0;
  Line line_;
  Line candidate_;  // Through the latest run of wild readings. It takes over if they go on.
  Guard guard_;
};

}  // namespace weir::learn
