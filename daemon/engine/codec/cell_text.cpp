#include "codec/cell_text.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/json_text.h"
#include "base/scanner.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"

namespace weir::codec {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

bool take_prefix(std::string_view& rest, std::string_view prefix) {
  const bool found = rest.starts_with(prefix);
  rest.remove_prefix(found ? prefix.size() : 0);
  return found;
}

std::string_view take_digits(std::string_view& rest) {
  const std::string_view digits = Scanner(rest).digits();
  rest.remove_prefix(digits.size());
  return digits;
}

// A plain space groups only where a fraction follows; `123 456` may be a telephone number.
bool take_group_mark(std::string_view& rest, char decimal_mark) {
  return take_prefix(rest, decimal_mark == '.' ? "," : ".") || take_prefix(rest, "\u00A0") ||
         take_prefix(rest, "\u202F") || take_prefix(rest, "'") || take_prefix(rest, "\u2019") ||
         (rest.find(decimal_mark) != std::string_view::npos && take_prefix(rest, " "));
}

Value number_under(std::string_view text, char decimal_mark) {
  std::string plain;
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    plain += '-';
  } else {
    take_prefix(text, "+");
  }
  const std::string_view first = take_digits(text);
  plain += first;
  const bool may_group = !first.empty() && first.size() <= 3 && first.front() != '0';
  while (may_group && take_group_mark(text, decimal_mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) {
      return {};
    }
    plain += group;
  }
  if (text.starts_with(decimal_mark)) {
    plain += '.';
    text.remove_prefix(1);
    plain += take_digits(text);
  }
  const bool rest_is_exponent = text.empty() || text.front() == 'e' || text.front() == 'E';
  return rest_is_exponent ? parse_number(plain.append(text)) : Value();
}

}  // namespace

NumberReadings::NumberReadings(std::string_view text)
    : point(number_under(text, '.')), comma(number_under(text, ',')) {}

bool is_identifier(std::string_view text, Value number) {
  return ((text.size() > 1 && text.front() == '0') || !number.is(Type::kInt)) &&
         Scanner(text).digits().size() == text.size();
}

bool spells_no_value(std::string_view text) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"NA", "N/A", "n/a", "<NA>", "NaT", "NULL", "null", "\\N", "#N/A", "#NV"});
  const bool is_formula_error = text.starts_with('#') && (text.ends_with('!') || text == "#NAME?");
  return is_formula_error || spells_non_finite(text) ||
         std::ranges::find(kMarks, text) != kMarks.end();
}

bool resembles_number(std::string_view text) {
  constexpr std::string_view kFullWidthStart = "\xEF\xBC";
  constexpr std::size_t kLongestUnit = 6;
  for (const std::string_view prefix : {"(", "-", "$", "€", "£", "¥", "<", ">", "~", " "}) {
    take_prefix(text, prefix);
  }
  if (text.starts_with(kFullWidthStart) && text.size() > 2) {
    const auto last = static_cast<std::uint8_t>(text[2]);
    return last == 0x8D || (last >= 0x90 && last <= 0x99);
  }
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,"), text.size());
  const std::string_view unit = text.substr(end);
  return !NumberReadings(text.substr(0, end)).any().is_null() && unit.size() <= kLongestUnit &&
         unit.find_first_of(kDecimalDigits) == std::string_view::npos;
}

bool resembles_unordered_date(std::string_view text) {
  Scanner in(text);
  return in.number(1, 2) && in.skip("/-") && in.number(1, 2) && in.skip("/-") && in.number(2, 4);
}

bool is_figure(std::string_view text) {
  return !NumberReadings(text).any().is_null() || resembles_unordered_date(text) ||
         read_time(Value::text(text));
}

}  // namespace weir::codec
