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

}  // namespace weir::window
