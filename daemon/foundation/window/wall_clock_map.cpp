#include "window/wall_clock_map.h"

#include <algorithm>

namespace weir::window {

[[gnu::noinline]] Time WallClockMap::stepped_wall(Time inner) const {
  const auto after =
      std::ranges::upper_bound(eras_.begin() + 1, eras_.end(), inner, {}, &Era::from);
  const Era& era = *(after - 1);
  return std::max(std::max(inner, era.from) + era.skew, era.reached);
}

[[gnu::noinline]] Time WallClockMap::stepped_inner(Time wall) const {
  for (auto era = eras_.begin();; ++era) {
    const Time inner = wall <= era->reached ? era->from : std::max(era->from, wall - era->skew);
    if (era + 1 == eras_.end() || inner < (era + 1)->from) {
      return inner;
    }
  }
}

void WallClockMap::step(Time at, Duration by, Time oldest, Time newest) {
  constexpr std::size_t kManyEras = 16;
  if (eras_.empty()) {
    eras_.emplace_back();
  }
  Era next{at, skew() + by, wall(at)};
  // An era in which no slice starts decides no slice's windows. Dropping those keeps the map no
  // longer than the slices, however often the clock is stepped.
  if (eras_.size() >= kManyEras && eras_[1].from <= oldest) {
    eras_.erase(eras_.begin());
  } else if (eras_.size() >= kManyEras && newest < eras_.back().from) {
    next.from = eras_.back().from;
    eras_.pop_back();
  }
  eras_.push_back(next);
}

void WallClockMap::restart(Time at, Duration by) { eras_.assign(1, {at, skew() + by, kBeginning}); }

void WallClockMap::save(ByteWriter& out) const {
  out.count(eras_.size());
  for (const Era& era : eras_) {
    out.i64(era.from);
    out.i64(era.skew);
    out.i64(era.reached);
  }
}

void WallClockMap::restore(ByteReader& in) {
  const auto plausible = [](Time time) { return time >= kBeginning && time <= kLastTime; };
  eras_.resize(in.count(sizeof(Era)));
  Era previous;
  for (Era& era : eras_) {
    era = {in.i64(), in.i64(), in.i64()};
    const bool sound = plausible(era.from) && plausible(era.skew) && plausible(era.reached) &&
                       era.from >= previous.from && era.reached >= previous.reached &&
                       (&era == eras_.data() || era.reached >= era.from + previous.skew);
    if (!sound) {
      in.fail();
      break;
    }
    previous = era;
  }
  if (!in.ok()) {
    eras_.clear();
  }
}

}  // namespace weir::window
