// How numbers and dates are written, for files that do not tell.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/time_text.h"

namespace weir::plan {

enum class Decimal : std::uint8_t { kAuto, kPoint, kComma };

// As users write them, in the order of the enumerators.
inline constexpr std::string_view kDecimalWords = "auto point comma";
inline constexpr std::string_view kDateOrderWords = "auto day_first month_first year_first";

struct Notation {
  Decimal decimal = Decimal::kAuto;
  DateOrder date_order = DateOrder::kAuto;
};

}  // namespace weir::plan
