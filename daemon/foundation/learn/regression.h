// Linear least squares with an intercept, over the recent rows. Units and offsets do not matter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "learn/guard.h"
#include "learn/moments.h"

namespace weir::learn {

class Regression {
 public:
  static constexpr std::uint64_t kHorizon = 1024;

  // At most kMostInputs - 1.
  explicit Regression(std::size_t inputs) : moments_(inputs + 1, kHorizon) {}

  // Nothing until there have been more rows than there are coefficients.
  std::optional<double> predict(std::span<const double> inputs) const;
  void learn(double target, std::span<const double> inputs);
  std::uint64_t readings() const { return moments_.rows(); }
  std::size_t owned_bytes() const { return moments_.owned_bytes(); }

  static void members(auto& self, auto& archive) { archive(self.moments_, self.guard_); }

 private:
  Moments moments_;  // The target comes last.
  Guard guard_;
};

}  // namespace weir::learn
