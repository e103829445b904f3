// increase: what a counter has counted, through glitches, wraps, resets and replacements.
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
  double wraps_at = 0;  // 0 if it does not.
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

  // Where a step from `good` started, if it went through `wraps_at`.
  Reading before_wrap() const { return {good.time, good.value - wraps_at}; }

  bool wraps_to(const Reading& to) const {
    return to.value < good.value && plausible(before_wrap(), to) &&
           to.value - before_wrap().value < wraps_at / 2;
  }

  // Zero is what a meter sends while it cannot be read. So it confirms nothing, and as the suspect
  // it is a glitch if the counter could have wrapped to the next reading without it.
  bool confirms_wrap(const Reading& next) const {
    return suspect.exists() && next.value != 0 &&
           ((wraps_to(suspect) && plausible(suspect, next)) ||
            (suspect.value == 0 && wraps_to(next)));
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
    } else if (confirms_wrap(reading)) {
      accept(reading, before_wrap().value);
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

AggregateFunction::Bound bind_counter(Arguments constants, Duration hold);

std::shared_ptr<const AggregateFunction> increase_function(double most_a_second, double wraps_at) {
  const std::string wrap = wraps_at > 0 ? " wraps at " + to_text(Value::real(wraps_at)) : "";
  return make_function<Counter>(
      {.state = "counter up to " + to_text(Value::real(most_a_second)) + wrap, .most_constants = 2},
      &Counter::lower, bind_counter,
      [most_a_second, wraps_at] { return Counter{most_a_second, wraps_at}; });
}

AggregateFunction::Bound bind_counter(Arguments constants, Duration /*hold*/) {
  const Value rate = constants.empty() ? Value() : constants[0];
  const Value wrap = constants.size() < 2 ? Value() : constants[1];
  const auto is_wrong = [](Value given) {
    return !given.is_null() && (!given.is_number() || given.number() <= 0);
  };
  if (is_wrong(rate)) {
    return Error{
        "the most that the counter can rise in a second must be a positive number, or null"};
  }
  if (is_wrong(wrap)) {
    return Error{"the value at which the counter wraps must be a positive number, such as 65536"};
  }
  return increase_function(rate.is_null() ? kAnyRate : rate.number(),
                           wrap.is_null() ? 0 : wrap.number());
}

}  // namespace

void add_increase(Functions& functions) { functions["increase"] = increase_function(kAnyRate, 0); }

}  // namespace weir::window
