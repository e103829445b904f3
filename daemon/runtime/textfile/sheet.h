// A table as people save it, read a row at a time: any separator, a title above the
// header, and the numbers and dates of any country. Whatever is left out, other than blank rows and
// comments, is named in a warning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/result.h"
#include "codec/csv.h"
#include "textfile/cell_reader.h"
#include "textfile/line_reader.h"

namespace weir::textfile {

struct Flaw {
  std::string cause;
  bool fatal = false;  // Else only that row is lost.
};

class Sheet {
 public:
  // `lines` must outlive the sheet. A failure of theirs ends it early, so look at their status.
  Sheet(LineReader& lines, SheetSettings settings);
  Sheet(const Sheet&) = delete;
  Sheet& operator=(const Sheet&) = delete;
  ~Sheet() = default;

  // `wanted` are the names that the caller will look for; see textfile/header.h. Their columns
  // start as Use::kValue, and the others as Use::kUnread. If no column is named `time_name`, one
  // that has no name and holds dates is given it.
  Status read_header(std::span<const std::string> wanted, std::string_view time_name = {});
  // Distinct, but for empty ones. None if the file is empty.
  std::span<const std::string> names() const { return names_; }
  void set_use(std::size_t column, Use use) { cell_reader_->set_use(column, use); }

  // A value for each name, or none at the end. They last until the next call.
  Result<std::span<const Value>, Flaw> next();
  // The same row, as it was written.
  codec::Cells cells() const { return cells_; }
  // Where the last row or flaw began.
  std::uint64_t line() const { return rows_.first_line; }

 private:
  // Joins lines into rows, and passes over the blank ones.
  struct Rows {
    // False at the end.
    Result<bool> next(LineReader& lines);

    codec::CsvParser parser{',', 0};
    std::uint64_t first_line = 0;
  };

  Result<bool> next_row();
  void skip_title(std::uint64_t header_line);
  void name_blank_columns(std::span<const std::string> wanted, std::string_view time_name);
  // Shows the rows of words under the one at hand, and then gives the first row of data, if any.
  std::vector<std::string> first_data_below(
      const std::function<void(codec::Cells)>& visit_words = {}) const;
  void survey(const std::function<bool(codec::Cells)>& visit) const;
  // Why the row at hand is no data; empty if that needs no telling.
  std::optional<std::string_view> reason_to_skip();
  bool is_units_row() const;
  bool is_totals_row();

  LineReader& lines_;
  SheetSettings settings_;
  Rows rows_;
  std::optional<CellReader> cell_reader_;
  std::vector<std::string> header_;  // As it was written.
  std::vector<std::string> names_;
  bool header_quoted_ = false;
  std::size_t row_names_ = 0;  // 1 if each row starts with a cell that the header has no place for.
  std::uint64_t rows_given_ = 0;
  bool saw_totals_word_ = false;
  codec::Cells cells_;
  std::vector<Value> values_;
  Arena arena_;
  std::optional<Arena::Scope> row_scope_;
};

}  // namespace weir::textfile
