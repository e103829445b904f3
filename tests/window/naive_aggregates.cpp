#include "window/naive_aggregates.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>

#include "base/value_text.h"
#include "window/rig.h"

namespace weir::window::test {
namespace {

using Numbers = std::vector<double>;
using Points = std::vector<std::pair<double, double>>;

KeptValue real(double number) { return KeptValue(Value::real(number)); }
KeptValue whole(std::size_t number) { return real(static_cast<double>(number)); }

Numbers numbers(const Contents& window) {
  Numbers all;
  for (const Sample& sample : window.samples) {
    if (const Value number = to_number(sample.x); !number.is_null()) {
      all.push_back(number.number());
    }
  }
  return all;
}

std::vector<Sample> with_x(const Contents& window) {
  std::vector<Sample> all = window.samples;
  std::erase_if(all, [](const Sample& sample) { return sample.x.is_null(); });
  return all;
}

double total(const Numbers& all) { return std::accumulate(all.begin(), all.end(), 0.0); }

// The sums of squared deviations of each side, and of their products.
std::array<double, 3> deviations(const Points& points) {
  double first_sum = 0;
  double second_sum = 0;
  for (const auto& [first, second] : points) {
    first_sum += first;
    second_sum += second;
  }
  const auto count = static_cast<double>(points.size());
  std::array<double, 3> sums{};
  for (const auto& [first, second] : points) {
    const double a = first - (first_sum / count);
    const double b = second - (second_sum / count);
    sums = {sums[0] + (a * a), sums[1] + (b * b), sums[2] + (a * b)};
  }
  return sums;
}

template <typename Other>
std::array<double, 3> against_x(const Contents& window, const Other& other) {
  Points points;
  for (const Sample& sample : window.samples) {
    if (const Value number = to_number(sample.x); !number.is_null()) {
      points.emplace_back(other(sample), number.number());
    }
  }
  return deviations(points);
}

double variance(const Contents& window) {
  const auto count = static_cast<double>(numbers(window).size());
  return count < 2 ? NAN : against_x(window, [](const Sample&) { return 0.0; })[1] / (count - 1);
}

KeptValue percentile(const Contents& window, double share) {
  Numbers all = numbers(window);
  if (all.empty()) {
    return {};
  }
  std::ranges::sort(all);
  const double place = share * static_cast<double>(all.size() - 1);
  return real(std::lerp(all[static_cast<std::size_t>(std::floor(place))],
                        all[static_cast<std::size_t>(std::ceil(place))],
                        place - std::floor(place)));
}

KeptValue distinct(const Contents& window) {
  std::set<std::string> seen;
  for (const Sample& sample : with_x(window)) {
    seen.insert(to_json(sample.x));
  }
  return whole(seen.size());
}

KeptValue by_y(const Contents& window, int sign) {
  const std::vector<Sample> all = with_x(window);
  const auto key = [&](const Sample& sample) { return sign * sample.y.as_int(); };
  return all.empty() ? KeptValue() : KeptValue(std::ranges::min_element(all, {}, key)->x);
}

KeptValue vote(const Contents& window, bool decisive) {
  Value outcome;
  for (const Sample& sample : window.samples) {
    if (!sample.truth.is_null() && outcome != Value::boolean(decisive)) {
      outcome = sample.truth;
    }
  }
  return KeptValue(outcome);
}

struct HeldSums {
  double weighted = 0;
  double seconds = 0;
  bool any = false;
};

HeldSums held_sums(const Contents& window, Value (*read)(const Sample&)) {
  HeldSums sums;
  sums.any = std::ranges::any_of(window.samples,
                                 [&](const Sample& sample) { return !read(sample).is_null(); });
  Time next = kNever;
  for (auto sample = window.taken.rbegin(); sample != window.taken.rend() && next > window.start;
       ++sample) {
    if (!read(*sample).is_null()) {
      const Time until = std::min({next, sample->time + kNaiveHold, window.end});
      const double seconds =
          std::max(0.0, to_seconds(until - std::max(sample->time, window.start)));
      sums.weighted += read(*sample).number() * seconds;
      sums.seconds += seconds;
      next = sample->time;
    }
  }
  sums.any = sums.any || sums.seconds > 0;
  return sums;
}

Value number_of_x(const Sample& sample) { return to_number(sample.x); }
Value presence_of_x(const Sample& sample) {
  return sample.x.is_null() ? Value() : Value::integer(1);
}
Value number_of_truth(const Sample& sample) {
  return sample.truth.is_null() ? Value() : Value::integer(sample.truth.as_bool() ? 1 : 0);
}

// The values of the window's records, after the one that held when it began.
std::vector<Value> held_values(const Contents& window, Value (*read)(const Sample&)) {
  std::vector<Value> values;
  std::optional<Sample> first;
  for (const Sample& sample : window.samples) {
    if (!read(sample).is_null()) {
      values.push_back(read(sample));
      first = first ? first : sample;
    }
  }
  const Time until = first ? first->time : window.end;
  std::optional<Sample> before;
  for (const Sample& sample : window.taken) {
    before = sample.time <= window.start && !read(sample).is_null() ? sample : before;
  }
  if (before && std::min(until, before->time + kNaiveHold) > window.start) {
    values.insert(values.begin(), read(*before));
  }
  return values;
}

KeptValue held_extreme(const Contents& window, int sign) {
  const std::vector<Value> values = held_values(window, number_of_x);
  const auto rank = [&](Value value) { return sign * value.number(); };
  return values.empty() ? KeptValue() : real(std::ranges::min(values, {}, rank).number());
}

// Of `y`, with no limit on its rate.
KeptValue increase(const Contents& window) {
  if (window.samples.empty()) {
    return {};
  }
  double sum = 0;
  double good = window.taken.front().y.number();
  double suspect = INFINITY;
  for (const Sample& sample : window.taken) {
    const double reading = sample.y.number();
    if (reading < good && reading <= suspect) {
      suspect = reading;
      continue;
    }
    const double restart = suspect < good / 2 ? 0 : suspect;
    const bool own = sample.number >= window.samples.front().number &&
                     sample.number <= window.samples.back().number;
    const double step = reading - (reading >= good ? good : restart);
    sum += own ? step : 0;
    good = reading;
    suspect = INFINITY;
  }
  return real(sum);
}

// The digits of `y` in base 3, modulo 2^32: a plugin's aggregate, written against the interface.
// With a base of 1 it is a commutative sum that can be inverted.
class Digits final : public AggregateFunction {
 public:
  explicit Digits(std::uint32_t base) : base_(base) {}

