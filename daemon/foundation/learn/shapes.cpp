#include "learn/shapes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace weir::learn {
namespace {

constexpr std::uint64_t kUsualOver = 64;
// In usual distances: how new a shape must be to get a free place, and to take another's.
constexpr double kWorthAPlace = 0.5;
constexpr double kWorthAnEviction = 1.5;

}  // namespace

double Shapes::take(const Shape& shape, double slack, std::uint64_t horizon) {
  double excess = 0;
  if (recent_.count() > kLag) {
    const Match match = nearest(shape);
    last_match_[match.index] = recent_.count();
    if (distances_.count() >= kLag) {
      reach_.learn(distances_.ago(kLag - 1), horizon);
      excess = (match.distance / std::max({reach_.reached_twice(), slack, kTiny})) - 1;
    }
    distances_.push(match.distance);
  }
  if (recent_.count() >= kLag && recent_.count() % 2 == 0) {
    keep_if_new(recent_.ago(kLag - 1));
  }
  recent_.push(shape);
  return excess;
}

Shapes::Match Shapes::nearest(const Shape& shape) const {
  std::array<float, kCapacity> squares{};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (std::size_t i = 0; i < kCapacity; ++i) {
      const float gap = points_[axis][i] - shape[axis];
      squares[i] += gap * gap;
    }
  }
  std::size_t best = 0;
  float least = std::numeric_limits<float>::max();
  for (std::size_t i = 0; i < kCapacity && last_match_[i] != 0; ++i) {
    if (squares[i] < least) {
      least = squares[i];
      best = i;
    }
  }
  return {best, std::sqrt(double{least})};
}

void Shapes::keep_if_new(const Shape& shape) {
  if (last_match_.front() != 0) {
    const double distance = nearest(shape).distance;
    blend(usual_distance_, distance, (recent_.count() - kLag) / 2, kUsualOver);
    if (distance <= usual_distance_ * (last_match_.back() == 0 ? kWorthAPlace : kWorthAnEviction)) {
      return;
    }
  }
  const auto place =
      static_cast<std::size_t>(std::ranges::min_element(last_match_) - last_match_.begin());
  last_match_[place] = recent_.count();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    points_[axis][place] = shape[axis];
  }
}

}  // namespace weir::learn
