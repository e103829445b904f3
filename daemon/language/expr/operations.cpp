#include "expr/operations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <type_traits>
#include <utility>

namespace weir::expr {
namespace {

// An operation that is true, false or unknown. `Self` has the `test`.
template <typename Self>
class Condition : public Operation {
 public:
  Value evaluate(const Frame& frame) const final {
    return value_of(static_cast<const Self*>(this)->test(frame));
  }

 private:
  Condition() = default;
  friend Self;
};

// `Relation` is std::less<> or one of its family.
template <typename Relation>
Truth relate_any(Value left, Value right) {
  if constexpr (std::is_same_v<Relation, std::equal_to<>>) {
    return equal(left, right);
  } else if constexpr (std::is_same_v<Relation, std::not_equal_to<>>) {
    return opposite(equal(left, right));
  } else {
    const std::partial_ordering ordering = order(left, right);
    if (ordering == std::partial_ordering::unordered) {
      return Truth::kUnknown;
    }
    return truth(Relation()(std::is_gt(ordering), std::is_lt(ordering)));
  }
}

template <typename Relation>
Truth relate(Value left, Value right) {
  if (left.is(Type::kDouble) && right.is(Type::kDouble)) {
    return truth(Relation()(left.as_double(), right.as_double()));
  }
  if (left.is(Type::kInt) && right.is(Type::kInt)) {
    return truth(Relation()(left.as_int(), right.as_int()));
  }
  return relate_any<Relation>(left, right);
}

template <typename Relation>
class Comparison final : public Condition<Comparison<Relation>> {
 public:
  Comparison(Operand left, Operand right) : left_(std::move(left)), right_(std::move(right)) {}

  Truth test(const Frame& frame) const override {
    return relate<Relation>(left_.evaluate(frame), right_.evaluate(frame));
  }

 private:
  Operand left_;
  Operand right_;
};

// Below 2^53 a limit is an exact double, and rounding cannot carry an integer past it.
template <typename Relation>
Operand make_comparison(Operands& sides) {
  const std::optional<Slot> slot = sides[0].slot();
  const Value limit = sides[1].constant().value_or(Value());
  Operand made = Operand::of<Comparison<Relation>>(std::move(sides[0]), std::move(sides[1]));
  if (slot && limit.is_number() && std::abs(limit.number()) < 0x1p53) {
    const Relation holds;
    made.set_threshold(
        {*slot, {truth(holds(-1, 0)), truth(holds(0, 0)), truth(holds(1, 0))}, limit.number()});
  }
  return made;
}

class Between final : public Condition<Between> {
 public:
  explicit Between(Operands& operands)
      : value_(std::move(operands[0])),
        low_(std::move(operands[1])),
        high_(std::move(operands[2])) {}

  Truth test(const Frame& frame) const override {
    const Value value = value_.evaluate(frame);
    return both(relate<std::less_equal<>>(low_.evaluate(frame), value),
                relate<std::less_equal<>>(value, high_.evaluate(frame)));
  }

 private:
  Operand value_;
  Operand low_;
  Operand high_;
};

// `and`, which a false side decides, or `or`, which a true one does.
template <Truth Decisive>
class Junction final : public Condition<Junction<Decisive>> {
 public:
  explicit Junction(Operands& sides) : left_(std::move(sides[0])), right_(std::move(sides[1])) {}

  Truth test(const Frame& frame) const override {
    const Truth left = left_.test(frame);
    if (left == Decisive) {
      return left;
    }
    const Truth right = right_.test(frame);
    return Decisive == Truth::kFalse ? both(left, right) : either(left, right);
  }

 private:
  Operand left_;
  Operand right_;
};

class Negation final : public Condition<Negation> {
 public:
  explicit Negation(Operands& operands) : operand_(std::move(operands[0])) {}
  Truth test(const Frame& frame) const override { return opposite(operand_.test(frame)); }

 private:
  Operand operand_;
};

class NullTest final : public Condition<NullTest> {
 public:
  explicit NullTest(Operands& operands) : operand_(std::move(operands[0])) {}
  Truth test(const Frame& frame) const override {
    return truth(operand_.evaluate(frame).is_null());
  }

 private:
  Operand operand_;
};

// With a double on either side, `General` comes down to `Rounded`.
template <Value (*General)(Value, Value), typename Rounded>
class Arithmetic final : public Operation {
 public:
  explicit Arithmetic(Operands& sides) : left_(std::move(sides[0])), right_(std::move(sides[1])) {}

