// What the property tests are too small or too tame to show about single aggregates.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "window/rig.h"

namespace weir::window::test {
namespace {

struct Outcome {
  KeptValue value;
  std::size_t bytes = 0;
};

// Lifts a value a minute, into one slice or a new one every `per_slice`.
Outcome aggregate_of(const Function& function, const std::vector<Value>& values,
                     std::size_t per_slice = 1'000'000) {
  const RowFormat format({&function, 1});
  Rows rows(format, 2);
  for (std::size_t i = 0; i < values.size(); ++i) {
    format.lift(rows[1], &values[i], Moment::at(static_cast<Time>(i) * kMinute));
    if ((i + 1) % per_slice == 0 || i + 1 == values.size()) {
      function->combine(rows[0], rows[1]);
      format.clear(rows[1]);
      format.follow(rows[1], rows[0]);
    }
  }
  Arena arena;
  return {KeptValue(function->lower(rows[0], {}, arena)), format.owned_bytes(rows[0])};
}

std::string json_of(const Function& function, const std::vector<double>& numbers) {
  std::vector<Value> values;
  std::ranges::transform(numbers, std::back_inserter(values), Value::real);
  return to_json(aggregate_of(function, values, 2).value.get());
}

TEST_CASE("a sum of integers is exact until it overflows") {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  const auto sum = [](std::int64_t first, std::int64_t second) {
    return aggregate_of(builtin("sum"), {Value::integer(first), Value::integer(second)})
        .value.get();
  };
  CHECK(sum(kMost - 1, 1) == Value::integer(kMost));
  CHECK(sum(kMost, 1) == Value::real(0x1p63));
  CHECK(json_of(builtin("sum"), {1e308, 1e308}) == "null");
}

TEST_CASE("min and max take times, and sum does not") {
  const std::vector times{Value::time(5), Value::time(9), Value::text("unavailable")};
  CHECK(aggregate_of(builtin("max"), times).value.get() == Value::time(9));
  CHECK(aggregate_of(builtin("min"), times).value.get() == Value::time(5));
  CHECK(aggregate_of(builtin("sum"), times).value.get().is_null());
}

TEST_CASE("a variance survives a large mean") {
  CHECK(json_of(builtin("variance"), {1e12 + 1, 1e12 + 2, 1e12 + 3}) == "1");
}

TEST_CASE("increase tells glitches, resets and replacements apart") {
  const Function limited = builtin("increase", {Value::integer(1)});
  CHECK(json_of(limited, {500}) == "0");
  CHECK(json_of(limited, {500, 0, 504}) == "4");
  CHECK(json_of(limited, {500, 9999, 504}) == "4");
  CHECK(json_of(limited, {500, 1, 3}) == "3");
  CHECK(json_of(limited, {500, 0, 0, 0, 7}) == "7");
  CHECK(json_of(limited, {500, 490, 493}) == "3");
  CHECK(json_of(limited, {500, 200, 205}) == "5");
  CHECK(json_of(limited, {500, 9000, 9010}) == "10");
  CHECK(json_of(builtin("increase"), {500, 200, 205}) == "205");
}

TEST_CASE("a running percentile is exact while slices of any size enter and leave") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Function function = builtin("percentile", {Value::real(seed / 5.0)});
    const RowFormat format({&function, 1});
    constexpr int kSlices = 150;
    Rows rows(format, kSlices + 1);
    std::byte* total = rows[kSlices];
    std::vector<Value> values;
    std::vector<std::ptrdiff_t> starts;
    int oldest = 0;
    for (int slice = 0; slice < kSlices; ++slice) {
      starts.push_back(std::ssize(values));
      for (auto left = random() % (random() % 20 == 0 ? 600 : 4); left > 0; --left) {
        // Few different values, a rising ramp, or any.
        const std::array choices = {random() % 3, decltype(random())(values.size()), random()};
        values.push_back(Value::real(static_cast<double>(choices[seed % 3])));
        format.lift(rows[slice], &values.back(), Moment());
      }
      function->combine(total, rows[slice]);
      const int leaving = random() % 60 == 0 ? slice - oldest : static_cast<int>(random() % 2);
      for (const int end = std::min(slice, oldest + leaving); oldest < end; ++oldest) {
        function->invert(total, rows[oldest]);
      }
      Arena arena;
      const std::vector<Value> window(values.begin() + starts[oldest], values.end());
      REQUIRE(function->lower(total, {}, arena) == aggregate_of(function, window).value.get());
    }
  }
}

TEST_CASE("approx_percentile keeps its stated error and size, however it is sliced") {
  std::mt19937_64 random(5);
  for (const auto& [least, factor, error] :
       {std::tuple(0.5, 1000.0, 0.01), {-3.0, 1000.0, 0.01}, {1000.0, 1.02, 0.0001}}) {
    std::vector<Value> values{Value::real(least * 1e9)};
    for (int i = 0; i < 6000; ++i) {
      values.push_back(
          Value::real(least * std::pow(factor, static_cast<double>(random() % 100'000) / 1e5)));
    }
    for (const double share : {0.05, 0.95}) {
      const Function sketch = builtin("approx_percentile", {Value::real(share)});
      const Outcome whole = aggregate_of(sketch, values);
      const Outcome exact = aggregate_of(builtin("percentile", {Value::real(share)}), values);
      CHECK(std::abs((whole.value.get().number() / exact.value.get().number()) - 1) < error);
      CHECK(whole.bytes <= 16 * 1024);
      CHECK(aggregate_of(sketch, values, 1100).value.get() == whole.value.get());
    }
  }
}

TEST_CASE("approx_distinct keeps its stated error and size, however it is sliced") {
  for (const int count : {2047, 30'000}) {
    std::vector<Value> values;
    for (int i = 0; i < count; ++i) {
      values.push_back(Value::integer(i));
      values.push_back(Value::real(i));
    }
    const Outcome whole = aggregate_of(builtin("approx_distinct"), values);
    const double allowed = count < 2048 ? 0 : 3 * 0.022 * count;
    CHECK(std::abs(whole.value.get().number() - count) <= allowed);
    CHECK(whole.bytes <= 16 * 1024);
    CHECK(aggregate_of(builtin("approx_distinct"), values, 9001).value.get() == whole.value.get());
  }
}

}  // namespace
}  // namespace weir::window::test