  AggregateProperties properties() const override {
    return {.partial_bytes = sizeof(Number),
            .alignment = alignof(Number),
            .commutative = base_ == 1,
            .invertible = base_ == 1};
  }
  void create(void* partial) const override { of(partial) = {}; }
  void lift(void* partial, std::span<const Value> arguments, Moment /*moment*/) const override {
    const Number digit{static_cast<std::uint32_t>(arguments[0].as_int()), base_};
    combine(partial, &digit);
  }
  void combine(void* partial, const void* later) const override {
    of(partial) = {(of(partial).value * of(later).scale) + of(later).value,
                   of(partial).scale * of(later).scale};
  }
  void invert(void* partial, const void* earliest) const override {
    of(partial).value -= of(earliest).value;
  }
  Value lower(const void* partial, const Extent& /*extent*/, Arena& /*arena*/) const override {
    return Value::integer(of(partial).value % 1000);
  }
  void save(const void* partial, ByteWriter& out) const override {
    out.u32(of(partial).value);
    out.u32(of(partial).scale);
  }
  void restore(void* partial, ByteReader& in) const override { of(partial) = {in.u32(), in.u32()}; }

 private:
  struct Number {
    std::uint32_t value = 0;
    std::uint32_t scale = 1;
  };

  static Number& of(void* partial) { return *static_cast<Number*>(partial); }
  static const Number& of(const void* partial) { return *static_cast<const Number*>(partial); }

