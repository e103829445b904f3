// The functions that learn: the classes of learn/ as cells.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/value_text.h"
#include "expr/cell.h"
#include "expr/operators.h"
#include "learn/archive.h"
#include "learn/drift.h"
#include "learn/novelty.h"
#include "learn/regression.h"
#include "learn/relation.h"
#include "learn/season.h"
#include "learn/trend.h"

namespace weir::expr {
namespace {

constexpr Duration kFurthestAhead = 3660 * kDay;

// What becomes of a number that is too large to learn from.
enum class Huge : std::uint8_t { kCapped, kNull };

std::optional<double> input_of(Value value, Huge huge) {
  value = to_number(value);
  if (value.is_null() || (huge == Huge::kNull && std::abs(value.number()) > learn::kLargest)) {
    return std::nullopt;
  }
  return std::clamp(value.number(), -learn::kLargest, learn::kLargest);
}

// All the arguments as numbers; none if any is not one.
class Inputs {
 public:
  Inputs(const Observation& seen, Huge huge) {
    for (std::size_t i = 0; i <= seen.settings.size(); ++i) {
      const std::optional<double> input =
          input_of(i == 0 ? seen.value : seen.settings[i - 1], huge);
      if (!input) {
        return;
      }
      row_[i] = *input;
    }
    count_ = seen.settings.size() + 1;
  }

  std::span<const double> all() const { return std::span(row_).first(count_); }

 private:
  learn::Row row_{};
  std::size_t count_ = 0;
};

Value real_or_null(std::optional<double> number) { return number ? Value::real(*number) : Value(); }

template <typename Learner>
class LearningCell : public Cell {
 public:
  explicit LearningCell(auto... settings) : learner_(settings...) {}

  void save(ByteWriter& out) const override { learn::ArchiveWriter{out}(learner_); }
  void restore(ByteReader& in, Arena& /*arena*/) override { learn::ArchiveReader{in}(learner_); }

  std::size_t bytes() const override {
    if constexpr (requires { learner_.owned_bytes(); }) {
      return sizeof *this + learner_.owned_bytes();
    } else {
      return sizeof *this;
    }
  }

  // How many readings it has learned from.
  Value content() const override {
    return Value::integer(static_cast<std::int64_t>(learner_.readings()));
  }

 protected:
  Learner& learner() { return learner_; }
  const Learner& learner() const { return learner_; }

 private:
  Learner learner_;
};

class NoveltyCell final : public LearningCell<learn::Novelty> {
 public:
  Value answer(const Observation& seen) const override {
    const std::optional<double> input = input_of(seen.value, Huge::kCapped);
    return input ? real_or_null(learner().score(*input)) : Value();
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (const std::optional<double> input = input_of(seen.value, Huge::kCapped)) {
      learner().learn(*input);
    }
  }
};

class RelationCell final : public LearningCell<learn::Relation> {
 public:
  using LearningCell::LearningCell;

  Value answer(const Observation& seen) const override {
    const Inputs inputs(seen, Huge::kCapped);
    return inputs.all().empty() ? Value() : real_or_null(learner().score(inputs.all()));
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (const Inputs inputs(seen, Huge::kCapped); !inputs.all().empty()) {
      learner().learn(inputs.all());
    }
  }
};

class DriftCell final : public LearningCell<learn::Drift> {
 public:
  Value answer(const Observation& seen) const override {
    const std::optional<double> input = input_of(seen.value, Huge::kCapped);
    const std::optional<bool> shifts = input ? learner().shifts(*input) : std::nullopt;
    return shifts ? Value::boolean(*shifts) : Value();
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (const std::optional<double> input = input_of(seen.value, Huge::kCapped)) {
      learner().learn(*input);
    }
  }
};

class RegressionCell final : public LearningCell<learn::Regression> {
 public:
  using LearningCell::LearningCell;

  Value answer(const Observation& seen) const override {
    const Inputs inputs(seen, Huge::kNull);
    return inputs.all().empty() ? Value()
                                : real_or_null(learner().predict(inputs.all().subspan(1)));
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (const Inputs inputs(seen, Huge::kNull); !inputs.all().empty()) {
      learner().learn(inputs.all().front(), inputs.all().subspan(1));
    }
  }
};

// `check_forecast` has passed it.
Duration span_setting(const Observation& seen, std::size_t index) {
  return *duration_of(seen.settings[index]);
}

class TrendCell final : public LearningCell<learn::Trend> {
 public:
  Value answer(const Observation& seen) const override {
    return input_of(seen.value, Huge::kNull)
               ? real_or_null(learner().expect(seen.time + span_setting(seen, 0)))
               : Value();
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (const std::optional<double> input = input_of(seen.value, Huge::kNull)) {
      learner().learn(*input, seen.time, span_setting(seen, 0));
    }
  }

  void shift(Duration step) override { learner().shift(step); }
};

class SeasonCell final : public LearningCell<learn::Season> {
 public:
  Value answer(const Observation& seen) const override {
    return input_of(seen.value, Huge::kNull)
               ? real_or_null(
                     learner().expect(seen.time, span_setting(seen, 0), span_setting(seen, 1)))
               : Value();
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (const std::optional<double> input = input_of(seen.value, Huge::kNull)) {
      learner().learn(*input, seen.time, span_setting(seen, 1));
    }
  }

  void shift(Duration step) override { learner().shift(step); }
};

// `anomaly(x, 0.9)` is a threshold in the wrong place, and `anomaly(x, 1h)` a window.
Status check_input(std::size_t /*index*/, std::optional<Value> constant) {
  if (constant) {
    return Error{"is the same for every record, so nothing can be learned from it"};
  }
  return {};
}

Status check_forecast(std::size_t index, std::optional<Value> constant) {
  const Duration span = duration_of(constant.value_or(Value())).value_or(-1);
  if (span < (index == 1 ? 0 : 1) || span > kFurthestAhead) {
    return Error{index == 1 ? "must be a constant duration from `0s` to ten years, without quotes"
                            : "must be the season's length, a constant duration such as `1d`"};
  }
  return {};
}

using CellPtr = std::unique_ptr<Cell>;

CellPtr make_anomaly(std::size_t arguments) {
  return arguments == 1 ? CellPtr(std::make_unique<NoveltyCell>())
                        : std::make_unique<RelationCell>(arguments);
}

CellPtr make_drift(std::size_t /*arguments*/) { return std::make_unique<DriftCell>(); }

CellPtr make_forecast(std::size_t arguments) {
  return arguments == 2 ? CellPtr(std::make_unique<TrendCell>()) : std::make_unique<SeasonCell>();
}

CellPtr make_regression(std::size_t arguments) {
  return std::make_unique<RegressionCell>(arguments - 1);
}

constexpr auto kLearning = std::to_array<Remembering>({
    {"anomaly", {1, learn::kMostInputs}, check_input, make_anomaly},
    {"drift", {1, 1}, nullptr, make_drift},
    {"forecast", {2, 3}, check_forecast, make_forecast},
    {"learn", {2, learn::kMostInputs}, check_input, make_regression},
});

}  // namespace

std::span<const Remembering> learning_functions() { return kLearning; }

}  // namespace weir::expr
