#include "learn/moments.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/check.h"
#include "learn/numbers.h"

namespace weir::learn {
namespace {

constexpr std::uint64_t kFirstTurn = 16;
// Shares of an input's variance, and of its squared mean, that are put down to rounding.
constexpr double kRidge = 1e-10;
constexpr double kRoundingOfMean = 1e-24;

}  // namespace

Moments::Moments(std::size_t inputs, std::uint64_t horizon)
    : horizon_(horizon), older_(inputs), newer_(inputs) {
  check(inputs <= kMostInputs, "a learner was given too many inputs");
}

void Moments::learn(std::span<const double> row) {
  older_.add(row);
  newer_.add(row);
  ++rows_;
  if (rows_ >= kFirstTurn && (std::has_single_bit(rows_) || rows_ % (horizon_ / 2) == 0)) {
    std::swap(older_, newer_);
    newer_.clear();
  }
}

double Moments::covariance(std::size_t row, std::size_t column) const {
  return older_.products[(row * (row + 1) / 2) + column] / std::max(older_.count - 1, 1.0);
}

std::size_t Moments::owned_bytes() const {
  return 2 * (older_.means.size() + older_.products.size()) * sizeof(double);
}

// Welford's update, which loses no digits to a large mean.
void Moments::Sums::add(std::span<const double> row) {
  count += 1;
  Row before{};
  auto product = products.begin();
  for (std::size_t i = 0; i < means.size(); ++i) {
    before[i] = row[i] - means[i];
    means[i] += before[i] / count;
    for (std::size_t j = 0; j <= i; ++j) {
      *product++ += (row[i] - means[i]) * before[j];
    }
  }
}

void Moments::Sums::clear() {
  count = 0;
  std::ranges::fill(means, 0);
  std::ranges::fill(products, 0);
}

Factor::Factor(const Moments& moments) : moments_(moments) {
  for (std::size_t i = 0; i < moments.inputs(); ++i) {
    const double least = (kRidge * moments.covariance(i, i)) +
                         (kRoundingOfMean * moments.mean(i) * moments.mean(i)) + (kTiny * kTiny);
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = moments.covariance(i, j);
      for (std::size_t k = 0; k < j; ++k) {
        rest -= lower_[i][k] * lower_[j][k];
      }
      lower_[i][j] = j < i ? rest / lower_[j][j] : std::sqrt(std::max(rest, least));
    }
  }
}

Factor::Measure Factor::measure(std::span<const double> values) const {
  // This holds the part of each value that the earlier values do not explain, in standard
  // deviations.
  Row news{};
  const auto expected = [&](std::size_t input) {
    double explained = 0;
    for (std::size_t j = 0; j < input; ++j) {
      explained += lower_[input][j] * news[j];
    }
    return moments_.mean(input) + explained;
  };
  Measure found;
  for (std::size_t i = 0; i < values.size(); ++i) {
    news[i] = (values[i] - expected(i)) / lower_[i][i];
    found.squared_distance += news[i] * news[i];
  }
  found.next = values.size() < moments_.inputs() ? expected(values.size()) : 0;
  return found;
}

}  // namespace weir::learn
