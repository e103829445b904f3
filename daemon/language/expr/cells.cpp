#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/kept.h"
#include "base/value_text.h"
#include "expr/builtin.h"
#include "expr/cell.h"
#include "expr/operators.h"

namespace weir::expr {
namespace {

constexpr std::int64_t kLongestHistory = 10'000;

void shift_if_time(KeptValue& kept, Duration step) {
  if (kept.get().is(Type::kTime)) {
    kept.assign(Value::time(std::clamp(kept.get().as_time() + step, kFirstTime, kLastTime)));
  }
}

// The last n values, in a ring whose oldest is at `oldest_`.
class PrevCell final : public Cell {
 public:
  Value answer(const Observation& seen) const override {
    return seen.value.is_null() || ring_.size() < depth(seen) ? Value() : ring_[oldest_].get();
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (seen.value.is_null()) {
      return;
    }
    if (ring_.size() < depth(seen)) {
      kept_bytes_ += ring_.emplace_back(seen.value).bytes();
      return;
    }
    KeptValue& place = ring_[oldest_];
    kept_bytes_ -= place.bytes();
    place.assign(seen.value);
    kept_bytes_ += place.bytes();
    oldest_ = oldest_ + 1 == ring_.size() ? 0 : oldest_ + 1;
  }

  void shift_values(Duration step) override {
    for (KeptValue& kept : ring_) {
      shift_if_time(kept, step);
    }
  }

  void save(ByteWriter& out) const override {
    out.count(ring_.size());
    for (std::size_t age = 0; age < ring_.size(); ++age) {
      out.value(from_oldest(age));
    }
  }

  void restore(ByteReader& in, Arena& arena) override {
    for (std::size_t left = in.count(); left > 0; --left) {
      kept_bytes_ += ring_.emplace_back(in.value(arena)).bytes();
    }
  }

  std::size_t bytes() const override {
    return sizeof *this + (ring_.size() * sizeof(KeptValue)) + kept_bytes_;
  }
  Value content() const override { return ring_.empty() ? Value() : from_oldest(ring_.size() - 1); }

 private:
  static std::size_t depth(const Observation& seen) {
    return seen.settings.empty() ? 1
                                 : static_cast<std::size_t>(to_integer(seen.settings[0]).as_int());
  }
  Value from_oldest(std::size_t age) const { return ring_[(oldest_ + age) % ring_.size()].get(); }

  std::vector<KeptValue> ring_;
  std::size_t oldest_ = 0;
  std::size_t kept_bytes_ = 0;
};

// One value, null at first, and a time that goes with it.
class ValueCell : public Cell {
 public:
  void shift(Duration step) override { time_ = std::clamp(time_ + step, kFirstTime, kLastTime); }
  void shift_values(Duration step) override { shift_if_time(value_, step); }

  void save(ByteWriter& out) const override {
    out.value(content());
    out.i64(time_);
  }

  void restore(ByteReader& in, Arena& arena) override {
    const Value value = in.value(arena);
    keep(value, std::clamp(in.time(), kFirstTime, kLastTime));
  }

  std::size_t bytes() const override { return sizeof *this + (empty() ? 0 : value_.bytes()); }
  Value content() const override { return value_.get(); }

 protected:
  bool empty() const { return content().is_null(); }
  Time time() const { return time_; }
  void keep(Value value, Time time) {
    value_.assign(value);
    time_ = time;
  }

 private:
  KeptValue value_;
  Time time_ = 0;
};

class LatestCell final : public ValueCell {
 public:
  explicit LatestCell(bool runs_out) : runs_out_(runs_out) {}

  Value answer(const Observation& seen) const override {
    if (!seen.value.is_null()) {
      return seen.value;
    }
    return seen.settings.empty() || seen.time - time() < life_of(seen) ? content() : Value();
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (!seen.value.is_null()) {
      keep(seen.value, seen.time);
      life_ = life_of(seen);
    }
  }

  Moment held_until() const override {
    return life_ > 0 ? Moment::at(time() + life_) : Moment::dawn();
  }

  std::optional<Value> answer_at(Time at) const override {
    return !runs_out_ || at - time() < life_ ? content() : Value();
  }

  Time changes_after(Time after) const override {
    return life_ > 0 && time() + life_ > after ? time() + life_ : kNever;
  }

  void save(ByteWriter& out) const override {
    ValueCell::save(out);
    out.i64(life_);
  }

  void restore(ByteReader& in, Arena& arena) override {
    ValueCell::restore(in, arena);
    life_ = std::clamp<Duration>(in.i64(), 0, kLongestDuration);
  }

 private:
  static Duration life_of(const Observation& seen) {
    const Duration life = seen.settings.empty() ? 0 : duration_of(seen.settings[0]).value_or(0);
    return std::clamp<Duration>(life, 0, kLongestDuration);
  }

