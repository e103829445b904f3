// The bits of 64-bit integers, and numbers packed in lists of bytes. Bit 0 is the lowest.
#include <array>
#include <bit>
#include <functional>
#include <optional>

#include "expr/builtin.h"

namespace weir::expr {
namespace {

using Bits = std::uint64_t;
constexpr std::int64_t kWordBits = 64;

Bits bits_of(const Call& call, std::size_t index) { return static_cast<Bits>(call.integer(index)); }

Value from_bits(Bits bits) { return Value::integer(static_cast<std::int64_t>(bits)); }

// The lowest `width` bits, 1 to 64 of them, as two's complement.
Value sign_extended(Bits bits, std::int64_t width) {
  return Value::integer(static_cast<std::int64_t>(bits << (kWordBits - width)) >>
                        (kWordBits - width));
}

template <typename Combine>
Value combined(const Call& call) {
  Bits result = bits_of(call, 0);
  for (std::size_t i = 1; i < call.size(); ++i) {
    result = Combine()(result, bits_of(call, i));
  }
  return from_bits(result);
}

bool names_a_bit(std::int64_t place) { return place >= 0 && place < kWordBits; }

Value shifted_left(const Call& call) {
  return names_a_bit(call.integer(1)) ? from_bits(bits_of(call, 0) << call.integer(1)) : Value();
}

Value shifted_right(const Call& call) {
  return names_a_bit(call.integer(1)) ? Value::integer(call.integer(0) >> call.integer(1))
                                      : Value();
}

Value bit_is_set(const Call& call) {
  const Value shifted = shifted_right(call);
  return shifted.is_null() ? shifted : Value::boolean((shifted.as_int() & 1) != 0);
}

Value bit_field(const Call& call) {
  const std::int64_t lowest = call.integer(1);
  const std::int64_t width = call.integer(2);
  if (!names_a_bit(lowest) || width < 1 || width > kWordBits - lowest) {
    return {};
  }
  return from_bits((bits_of(call, 0) >> lowest) & (~Bits{0} >> (kWordBits - width)));
}

Value as_signed(const Call& call) {
  const std::int64_t width = call.integer(1);
  return width >= 1 && width <= kWordBits ? sign_extended(bits_of(call, 0), width) : Value();
}

Value single_precision(Bits bits) {
  return Value::real(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
}

// Of the arguments (bytes, offset, count).
std::optional<Bits> unpack(const Call& call, std::endian byte_order) {
  const std::int64_t offset = call.integer(1);
  const std::int64_t count = call.integer(2);
  if (count < 1 || count > 8 || offset < 0 || offset > std::ssize(call.list(0)) - count) {
    return std::nullopt;
  }
  Bits bits = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t at = offset + (byte_order == std::endian::big ? i : count - 1 - i);
    const Value byte = to_integer(call.list(0)[static_cast<std::size_t>(at)]);
    if (byte.is_null() || byte.as_int() < 0 || byte.as_int() > 0xff) {
      return std::nullopt;
    }
    bits = (bits << 8) | static_cast<Bits>(byte.as_int());
  }
  return bits;
}

template <std::endian ByteOrder>
Value unpack_unsigned(const Call& call) {
  const std::optional<Bits> bits = unpack(call, ByteOrder);
  if (!bits) {
    return {};
  }
  return (*bits >> 63) == 0 ? from_bits(*bits) : Value::real(static_cast<double>(*bits));
}

template <std::endian ByteOrder>
Value unpack_signed(const Call& call) {
  const std::optional<Bits> bits = unpack(call, ByteOrder);
  return bits ? sign_extended(*bits, call.integer(2) * 8) : Value();
}

template <std::endian ByteOrder>
Value unpack_float(const Call& call) {
  const std::optional<Bits> bits = unpack(call, ByteOrder);
  if (bits && call.integer(2) == 4) {
    return single_precision(*bits);
  }
  return bits && call.integer(2) == 8 ? Value::real(std::bit_cast<double>(*bits)) : Value();
}

constexpr auto kBitFunctions = std::to_array<Builtin>({
    {"bit_and", "ii*", combined<std::bit_and<>>},
    {"bit_or", "ii*", combined<std::bit_or<>>},
    {"bit_xor", "ii*", combined<std::bit_xor<>>},
    {"bit_not", "i", [](const Call& c) { return from_bits(~bits_of(c, 0)); }},
    {"bit_count", "i", [](const Call& c) { return Value::integer(std::popcount(bits_of(c, 0))); }},
    {"bit_test", "ii", bit_is_set},
    {"bits", "iii", bit_field},
    {"shift_left", "ii", shifted_left},
    {"shift_right", "ii", shifted_right},
    {"signed", "ii", as_signed},
    {"float_from_bits", "i", [](const Call& c) { return single_precision(bits_of(c, 0)); }},
    {"uint_be", "lii", unpack_unsigned<std::endian::big>},
    {"uint_le", "lii", unpack_unsigned<std::endian::little>},
    {"int_be", "lii", unpack_signed<std::endian::big>},
    {"int_le", "lii", unpack_signed<std::endian::little>},
    {"float_be", "lii", unpack_float<std::endian::big>},
    {"float_le", "lii", unpack_float<std::endian::little>},
});

}  // namespace

std::span<const Builtin> bit_functions() { return kBitFunctions; }

}  // namespace weir::expr
