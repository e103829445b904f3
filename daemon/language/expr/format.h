// How a value is written: what follows the colon in `{temp:.1f}`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"

namespace weir::expr {

// Borrows from the text that it was parsed from.
class Format {
 public:
  // `json`, a time pattern such as `%H:%M`, or
  // `[[fill]align][sign][0][width][,][.precision][type]`.
  static Result<Format> parse(std::string_view text);

  // Appends `null` for a value that the format cannot take.
  void append(std::string& out, Value value) const;

 private:
  enum class Kind : std::uint8_t { kPlain, kJson, kTime, kNumber };

  bool read_layout(std::string_view text);
  void append_number(std::string& out, Value number) const;
  void append_digits(std::string& out, Value number) const;
  void pad(std::string& out, std::size_t start, char align) const;

  Kind kind_ = Kind::kPlain;
  std::string_view time_pattern_;
  std::string_view fill_ = " ";
  char align_ = 0;
  char sign_ = 0;
  char type_ = 0;
  bool zeros_ = false;
  bool thousands_ = false;
  int width_ = 0;
  std::optional<int> precision_;
};

}  // namespace weir::expr
