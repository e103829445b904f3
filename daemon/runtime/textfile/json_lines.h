// The values of a JSON Lines file. Also reads what `jq`, pandas and R make of one: objects spread
// over many lines, or all in one array.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "textfile/line_reader.h"

namespace weir::textfile {

class JsonLines {
 public:
  // `lines` must outlive this. With `keeps_lone_array`, a file of one line is always one value.
  explicit JsonLines(LineReader& lines, bool keeps_lone_array = false);

  // The next value's text, unchecked, until the next call; none at the end. An error loses only
  // that value.
  Result<std::optional<std::string_view>> next();
  // Where it began.
  std::uint64_t line() const { return first_line_; }

 private:
  Result<std::optional<std::string_view>> next_line();
  Result<std::optional<std::string_view>> next_object();

  LineReader& lines_;
  bool spread_ = false;
  std::uint64_t first_line_ = 0;
  std::string_view rest_;  // Of the line at hand.
  std::string object_;
};

}  // namespace weir::textfile
