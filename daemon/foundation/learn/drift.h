// Tells when a signal's level or spread has shifted for good.
//
// It learns a reference, and runs the Page-Hinkley test in both directions on the standardised
// value and on its distance from the mean. After a shift it starts over.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "learn/moments.h"

namespace weir::learn {

class Drift {
 public:
  // No shift is found in so many readings after the start, or after a shift.
  static constexpr std::uint64_t kWarmUp = 50;
  // The reference then stands still, or it would follow a slow drift.
  static constexpr std::uint64_t kReference = 1000;

  // Whether `value` completes the evidence for a shift. Nothing during the first warm-up.
  std::optional<bool> shifts(double value) const;
  void learn(double value);
  std::uint64_t readings() const { return readings_; }
  std::size_t owned_bytes() const { return level_.owned_bytes() + spread_.owned_bytes(); }

  static void members(auto& self, auto& archive) {
    archive(self.readings_, self.level_, self.spread_);
  }

 private:
  // The test, on one quantity.
  class Test {
   public:
    bool fires(double value) const;
    void learn(double value);
    double mean() const { return reference_.mean(0); }
    std::uint64_t rows() const { return reference_.rows(); }
    std::size_t owned_bytes() const { return reference_.owned_bytes(); }

    static void members(auto& self, auto& archive) {
      archive(self.reference_, self.last_, self.evidence_);
    }

   private:
    using Evidence = std::array<double, 2>;  // For a rise, and for a fall.

    Evidence evidence_with(double value) const;
    double deviation() const;

    Moments reference_{2, 1024};  // Of each value and the one before it.
    double last_ = 0;
    Evidence evidence_{};
  };

  double distance(double value) const;

  std::uint64_t readings_ = 0;
  Test level_;
  Test spread_;
};

}  // namespace weir::learn