  Value evaluate(const Frame& frame) const override {
    const Value left = left_.evaluate(frame);
    const Value right = right_.evaluate(frame);
    if (left.is_number() && right.is_number() &&
        (left.is(Type::kDouble) || right.is(Type::kDouble))) {
      return Value::real(Rounded()(left.number(), right.number()));
    }
    return General(left, right);
  }

 private:
  Operand left_;
  Operand right_;
};

template <bool HasSubject>
class Choice final : public Operation {
 public:
  explicit Choice(Operands& operands) : operands_(std::move(operands)) {}

  Value evaluate(const Frame& frame) const override {
    const Value subject = HasSubject ? operands_.front().evaluate(frame) : Value();
    for (std::size_t i = HasSubject ? 1 : 0; i + 1 < operands_.size(); i += 2) {
      const Operand& arm = operands_[i];
      if ((HasSubject ? equal(subject, arm.evaluate(frame)) : arm.test(frame)) == Truth::kTrue) {
        return operands_[i + 1].evaluate(frame);
      }
    }
    return operands_.back().evaluate(frame);
  }

 private:
  Operands operands_;
};

class MemberAccess final : public Operation {
 public:
  MemberAccess(Operand whole, std::string name, std::optional<Slot> flat)
      : whole_(std::move(whole)), name_(std::move(name)), flat_(flat) {}

  Value evaluate(const Frame& frame) const override {
    if (flat_ && !frame.record.slots[*flat_].is_absent()) {
      return frame.record.slots[*flat_];
    }
    return whole_.evaluate(frame).member(name_).present();
  }

 private:
  Operand whole_;
  std::string name_;
  std::optional<Slot> flat_;
};

class Property final : public Operation {
 public:
  using Read = Value (*)(const Record& record);

  explicit Property(Read read) : read_(read) {}
  Value evaluate(const Frame& frame) const override { return read_(frame.record); }

 private:
  Read read_;
};

struct NamedProperty {
  std::string_view name;
  Property::Read read;
};

constexpr auto kProperties = std::to_array<NamedProperty>({
    {"time", [](const Record& record) { return Value::time(record.header.time()); }},
    {"arrival", [](const Record& record) { return Value::time(record.header.arrival); }},
    {"topic", [](const Record& record) { return Value::text(record.topic); }},
    {"source", [](const Record& record) { return Value::text(record.source); }},
    {"retained", [](const Record& record) { return Value::boolean(record.header.has(kRetained)); }},
});

template <typename Kind>
Operand make_plain(Operands& operands) {
  return Operand::of<Kind>(operands);
}

struct NamedOperator {
  std::string_view name;
  Operand (*make)(Operands& operands);
};

constexpr auto kOperators = std::to_array<NamedOperator>({
    {"or", make_plain<Junction<Truth::kTrue>>},
    {"and", make_plain<Junction<Truth::kFalse>>},
    {"not", make_plain<Negation>},
    {"is null", make_plain<NullTest>},
    {"=", make_comparison<std::equal_to<>>},
    {"!=", make_comparison<std::not_equal_to<>>},
    {"<", make_comparison<std::less<>>},
    {"<=", make_comparison<std::less_equal<>>},
    {">", make_comparison<std::greater<>>},
    {">=", make_comparison<std::greater_equal<>>},
    {"between", make_plain<Between>},
    {"+", make_plain<Arithmetic<add, std::plus<>>>},
    {"-", make_plain<Arithmetic<subtract, std::minus<>>>},
    {"*", make_plain<Arithmetic<multiply, std::multiplies<>>>},
    {"/", make_plain<Arithmetic<divide, std::divides<>>>},
    {"case", make_plain<Choice<false>>},
    {"case of", make_plain<Choice<true>>},
});

}  // namespace

std::optional<Operand> make_operator(std::string_view name, Operands& operands) {
  if (operands.size() == 1 && (name == "-" || name == "+")) {
    operands.emplace_back(Value::integer(name == "-" ? -1 : 1));
    name = "*";
  }
  const auto found = std::ranges::find(kOperators, name, &NamedOperator::name);
  return found == kOperators.end() ? std::nullopt : std::optional(found->make(operands));
}

Operand make_member(Operand whole, std::string name, std::optional<Slot> flat) {
  return Operand::of<MemberAccess>(std::move(whole), std::move(name), flat);
}

std::optional<Operand> make_property(std::string_view name) {
  const auto found = std::ranges::find(kProperties, name, &NamedProperty::name);
  if (found == kProperties.end()) {
    return std::nullopt;
  }
  return Operand::of<Property>(found->read);
}

}  // namespace weir::expr
