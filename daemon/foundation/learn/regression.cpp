#include "learn/regression.h"

#include <algorithm>
#include <cmath>

namespace weir::learn {
namespace {

constexpr std::uint64_t kWildRowsLeftOut = 8;

}  // namespace

std::optional<double> Regression::predict(std::span<const double> inputs) const {
  if (moments_.rows() <= moments_.inputs()) {
    return std::nullopt;
  }
  return Factor(moments_).measure(inputs).next;
}

void Regression::learn(double target, std::span<const double> inputs) {
  if (moments_.rows() > moments_.inputs() &&
      moments_.covariance(inputs.size(), inputs.size()) > 0) {
    // Far from the rows seen so far a large error is to be expected, and is no reason for distrust.
    const Factor::Measure found = Factor(moments_).measure(inputs);
    const double error =
        (target - found.next) / std::sqrt(1 + (found.squared_distance / moments_.count()));
    if (guard_.judge(error, kWildRowsLeftOut) == Guard::Verdict::kWild) {
      return;
    }
  }
  Row row{};
  std::ranges::copy(inputs, row.begin());
  row[inputs.size()] = target;
  moments_.learn(row);
}

}  // namespace weir::learn