  std::uint32_t base_;
};

KeptValue digits(const Contents& window, std::uint32_t base) {
  std::uint32_t number = 0;
  for (const Sample& sample : window.samples) {
    number = (number * base) + static_cast<std::uint32_t>(sample.y.as_int());
  }
  return whole(number % 1000);
}

using W = const Contents&;

NaiveAggregate naive(const std::string& name, KeptValue (*compute)(W),
                     std::vector<Value Sample::*> arguments = {&Sample::x},
                     std::vector<Value> constants = {}) {
  return {name, builtin(name, std::move(constants), kNaiveHold), std::move(arguments), compute};
}

std::vector<NaiveAggregate> naive_of_numbers() {
  const std::vector<Value> share{Value::real(0.9)};
  return {
      naive("sum", [](W w) { return real(numbers(w).empty() ? NAN : total(numbers(w))); }),
      naive("avg",
            [](W w) { return real(total(numbers(w)) / static_cast<double>(numbers(w).size())); }),
      naive("min", [](W w) { return percentile(w, 0); }),
      naive("max", [](W w) { return percentile(w, 1); }),
      naive("variance", [](W w) { return real(variance(w)); }),
      naive("stddev", [](W w) { return real(std::sqrt(variance(w))); }),
      naive("median", [](W w) { return percentile(w, 0.5); }),
      naive(
          "percentile", [](W w) { return percentile(w, 0.9); }, {&Sample::x}, share),
      naive(
          "approx_percentile", [](W w) { return percentile(w, 0.9); }, {&Sample::x}, share),
      naive("slope",
            [](W w) {
              const auto sums = against_x(w, [](const Sample& s) { return to_seconds(s.time); });
              return real(sums[2] / sums[0]);
            }),
      naive("corr",
            [](W w) {
              const auto sums = against_x(w, [](const Sample& s) { return s.y.number(); });
              return real(sums[1] < 1e-20 ? NAN : sums[2] / std::sqrt(sums[0] * sums[1]));
            },
            {&Sample::x, &Sample::y}),
  };
}

std::vector<NaiveAggregate> naive_of_values() {
  return {
      naive("count", [](W w) { return whole(with_x(w).size()); }),
      naive("first", [](W w) { return KeptValue(with_x(w).empty() ? Value() : with_x(w)[0].x); }),
      naive("last",
            [](W w) { return KeptValue(with_x(w).empty() ? Value() : with_x(w).back().x); }),
      naive("min_by", [](W w) { return by_y(w, 1); }, {&Sample::x, &Sample::y}),
      naive("max_by", [](W w) { return by_y(w, -1); }, {&Sample::x, &Sample::y}),
      naive("any", [](W w) { return vote(w, true); }, {&Sample::truth}),
      naive("all", [](W w) { return vote(w, false); }, {&Sample::truth}),
      naive("count_distinct", distinct),
      naive("approx_distinct", distinct),
      {"plugin sum", std::make_shared<Digits>(1), {&Sample::y}, [](W w) { return digits(w, 1); }},
  };
}

std::vector<NaiveAggregate> naive_in_order() {
  return {
      naive("collect",
            [](W w) {
              std::vector<Value> items;
              for (const Sample& sample : with_x(w)) {
                items.push_back(sample.x);
              }
              return KeptValue(items.empty() ? Value() : Value::list(items));
            }),
      naive("increase", increase, {&Sample::y}),
      naive("time_avg",
            [](W w) {
              return real(held_sums(w, number_of_x).weighted / held_sums(w, number_of_x).seconds);
            }),
      naive("held_min", [](W w) { return held_extreme(w, 1); }),
      naive("held_max", [](W w) { return held_extreme(w, -1); }),
      naive("held_last",
            [](W w) {
              const auto values = held_values(w, [](const Sample& sample) { return sample.x; });
              return values.empty() ? KeptValue() : KeptValue(values.back());
            }),
      naive("integral",
            [](W w) {
              return real(held_sums(w, number_of_x).any ? held_sums(w, number_of_x).weighted : NAN);
            }),
      naive("duration",
            [](W w) {
              const HeldSums sums = held_sums(w, number_of_truth);
              return real(sums.any ? sums.weighted : NAN);
            },
            {&Sample::truth}),
      naive("coverage",
            [](W w) {
              return real(held_sums(w, presence_of_x).seconds / to_seconds(w.end - w.start));
            }),
      {"plugin digits",
       std::make_shared<Digits>(3),
       {&Sample::y},
       [](W w) { return digits(w, 3); }},
  };
}

}  // namespace

std::vector<NaiveAggregate> naive_aggregates(bool ordered) {
  std::vector<NaiveAggregate> all = naive_of_numbers();
  std::ranges::copy(naive_of_values(), std::back_inserter(all));
  if (ordered) {
    std::ranges::copy(naive_in_order(), std::back_inserter(all));
  }
  return all;
}

}  // namespace weir::window::test
