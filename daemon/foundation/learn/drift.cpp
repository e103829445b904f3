#include "learn/drift.h"

#include <algorithm>
#include <cmath>

#include "learn/numbers.h"

namespace weir::learn {
namespace {

// All in standard deviations.
constexpr double kIgnoredShift = 0.5;
constexpr double kEnoughEvidence = 16;
constexpr double kSuspicion = 5;           // With this much evidence, the reference stops learning.
constexpr double kMostFromOneReading = 3;  // So that a few wild values are no shift.
constexpr double kTooWildToLearn = 8;

constexpr double kMostCorrelation = 0.98;
// A correlation measured on n readings comes out too low by up to this over n.
constexpr double kCorrelationBias = 6;
// The spread is measured from a mean, which needs a few readings first.
constexpr std::uint64_t kRowsForAMean = 32;

}  // namespace

std::optional<bool> Drift::shifts(double value) const {
  if (readings_ < kWarmUp) {
    return std::nullopt;
  }
  return level_.fires(value) || spread_.fires(distance(value));
}

void Drift::learn(double value) {
  if (shifts(value).value_or(false)) {
    level_ = {};
    spread_ = {};
  }
  ++readings_;
  if (level_.rows() >= kRowsForAMean) {
    spread_.learn(distance(value));
  }
  level_.learn(value);
}

// The square root gives the distance a nearly symmetric distribution.
double Drift::distance(double value) const { return std::sqrt(std::abs(value - level_.mean())); }

bool Drift::Test::fires(double value) const {
  return std::ranges::max(evidence_with(value)) > kEnoughEvidence;
}

void Drift::Test::learn(double value) {
  evidence_ = evidence_with(value);
  const double spread = std::sqrt(reference_.covariance(0, 0));
  const bool wild =
      rows() >= kRowsForAMean && spread > 0 && std::abs(value - mean()) > kTooWildToLearn * spread;
  if (rows() < kReference && std::ranges::max(evidence_) < kSuspicion) {
    // An outlier is clamped, so that it cannot drag the reference far.
    const double kept =
        wild ? mean() + std::copysign(kTooWildToLearn * spread, value - mean()) : value;
    reference_.learn(std::array{kept, rows() == 0 ? kept : last_});
    last_ = kept;
  }
}

Drift::Test::Evidence Drift::Test::evidence_with(double value) const {
  if (rows() < kWarmUp) {
    return {};
  }
  const double z =
      std::clamp((value - mean()) / deviation(), -kMostFromOneReading, kMostFromOneReading);
  // A mean of few readings may itself be off.
  const double ignored = kIgnoredShift + (2 / std::sqrt(static_cast<double>(rows())));
  return {std::max(0.0, evidence_[0] + z - ignored), std::max(0.0, evidence_[1] - z - ignored)};
}

// Widened where each value resembles the last, since a run of those is less evidence than it seems.
double Drift::Test::deviation() const {
  const double variance = std::max(reference_.covariance(0, 0), kTiny * kTiny);
  const double measured = reference_.covariance(1, 0) / variance;
  const double correlation =
      std::clamp(measured + (kCorrelationBias / reference_.count()), 0.0, kMostCorrelation);
  return std::sqrt(variance * (1 + correlation) / (1 - correlation)) + (std::abs(mean()) * 1e-12);
}

}  // namespace weir::learn
