#include "learn/relation.h"

#include <algorithm>
#include <cmath>

namespace weir::learn {
namespace {

constexpr std::uint64_t kSmoothedOver = 16;
// With fewer rows than this, a distance mostly measures the error of the estimated covariances.
constexpr std::uint64_t kRowsToMeasure = 40;
// A distance must exceed the reach by this share of it, and by more while the rows are few.
constexpr double kMargin = 0.5;
constexpr double kFewRows = 300;
// Gaussian noise gets this far beyond its usual distance less than once in a million rows.
constexpr double kBeyondChance = 4.5;

double usual_distance(const Moments& moments) {
  return std::sqrt(static_cast<double>(moments.inputs()));
}

}  // namespace

std::optional<double> Relation::score(std::span<const double> row) const {
  return readings_ < kWarmUp ? std::nullopt : std::optional(rest_.score(surprise(distances(row))));
}

void Relation::learn(std::span<const double> row) {
  const bool scored = readings_++ >= kWarmUp;
  if (moments_.rows() >= kRowsToMeasure) {
    const Distances found = distances(row);
    rest_.learn(scored ? surprise(found) : 0);
    if (glitches_.withholds(found[0], Glitches::is_wild(found[0], normal(0), 0), readings_)) {
      return;
    }
    if (const std::size_t wait = waiting_.items().size(); waiting_.count() >= wait) {
      for (std::size_t i = 0; i < found.size(); ++i) {
        reaches_[i].learn(waiting_.ago(wait - 1)[i], kHorizon / 2);
      }
    }
    waiting_.push(found);
  }
  moments_.learn(row);
  for (std::size_t i = 0; i < row.size(); ++i) {
    // Starting afresh leaves behind a wild value among the first rows.
    const std::uint64_t rows = moments_.rows();
    blend(smoothed_[i], row[i], rows < kRowsToMeasure ? rows % (kRowsToMeasure / 2) : rows,
          kSmoothedOver);
  }
}

Relation::Distances Relation::distances(std::span<const double> row) const {
  const Factor factor(moments_);
  const auto distance_of = [&](std::span<const double> point) {
    return std::min(kLargest, std::sqrt(factor.measure(point).squared_distance));
  };
  // The factor makes the average of independent rows spread as one row does.
  return {distance_of(row), distance_of(smoothed_) * std::sqrt((2.0 * kSmoothedOver) - 1)};
}

Range Relation::normal(std::size_t which) const {
  return {0, std::max(reaches_[which].reached_twice(), usual_distance(moments_))};
}

double Relation::surprise(const Distances& distances) const {
  if (Glitches::is_wild(distances[0], normal(0), 0) &&
      glitches_.is_familiar(distances[0], normal(0), readings_ - std::min(readings_, kHorizon))) {
    return 0;
  }
  const double margin = kMargin + (kFewRows / static_cast<double>(readings_));
  double most = 0;
  for (std::size_t i = 0; i < distances.size(); ++i) {
    const double reach = normal(i).high;
    const double limit = std::max(reach * (1 + margin), usual_distance(moments_) + kBeyondChance);
    most = std::max(most, (distances[i] - reach) / (limit - reach));
  }
  return most;
}

}  // namespace weir::learn
