// A number, a time or nothing, in nine bytes at any address.
#pragma once

#include <bit>
#include <cstdint>

#include "base/bytes.h"
#include "base/value.h"
#include "base/value_text.h"
#include "window/unaligned.h"

namespace weir::window {

class Scalar {
 public:
  // Text that spells a number is that number. Whatever else is no number or time is nothing.
  static Scalar of(Value value) {
    if (value.is(Type::kText)) {
      value = parse_number(value.as_text());
    }
    if (value.is(Type::kDouble)) {
      return real(value.as_double());
    }
    const bool whole = value.is(Type::kInt) || value.is(Type::kTime);
    return whole ? Scalar(value.type(), value.as_int()) : Scalar();
  }
  static Scalar integer(std::int64_t value) { return {Type::kInt, value}; }
  static Scalar real(double value) { return {Type::kDouble, std::bit_cast<std::int64_t>(value)}; }

  Scalar() = default;

  bool is(Type type) const { return type_ == type; }
  bool is_null() const { return is(Type::kNull); }
  std::int64_t as_int() const { return bits_.get(); }
  double as_double() const { return std::bit_cast<double>(bits_.get()); }
  // Requires that it is a double already.
  void set_double(double value) { bits_.set(std::bit_cast<std::int64_t>(value)); }
  double number() const { return is(Type::kDouble) ? as_double() : static_cast<double>(as_int()); }

  Value value() const {
    switch (type_) {
      case Type::kDouble:
        return Value::real(as_double());
      case Type::kInt:
        return Value::integer(as_int());
      case Type::kTime:
        return Value::time(as_int());
      default:
        return {};
    }
  }

  // Neither may be nothing. Numbers come before times.
  bool operator<(const Scalar& other) const {
    if (type_ == other.type_) [[likely]] {
      return is(Type::kDouble) ? as_double() < other.as_double() : as_int() < other.as_int();
    }
    return other.is(Type::kTime) || (!is(Type::kTime) && number() < other.number());
  }

  void save(ByteWriter& out) const {
    out.u8(static_cast<std::uint8_t>(type_));
    out.i64(as_int());
  }

  void restore(ByteReader& in) {
    type_ = static_cast<Type>(in.u8());
    bits_.set(in.i64());
    const bool timely = is(Type::kTime) && as_int() >= kFirstTime && as_int() <= kLastTime;
    if (!is_null() && !is(Type::kInt) && !is(Type::kDouble) && !timely) {
      in.fail();
    }
  }

 private:
  Scalar(Type type, std::int64_t bits) : type_(type) { bits_.set(bits); }

  Unaligned<std::int64_t> bits_;
  Type type_ = Type::kNull;
};

}  // namespace weir::window
