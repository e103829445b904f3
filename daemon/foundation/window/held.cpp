// time_avg, integral, duration, coverage, held_min and held_max, for sensors that report on change:
// a value holds until the next one, for at most `hold`.
//
// A partial sums up only the time between its own first and last readings. What holds before and
// after those depends on the window, and is added when it is lowered.
#include <algorithm>
#include <optional>
#include <string>

#include "base/text.h"
#include "base/value_text.h"
#include "window/function.h"
#include "window/reading.h"

namespace weir::window {
namespace {

struct Area {
  double weighted = 0;  // Values times microseconds.
  double covered = 0;   // Microseconds.
};

using Weigh = std::optional<double> (*)(Value);

template <Weigh kWeigh>
struct Held {
  Duration hold = kNever;
  Reading before;       // The last one before the partial's own.
  Time first = kNever;  // The time of its first own one.
  Reading last;         // Its last own one, or else `before`.
  Area between;

  Time expiry(const Reading& reading) const { return hold_expiry(reading.time, hold); }

  void add(Area& area, const Reading& reading, Time from, Time to) const {
    if (reading.exists()) {
      const Duration span = std::min(to, expiry(reading)) - std::max(from, reading.time);
      const auto held = static_cast<double>(std::max<Duration>(span, 0));
      area.weighted += reading.value * held;
      area.covered += held;
    }
  }

  void lift(Arguments arguments, Moment moment) {
    const std::optional<double> value = kWeigh(arguments[0]);
    if (!value) {
      return;
    }
    if (first == kNever) {
      first = moment.time();
    } else {
      add(between, last, last.time, moment.time());
    }
    last = {moment.time(), *value};
  }

  void combine(const Held& later) {
    if (first == kNever && later.last.exists()) {
      *this = later;
    } else if (later.first != kNever) {
      add(between, last, last.time, later.first);
      between.weighted += later.between.weighted;
      between.covered += later.between.covered;
      last = later.last;
    }
  }

  void follow(const Held& previous) {
    before = previous.last;
    last = previous.last;
  }

  Time held_until() const { return last.exists() ? expiry(last) : kFirstTime; }

  // None if no value held at all.
  std::optional<Area> over(const Extent& extent) const {
    Area area = between;
    add(area, before, extent.start, std::min(first, extent.known_until));
    if (first != kNever) {
      add(area, last, last.time, extent.known_until);
    }
    return first != kNever || area.covered > 0 ? std::optional(area) : std::nullopt;
  }

  void save(ByteWriter& out) const {
    before.save(out);
    out.i64(first);
    last.save(out);
    out.f64(between.weighted);
    out.f64(between.covered);
  }

  void restore(ByteReader& in) {
    before.restore(in);
    first = in.time();
    last.restore(in);
    between = {in.f64(), in.f64()};
  }
};

std::optional<double> weigh_number(Value value) {
  const Value number = to_number(value);
  return number.is_null() ? std::nullopt : std::optional(number.number());
}

std::optional<double> weigh_truth(Value value) {
  return value.is(Type::kBool) ? std::optional(value.as_bool() ? 1.0 : 0.0) : std::nullopt;
}

// A value of any type counts, except the words by which devices say that they have none.
std::optional<double> weigh_presence(Value value) {
  const auto says = [&](std::string_view word) {
    return value.is(Type::kText) && equal_ignoring_case(trim(value.as_text()), word);
  };
  const bool none = std::ranges::any_of(
      std::initializer_list<std::string_view>{"", "unavailable", "unknown", "nan", "inf", "-inf"},
      says);
  return none ? std::nullopt : std::optional(1.0);
}

using Finish = Value (*)(const std::optional<Area>&, const Extent&);

Value weighted_mean(const std::optional<Area>& area, const Extent& /*extent*/) {
  return area && area->covered > 0 ? Value::real(area->weighted / area->covered) : Value();
}

Value weighted_seconds(const std::optional<Area>& area, const Extent& /*extent*/) {
  return area ? Value::real(area->weighted / kSecond) : Value();
}

Value covered_share(const std::optional<Area>& area, const Extent& extent) {
  const auto length = static_cast<double>(extent.end - extent.start);
  return length > 0 ? Value::real(area.value_or(Area()).covered / length) : Value();
}

template <Weigh kWeigh>
std::shared_ptr<const AggregateFunction> held_function(const std::string& state, Finish finish,
                                                       Duration hold = kNever) {
  return make_function<Held<kWeigh>>(
      {.state = state + " for " + std::to_string(hold)},
      [finish](const Held<kWeigh>& held, const Extent& extent, Arena& /*arena*/) {
        return finish(held.over(extent), extent);
      },
      [state, finish](Arguments /*constants*/, Duration given) -> AggregateFunction::Bound {
        return held_function<kWeigh>(state, finish, given);
      },
      [hold] { return Held<kWeigh>{.hold = hold}; });
}

// The least of the values times `kSign`, which is -1 for the greatest.
template <int kSign>
struct HeldExtreme {
  Duration hold = kNever;
  Reading before;  // These three are as in Held.
  Time first = kNever;
  Reading last;
  double least = 0;  // Of its own readings.

  void lift(Arguments arguments, Moment moment) {
    if (const std::optional<double> number = weigh_number(arguments[0])) {
      const Reading reading{moment.time(), kSign * *number};
      add_own(reading.time, reading, reading.value);
    }
  }

  void add_own(Time earliest, const Reading& latest, double lowest) {
    least = first == kNever ? lowest : std::min(least, lowest);
    first = first == kNever ? earliest : first;
    last = latest;
  }

  void combine(const HeldExtreme& later) {
    if (first == kNever && later.last.exists()) {
      *this = later;
    } else if (later.first != kNever) {
      add_own(later.first, later.last, later.least);
    }
  }

  void follow(const HeldExtreme& previous) {
    before = previous.last;
    last = previous.last;
  }

  Time held_until() const { return last.exists() ? hold_expiry(last.time, hold) : kFirstTime; }

  Value lower(const Extent& extent, Arena& /*arena*/) const {
    if (before.exists() && std::min({first, extent.known_until, hold_expiry(before.time, hold)}) >
                               std::max(extent.start, before.time)) {
      return Value::real(kSign * (first == kNever ? before.value : std::min(least, before.value)));
    }
    return first == kNever ? Value() : Value::real(kSign * least);
  }

  void save(ByteWriter& out) const {
    before.save(out);
    out.i64(first);
    last.save(out);
    out.f64(least);
  }

  void restore(ByteReader& in) {
    before.restore(in);
    first = in.time();
    last.restore(in);
    least = in.f64();
  }
};

}  // namespace

void add_held(Functions& functions) {
  functions["time_avg"] = held_function<weigh_number>("held number", weighted_mean);
  functions["integral"] = held_function<weigh_number>("held number", weighted_seconds);
  functions["duration"] = held_function<weigh_truth>("held truth", weighted_seconds);
  functions["coverage"] = held_function<weigh_presence>("held presence", covered_share);
  functions["held_min"] = make_holding_function<HeldExtreme<1>>({.state = "held least"});
  functions["held_max"] = make_holding_function<HeldExtreme<-1>>({.state = "held greatest"});
}

}  // namespace weir::window