  Duration life_ = 0;
  bool runs_out_;
};

class ChangedCell final : public ValueCell {
 public:
  Value answer(const Observation& seen) const override {
    if (seen.settings.empty()) {
      return seen.value.is_null() ? Value() : Value::boolean(distinct(seen.value, content()));
    }
    const Value band = to_number(seen.settings[0]);
    if (band.is_null() || to_number(seen.value).is_null()) {
      return {};
    }
    const Value step = subtract(seen.value, content());
    return Value::boolean(step.is_null() ||
                          (step.number() != 0 && std::abs(step.number()) >= band.number()));
  }

  void learn(const Observation& seen, Value given) override {
    if (truth_of(given) == Truth::kTrue) {
      keep(seen.value, seen.time);
    }
  }
};

class RateCell final : public ValueCell {
 public:
  Value answer(const Observation& seen) const override {
    if (seen.time <= time()) {
      return {};
    }
    return divide(subtract(to_number(seen.value), content()), seconds_of(seen.time - time()));
  }

  void learn(const Observation& seen, Value /*given*/) override {
    if (const Value number = to_number(seen.value); !number.is_null()) {
      keep(number, seen.time);
    }
  }
};

class TotalCell final : public ValueCell {
 public:
  Value answer(const Observation& seen) const override {
    const bool reset = !seen.settings.empty() && truth_of(seen.settings[0]) == Truth::kTrue;
    const Value sum = reset || empty() ? Value::integer(0) : content();
    const Value number = to_number(seen.value);
    return number.is_null() ? sum : add(sum, number);
  }

  // A key that has never had anything to add has no total to be kept for.
  void learn(const Observation& seen, Value given) override {
    if (!given.is_null() && !(empty() && to_number(seen.value).is_null())) {
      keep(given, seen.time);
    }
  }

  Moment held_until() const override { return empty() ? Moment::dawn() : Moment::never(); }
};

class EwmaCell final : public ValueCell {
 public:
  Value answer(const Observation& seen) const override {
    const Value number = to_number(seen.value);
    const Value half_life = to_number(seen.settings[0]);
    if (number.is_null() || half_life.is_null() || half_life.number() <= 0) {
      return {};
    }
    if (!content().is_number()) {
      return Value::real(number.number());
    }
    const double elapsed = to_seconds(std::max<Duration>(seen.time - time(), 0));
    const double old_weight = std::exp2(-elapsed / half_life.number());
    return Value::real(std::lerp(number.number(), content().number(), old_weight));
  }

  void learn(const Observation& seen, Value given) override {
    if (!given.is_null()) {
      keep(given, seen.time);
    }
  }
};

Status check_depth(std::size_t /*index*/, std::optional<Value> constant) {
  const Value depth = to_integer(constant.value_or(Value()));
  if (depth.is_null() || depth.as_int() < 1 || depth.as_int() > kLongestHistory) {
    return Error{"must be a constant whole number from 1 to " + std::to_string(kLongestHistory)};
  }
  return {};
}

Status check_span(std::size_t /*index*/, std::optional<Value> constant) {
  if (constant && duration_of(*constant).value_or(0) <= 0) {
    return Error{"must be a positive duration without quotes, such as `5m`"};
  }
  return {};
}

Status check_band(std::size_t /*index*/, std::optional<Value> constant) {
  if (constant && !std::is_gteq(order(*constant, Value::integer(0)))) {
    return Error{"must be a number, 0 or more"};
  }
  return {};
}

Status check_reset(std::size_t /*index*/, std::optional<Value> constant) {
  if (constant && !constant->is(Type::kBool)) {
    return Error{"must be a condition, such as `changed(day($time))`"};
  }
  return {};
}

template <typename Kind>
std::unique_ptr<Cell> make_cell(std::size_t /*arguments*/) {
  return std::make_unique<Kind>();
}

std::unique_ptr<Cell> make_latest(std::size_t arguments) {
  return std::make_unique<LatestCell>(arguments > 1);
}

constexpr auto kRemembering = std::to_array<Remembering>({
    {"prev", {1, 2}, check_depth, make_cell<PrevCell>},
    {"latest", {1, 2}, check_span, make_latest},
    {"changed", {1, 2}, check_band, make_cell<ChangedCell>},
    {"rate", {1, 1}, nullptr, make_cell<RateCell>},
    {"total", {1, 2}, check_reset, make_cell<TotalCell>},
    {"ewma", {2, 2}, check_span, make_cell<EwmaCell>},
});

}  // namespace

std::span<const Remembering> remembering_functions() { return kRemembering; }

}  // namespace weir::expr
