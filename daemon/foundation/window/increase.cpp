// increase: what a counter has counted, through glitches, resets and replacements.
#include <cmath>
#include <limits>
#include <string>

#include "base/value_text.h"
#include "window/function.h"
#include "window/reading.h"

namespace weir::window {
namespace {

constexpr double kAnyRate = std::numeric_limits<double>::infinity();

struct Counter {
  double most_a_second = kAnyRate;
  Reading good;
  Reading suspect;  // No plausible step from `good`; the next reading tells what it was.
  double total = 0;
  bool was_read = false;

  bool plausible(const Reading& from, const Reading& to) const {
    // A step right at the limit must not fail by the rounding of large readings.
    const double rounding = std::abs(to.value) * 1e-14;
    const double rise = to.value - from.value;
    return rise >= 0 && (most_a_second == kAnyRate ||
                         rise - rounding <= most_a_second * to_seconds(to.time - from.time));
  }

  void lift(Arguments arguments, Moment moment) {
    const Value number = to_number(arguments[0]);
    if (number.is_null()) {
      return;
    }
    was_read = true;
    const Reading reading{moment.time(), number.number()};
    if (!good.exists()) {
      accept(reading, reading.value);
    } else if (plausible(good, reading)) {
      accept(reading, good.value);
    } else if (suspect.exists() && reading.value > suspect.value && plausible(suspect, reading)) {
      const bool reset = suspect.value < good.value / 2 && plausible({good.time, 0}, suspect);
      accept(reading, reset ? 0 : suspect.value);
    } else {
      suspect = reading;
    }
  }

  void accept(const Reading& reading, double counted_from) {
    total += reading.value - counted_from;
    good = reading;
    suspect = {};
  }

  void combine(const Counter& later) {
    total += later.total;
    was_read = was_read || later.was_read;
    if (later.good.exists()) {
      follow(later);
    }
  }

  void follow(const Counter& previous) {
    good = previous.good;
    suspect = previous.suspect;
  }

  Value lower() const { return was_read ? Value::real(total) : Value(); }

  void save(ByteWriter& out) const {
    good.save(out);
    suspect.save(out);
    out.f64(total);
    out.flag(was_read);
  }

  void restore(ByteReader& in) {
    good.restore(in);
    suspect.restore(in);
    total = in.f64();
    was_read = in.flag();
  }
};

AggregateFunction::Bound bind_rate(Arguments constants, Duration hold);

std::shared_ptr<const AggregateFunction> increase_function(double most_a_second) {
  return make_function<Counter>(
      {.state = "counter up to " + to_text(Value::real(most_a_second)), .most_constants = 1},
      &Counter::lower, bind_rate, [most_a_second] { return Counter{most_a_second}; });
}

AggregateFunction::Bound bind_rate(Arguments constants, Duration /*hold*/) {
  if (constants.empty()) {
    return {nullptr};
  }
  if (!constants[0].is_number() || constants[0].number() <= 0) {
    return Error{"the most that the counter can rise in a second must be a positive number"};
  }
  return increase_function(constants[0].number());
}

}  // namespace

void add_increase(Functions& functions) { functions["increase"] = increase_function(kAnyRate); }

}  // namespace weir::window
