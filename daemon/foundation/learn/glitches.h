// Keeps wild values, such as a sensor's error code, out of what a detector learns. They are
// remembered apart, so that one that keeps coming back stops being news.
#pragma once

#include <cstdint>

#include "learn/envelope.h"
#include "learn/numbers.h"

namespace weir::learn {

class Glitches {
 public:
  // After this many wild values in a row, the signal has moved and is followed.
  static constexpr std::uint64_t kLongest = 16;

  // `resolution` is the signal's smallest step, or 0 if it has never moved.
  static bool is_wild(double value, const Range& normal, double resolution);

  // Whether the signal has twice been about as far out as `value`, from reading number `since` on.
  bool is_familiar(double value, const Range& normal, std::uint64_t since) const;
  // Notes reading number `now`, and returns whether to leave it out.
  bool withholds(double value, bool wild, std::uint64_t now);

  static void members(auto& self, auto& archive) { archive(self.run_, self.past_); }

 private:
  struct Glitch {
    Range values;
    std::uint64_t ended = 0;

    static void members(auto& self, auto& archive) { archive(self.values, self.ended); }
  };

  std::uint64_t run_ = 0;
  Ring<Glitch, 8> past_;
};

}  // namespace weir::learn
