#include "learn/glitches.h"

#include <algorithm>

namespace weir::learn {
namespace {

constexpr double kWildWidths = 3;
// An earlier glitch resembles this one if its distance from the normal range was between these
// multiples of this one's.
constexpr Range kAlike{0.9, 4};

}  // namespace

bool Glitches::is_wild(double value, const Range& normal, double resolution) {
  return normal.beyond(value) > kWildWidths * std::max(normal.width(), resolution);
}

bool Glitches::is_familiar(double value, const Range& normal, std::uint64_t since) const {
  const bool above = value > normal.high;
  const auto is_alike = [&](const Glitch& glitch) {
    const double way = above ? glitch.values.high - normal.high : normal.low - glitch.values.low;
    return glitch.ended >= since && kAlike.beyond(way / normal.beyond(value)) <= 0;
  };
  return std::ranges::count_if(past_.items(), is_alike) >= 2;
}

bool Glitches::withholds(double value, bool wild, std::uint64_t now) {
  if (!wild || run_ >= kLongest) {
    run_ = 0;
    return false;
  }
  if (run_++ == 0) {
    past_.push({});
  }
  past_.newest().values.include(value);
  past_.newest().ended = now;
  return true;
}

}  // namespace weir::learn
