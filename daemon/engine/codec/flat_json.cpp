#include "codec/flat_json.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace weir::codec {
namespace {

// Beyond this, the general parser's vector instructions make up for its fixed costs.
constexpr std::size_t kLongestFlatObject = 256;
// So many always fit into a signed integer of 64 bits.
constexpr std::ptrdiff_t kMostDigits = 18;
// Up to here an integer is exact as a double, so one division by a power of ten rounds correctly.
constexpr std::uint64_t kLargestExact = std::uint64_t{1} << 53U;

constexpr auto kPowersOfTen = [] {
  std::array<double, kMostDigits> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] * 10;
  }
  return powers;
}();

constexpr auto kIsPlainText = [] {
  std::array<bool, 256> plain{};
  for (std::size_t c = ' '; c <= '~'; ++c) {
    plain[c] = c != '"' && c != '\\' && c != '}';
  }
  return plain;
}();

// The text ends with `}`, and nothing here moves past one, so no loop needs to look for the end.
class FlatScanner {
 public:
  explicit FlatScanner(const char* start) : at_(start) {}

  const char* position() const { return at_; }

  // Takes that character, after any spaces.
  bool take(char wanted) {
    if (*at_ != wanted) [[unlikely]] {
      skip_spaces();
      if (*at_ != wanted) {
        return false;
      }
    }
    ++at_;
    return true;
  }

  // Follows the opening quote.
  bool take_text(std::string_view& text) {
    const char* start = at_;
    while (kIsPlainText[static_cast<unsigned char>(*at_)]) {
      ++at_;
    }
    text = {start, at_};
    return take_at_once('"');
  }

  // `value` is null if it is not wanted.
  bool take_scalar(Value* value) {
    skip_spaces();
    if (*at_ <= '9' && *at_ != '"') {
      return take_number(value);
    }
    Value scalar;
    if (std::string_view text; take_at_once('"')) {
      if (!take_text(text)) {
        return false;
      }
      scalar = Value::text(text);
    } else if (*at_ == 'n' ? !take_word("null") : !take_truth(scalar)) {
      return false;
    }
    if (value != nullptr) {
      *value = scalar;
    }
    return true;
  }

 private:
  void skip_spaces() {
    while (*at_ == ' ') {
      ++at_;
    }
  }

  bool take_at_once(char wanted) {
    if (*at_ != wanted) {
      return false;
    }
    ++at_;
    return true;
  }

  bool take_word(std::string_view word) {
    return std::ranges::all_of(word, [&](char c) { return take_at_once(c); });
  }

  bool take_truth(Value& truth) {
    truth = Value::boolean(*at_ == 't');
    return take_word(truth.as_bool() ? "true" : "false");
  }

  // Appends them to `number`, and says how many there were.
  std::ptrdiff_t take_digits(std::uint64_t& number) {
    const char* start = at_;
    for (; next_digit() < 10; ++at_) {
      number = (number * 10) + next_digit();
    }
    return at_ - start;
  }

  std::uint64_t next_digit() const {
    return std::uint64_t{static_cast<unsigned char>(*at_)} - std::uint64_t{'0'};
  }

  // It stops before an exponent, which the caller then finds in the place of a comma.
  bool take_number(Value* value) {
    const bool negative = take_at_once('-');
    std::uint64_t digits = 0;
    const std::ptrdiff_t whole = take_at_once('0') ? 1 : take_digits(digits);
    const bool has_point = take_at_once('.');
    const std::ptrdiff_t decimals = has_point ? take_digits(digits) : 0;
    if (whole == 0 || (has_point && decimals == 0) || whole + decimals > kMostDigits) {
      return false;
    }
    if (value == nullptr) {
      return true;
    }
    const auto integer = static_cast<std::int64_t>(digits);
    if (!has_point) {
      *value = Value::integer(negative ? -integer : integer);
      return true;
    }
    const double real = static_cast<double>(integer) / kPowersOfTen[decimals];
    *value = Value::real(negative ? -real : real);
    return digits <= kLargestExact;
  }

  const char* at_;
};

Value* slot_named(std::string_view name, std::span<const Pick> picks, std::span<Value> slots) {
  for (const Pick& pick : picks) {
    // Names are short and mostly differ at once, so a loop beats a call to memcmp.
    if (pick.name.size() == name.size() &&
        std::ranges::mismatch(name, std::string_view(pick.name)).in1 == name.end()) {
      return &slots[pick.slot];
    }
  }
  return nullptr;
}

}  // namespace

bool pick_flat(std::string_view object, std::span<const Pick> picks, std::span<Value> slots) {
  if (object.size() > kLongestFlatObject || !object.ends_with('}')) {
    return false;
  }
  FlatScanner scanner(object.data() + 1);
  std::string_view name;
  while (scanner.take('"') && scanner.take_text(name) && scanner.take(':') &&
         scanner.take_scalar(slot_named(name, picks, slots))) {
    if (!scanner.take(',')) {
      return scanner.position() == &object.back();
    }
  }
  return false;
}

}  // namespace weir::codec
