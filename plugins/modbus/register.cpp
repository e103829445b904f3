#include "modbus/register.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

template <typename T, typename... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, failure] =
      std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                    : std::nullopt;
}

template <typename... Arguments>
std::string number_text(Arguments... arguments) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

bool is_hexadecimal(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X");
}

std::uint64_t all_bits(const Type& type) { return ~std::uint64_t{0} >> (64 - (16 * type.words)); }

// Between the wire's order and the most significant first. It is its own inverse.
Words reordered(const Order& order, std::span<const std::uint16_t> words) {
  Words result(words.begin(), words.end());
  if (order.low_word_first) {
    std::ranges::reverse(result);
  }
  for (std::uint16_t& word : result) {
    word = order.low_byte_first ? std::rotl(word, 8) : word;
  }
  return result;
}

// The shortest text that means these bits, so a float32 of 21.3 does not become 21.299999237.
std::string unscaled_text(const Type& type, std::uint64_t bits) {
  if (type.kind == Type::Kind::kUnsigned) {
    return number_text(bits);
  }
  if (type.kind == Type::Kind::kSigned) {
    const bool is_negative = bits > all_bits(type) / 2;
    return number_text(static_cast<std::int64_t>(is_negative ? bits | ~all_bits(type) : bits));
  }
  return type.words == 2 ? number_text(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                         : number_text(std::bit_cast<double>(bits));
}

// Only the digits that the arithmetic leaves exact are written, so 3 times 0.1 is 0.3.
std::string scaled_text(const Register& reg, double unscaled) {
  const double value = (unscaled * reg.scale) + reg.offset;
  if (!std::isfinite(value)) {
    return "null";
  }
  double digits = std::numeric_limits<double>::digits10;
  if (value != 0 && std::abs(value) < std::abs(reg.offset)) {
    digits -= std::ceil(std::log10(std::abs(reg.offset / value)));
  }
  return value == 0 || digits < 1
             ? "0"
             : number_text(value, std::chars_format::general, static_cast<int>(digits));
}

std::optional<std::uint64_t> float_bits(const Type& type, std::string_view text) {
  if (!read_finite(text)) {
    return std::nullopt;
  }
  if (type.words == 4) {
    return std::bit_cast<std::uint64_t>(*read_finite(text));
  }
  if (const std::optional<float> single = parse_whole<float>(text)) {
    return std::bit_cast<std::uint32_t>(*single);
  }
  return std::nullopt;
}

// What the device must hold for `text` to be read back, as decimal text. Empty if there is none.
std::string unscale(const Register& reg, std::string_view text) {
  const std::optional<double> value = read_finite(text);
  const bool is_float = reg.type.kind == Type::Kind::kFloat;
  if (!value) {
    return "";
  }
  // A double would round a 64-bit integer.
  if (reg.scale == 1 && reg.offset == 0 && bits_of(reg.type, text)) {
    return std::string(text);
  }
  const double unscaled = (*value - reg.offset) / reg.scale;
  if (is_float) {
    return number_text(unscaled);
  }
  constexpr double kBeyondAll = 1e20;
  return std::abs(unscaled) < kBeyondAll
             ? number_text(std::round(unscaled), std::chars_format::fixed)
             : "";
}

}  // namespace

std::string describe(const Range& range) {
  return std::string(kTableNames.at(static_cast<std::size_t>(range.table))) + " " +
         std::to_string(range.address);
}

std::optional<std::uint64_t> read_unsigned(std::string_view text) {
  return is_hexadecimal(text) ? parse_whole<std::uint64_t>(text.substr(2), 16)
                              : parse_whole<std::uint64_t>(text);
}

std::optional<double> read_finite(std::string_view text) {
  const std::optional<double> value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::uint64_t> bits_of(const Type& type, std::string_view text) {
  const bool is_signed = type.kind == Type::Kind::kSigned && !is_hexadecimal(text);
  if (type.kind == Type::Kind::kFloat && !is_hexadecimal(text)) {
    return float_bits(type, text);
  }
  const bool is_negative = text.starts_with('-');
  const std::optional<std::uint64_t> size = read_unsigned(text.substr(is_negative ? 1 : 0));
  const std::uint64_t most = is_signed ? all_bits(type) / 2 : all_bits(type);
  const std::uint64_t most_below_zero = is_signed ? most + 1 : 0;
  if (!size || *size > (is_negative ? most_below_zero : most)) {
    return std::nullopt;
  }
  return (is_negative ? 0 - *size : *size) & all_bits(type);
}

std::string decode(const Register& reg, std::span<const std::uint16_t> words) {
  std::uint64_t bits = 0;
  for (const std::uint16_t word : reordered(reg.order, words)) {
    bits = (bits << 16U) | word;
  }
  if (std::ranges::count(reg.invalid, bits) > 0) {
    return "null";
  }
  if (reg.bit || holds_bits(reg.table)) {
    return ((bits >> reg.bit.value_or(0)) & 1U) != 0 ? "true" : "false";
  }
  std::string text = unscaled_text(reg.type, bits);
  if (text.find('n') != std::string::npos) {  // `nan` or `inf`.
    return "null";
  }
  if (reg.scale == 1 && reg.offset == 0) {
    return text;
  }
  return scaled_text(reg, read_finite(text).value_or(0));
}

std::optional<Words> encode(const Register& reg, std::string_view text) {
  std::string number = lower_case(trimmed(text));
  if (number == "true" || number == "on") {
    number = "1";
  } else if (number == "false" || number == "off") {
    number = "0";
  }
  if (holds_bits(reg.table)) {
    const std::optional<double> value = read_finite(number);
    return value == 0.0 || value == 1.0 ? std::optional(Words{static_cast<std::uint16_t>(*value)})
                                        : std::nullopt;
  }
  const std::optional<std::uint64_t> bits = bits_of(reg.type, unscale(reg, number));
  if (!bits) {
    return std::nullopt;
  }
  Words words;
  for (unsigned left = reg.type.words; left-- > 0;) {
    words.push_back(static_cast<std::uint16_t>(*bits >> (16 * left)));
  }
  return reordered(reg.order, words);
}

}  // namespace weir::shipped::modbus
