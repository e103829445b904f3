// A number and its time, or none, for the aggregates that remember one from slice to slice.
#pragma once

#include "base/bytes.h"
#include "base/time.h"

namespace weir::window {

struct Reading {
  Time time = kNever;
  double value = 0;

  bool exists() const { return time != kNever; }

  void save(ByteWriter& out) const {
    out.i64(time);
    out.f64(value);
  }

  void restore(ByteReader& in) { *this = {in.time(), in.f64()}; }
};

// When a value of that time stops holding, unless another comes first.
constexpr Time hold_expiry(Time time, Duration hold) {
  return hold == kNever ? kNever : time + hold;
}

}  // namespace weir::window
