// CSV as RFC 4180 has it, with any separator, fed a line at a time.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace weir::codec {

using Cells = std::span<const std::string_view>;

// White space around a cell is dropped, unless it is inside the quotes.
class CsvParser {
 public:
  // A row that spans lines may hold at most `max_row_bytes`.
  CsvParser(char separator, std::size_t max_row_bytes)
      : separator_(separator), max_row_bytes_(max_row_bytes) {}

  // Takes a line without its `\n`. After an error, the next line starts a new row.
  Status feed(std::string_view line);

  char separator() const { return separator_; }
  // Whether the last line ended inside quotes, so that its row goes on.
  bool in_quotes() const { return in_quotes_; }
  // The row that the last line completed. Lasts as long as that line, and until the next.
  Cells cells() const { return cells_; }
  bool was_quoted(std::size_t cell) const { return cell < ends_.size() && ends_[cell].quoted; }

 private:
  struct End {
    std::size_t offset;
    bool quoted;
  };

  Status feed_with_quotes(std::string_view line);
  // Each takes what it reads from the front of `rest`.
  void read_quoted(std::string_view& rest);
  std::string_view read_plain(std::string_view& rest) const;

  char separator_;
  std::size_t max_row_bytes_;
  bool in_quotes_ = false;
  std::string text_;       // The cells of a row with quotes, one after another,
  std::vector<End> ends_;  // and where each ends.
  std::vector<std::string_view> cells_;
};

}  // namespace weir::codec
