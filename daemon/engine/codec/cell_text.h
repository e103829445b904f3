// What the text of one cell may stand for, apart from the file around it.
#pragma once

#include <string_view>

#include "base/value.h"
#include "plan/notation.h"

namespace weir::codec {

// The number that `text` spells under each decimal mark, or null. Thousands may be grouped by the
// other mark, a no-break space or an apostrophe. `1,234` has two readings, and `1,5` one.
struct NumberReadings {
  explicit NumberReadings(std::string_view text);

  Value under(plan::Decimal mark) const { return mark == plan::Decimal::kComma ? comma : point; }
  Value any() const { return point.is_null() ? comma : point; }
  bool differ() const { return !point.is_null() && !comma.is_null() && point != comma; }

  Value point;
  Value comma;
};

// Digits that a number would not keep: `007`, or the twenty of a SIM card.
bool is_identifier(std::string_view text, Value number);
// `NA`, `nan`, `#DIV/0!` and the like.
bool spells_no_value(std::string_view text);
// No number, but probably meant as one: `12 kg`, `(3.5)`, `$4`.
bool resembles_number(std::string_view text);
// Starts like 31/01/2026 or 1-31-2026, which only a DateOrder makes sure of.
bool resembles_unordered_date(std::string_view text);
// A number or a date, as opposed to what a header holds.
bool is_figure(std::string_view text);

}  // namespace weir::codec
