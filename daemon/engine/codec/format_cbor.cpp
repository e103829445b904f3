// CBOR, RFC 8949.
#include <bit>
#include <cmath>
#include <string>

#include "base/time_text.h"
#include "base/value_text.h"
#include "codec/binary.h"
#include "codec/growing.h"

namespace weir::codec {
namespace {

Value half_float_value(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10U) & 31U);
  const auto mantissa = static_cast<double>(bits & 1023U);
  const double size =
      exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(mantissa + 1024, exponent - 25);
  return exponent == 31 ? Value() : Value::real((bits & 0x8000U) != 0 ? -size : size);
}

// -1 - `number`.
Value complement_of(Value number) {
  if (number.is(Type::kInt)) {
    return Value::integer(-1 - number.as_int());
  }
  return number.is_null() ? number : Value::real(-1 - number.as_double());
}

Value bignum_value(std::string_view bytes) {
  std::uint64_t exact = 0;
  double rounded = 0;
  for (const char c : bytes) {
    exact = (exact << 8U) | static_cast<std::uint8_t>(c);
    rounded = (rounded * 256) + static_cast<std::uint8_t>(c);
  }
  return rounded < 0x1p64 ? unsigned_value(exact) : Value::real(rounded);
}

// [exponent, mantissa]
Value fraction_value(Value pair, bool is_decimal) {
  if (!pair.is(Type::kList) || pair.as_list().size() != 2 || !pair.as_list()[0].is(Type::kInt) ||
      !pair.as_list()[1].is_number()) {
    return {};
  }
  const Value exponent = pair.as_list()[0];
  const Value mantissa = pair.as_list()[1];
  if (is_decimal && mantissa.is(Type::kInt)) {
    return parse_number(to_text(mantissa) + "e" + to_text(exponent));
  }
  return Value::real(mantissa.number() * std::pow(is_decimal ? 10 : 2, exponent.number()));
}

class CborParser {
 public:
  CborParser(std::string_view payload, Reading& reading)
      : in_(payload, "CBOR", reading), arena_(reading.arena) {}

  Read document() { return in_.finish(item(0)); }

 private:
  enum class Major : std::uint8_t {
    kUnsigned,
    kNegative,
    kBytes,
    kText,
    kArray,
    kMap,
    kTag,
    kSimple
  };

  struct Head {
    Major major;
    unsigned info;
    std::uint64_t argument;

    bool is_indefinite() const { return info == 31; }
  };

  Head head() {
    const auto first = static_cast<unsigned>(in_.number(1));
    Head head{static_cast<Major>(first >> 5U), first & 31U, first & 31U};
    const bool may_be_indefinite = head.major >= Major::kBytes && head.major <= Major::kMap;
    if (head.info >= 24 && head.info <= 27) {
      head.argument = in_.number(std::size_t{1} << (head.info - 24));
    } else if (head.info > 27 && !(head.is_indefinite() && may_be_indefinite)) {
      in_.fail("a byte starts no value");
    }
    return head;
  }

  // Whether a string, array or map has more than the `taken` parts.
  bool goes_on(const Head& head, std::size_t taken) {
    constexpr std::uint8_t kBreak = 0xFF;
    return in_.ok() && (head.is_indefinite() ? !in_.skip(kBreak) : taken < head.argument);
  }

  Value item(std::size_t depth) {
    const Head first = head();
    switch (first.major) {
      case Major::kUnsigned:
        return unsigned_value(first.argument);
      case Major::kNegative:
        return complement_of(unsigned_value(first.argument));
      case Major::kBytes:
        return base64_value(string(first), arena_);
      case Major::kText:
        return in_.text(string(first));
      case Major::kArray:
        return in_.may_nest(depth) ? array(first, depth + 1) : Value();
      case Major::kMap:
        return in_.may_nest(depth) ? map(first, depth + 1) : Value();
      case Major::kTag:
        return in_.may_nest(depth) ? tagged(first.argument, depth + 1) : Value();
      case Major::kSimple:
        return simple(first);
    }
    return {};
  }

  std::string_view string(const Head& first) {
    if (!first.is_indefinite()) {
      return in_.bytes(first.argument);
    }
    std::string joined;
    while (goes_on(first, 0)) {
      const Head chunk = head();
      if (chunk.major != first.major || chunk.is_indefinite()) {
        in_.fail("a string has a chunk of another kind");
      }
      joined += in_.bytes(chunk.argument);
    }
    return arena_.copy(joined);
  }

  Value array(const Head& first, std::size_t depth) {
    Growing<Value> items(arena_);
    while (goes_on(first, items.items().size())) {
      items.add(item(depth));
    }
    return Value::list(items.items());
  }

  Value map(const Head& first, std::size_t depth) {
    Growing<Member> members(arena_);
    while (goes_on(first, members.items().size())) {
      const std::string_view name = in_.name(item(depth), arena_);
      members.add({name, item(depth)});
    }
    return map_from(members.items(), arena_);
  }

  Value tagged(std::uint64_t tag, std::size_t depth) {
    enum : std::uint8_t { kTimeText, kEpochTime, kBignum, kNegativeBignum, kDecimal, kBigfloat };
    if (tag == kBignum || tag == kNegativeBignum) {
      const Head content = head();
      if (content.major != Major::kBytes) {
        in_.fail("a big number is no byte string");
      }
      const Value number = bignum_value(string(content));
      return tag == kBignum ? number : complement_of(number);
    }
    const Value content = item(depth);
    if (tag == kTimeText || tag == kEpochTime) {
      const std::optional<TimeReading> reading = read_time(content, {TimeUnit::kSeconds});
      return reading ? Value::time(reading->time) : Value();
    }
    return tag == kDecimal || tag == kBigfloat ? fraction_value(content, tag == kDecimal) : content;
  }

  Value simple(const Head& first) {
    enum : std::uint8_t {
      kFalse = 20,
      kTrue = 21,
      kInNextByte = 24,
      kHalf = 25,
      kSingle = 26,
      kDouble = 27
    };
    switch (first.info) {
      case kFalse:
      case kTrue:
        return Value::boolean(first.info == kTrue);
      case kHalf:
        return half_float_value(first.argument);
      case kSingle:
        return float_value(std::bit_cast<float>(static_cast<std::uint32_t>(first.argument)));
      case kDouble:
        return Value::real(std::bit_cast<double>(first.argument));
      default:
        if (first.info == kInNextByte && first.argument < 32) {
          in_.fail("a simple value is written too long");
        }
        return {};
    }
  }

  BinaryInput in_;
  Arena& arena_;
};

}  // namespace

Read read_cbor(std::string_view payload, Reading& reading) {
  return CborParser(payload, reading).document();
}

}  // namespace weir::codec
