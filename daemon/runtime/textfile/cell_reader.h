// Gives a sheet's cells their values. A cell that can be read in two ways (`1,234`, `01/02/2026`)
// is settled by the others of its column, else by the rest of the file. Where they do not tell, the
// likelier reading is taken with a warning, or there is an error that names the setting to give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/result.h"
#include "base/value.h"
#include "codec/cell_text.h"
#include "codec/csv.h"
#include "plan/notation.h"

namespace weir::textfile {

enum class Use : std::uint8_t {
  kUnread,  // Like kValue, but a doubt leaves the text as it is, and says nothing.
  kValue,
  kTime,  // A doubt about a date is an error.
  kKey,   // A number only if that prints as the same text, so that no two keys merge.
  kText,
};

struct SheetSettings {
  plan::Notation notation;
  // How messages tell the user to give each part of the notation.
  std::string_view decimal_setting = "`decimal`";
  std::string_view date_order_setting = "`date_order`";
  std::function<void(std::string_view)> warn;
  bool may_hold_durations = false;  // A cell such as `15m` is then no miswritten number.
};

class CellReader {
 public:
  // Shows the row at hand and those after it, until the visitor says false.
  using Survey = std::function<void(const std::function<bool(codec::Cells)>&)>;

  CellReader(SheetSettings settings, char separator, Survey survey);

  void add_column(std::string name) { columns_.push_back({.name = std::move(name)}); }
  Use use(std::size_t column) const { return columns_[column].use; }
  void set_use(std::size_t column, Use use) { columns_[column].use = use; }

  // Borrows from `text` and `arena`. After an error the file is best given up.
  Result<Value> read(std::size_t index, std::string_view text, bool quoted, Arena& arena);

 private:
  // Which of two ways of writing have been seen for sure.
  template <typename Way>
  struct Clues {
    void note(Way way) { seen |= 1U << static_cast<unsigned>(way); }
    bool has(Way way) const { return (seen & (1U << static_cast<unsigned>(way))) != 0; }
    bool any() const { return seen != 0; }
    // kAuto, unless exactly one has been.
    Way sole() const { return has(Way{1}) == has(Way{2}) ? Way::kAuto : Way(has(Way{1}) ? 1 : 2); }

    unsigned seen = 0;
  };

  struct Column {
    std::string name;
    Use use = Use::kUnread;
    Clues<plan::Decimal> marks;
    Clues<DateOrder> orders;
    plan::Decimal mark = plan::Decimal::kAuto;  // By which a doubtful cell has been read.
    DateOrder order = DateOrder::kAuto;         // Likewise.
    bool year_sought = false;
    bool has_numbers = false;
    bool warned = false;
  };

  Result<Value> read_number(Column& column, std::string_view text,
                            const codec::NumberReadings& readings);
  Result<Value> read_date(Column& column, std::string_view text, Arena& arena);
  // Sets the column's order if its dates start with the year. Fails if that is in doubt.
  Status seek_year(Column& column, std::string_view text);
  Value read_words(Column& column, std::string_view text, bool quoted);
  plan::Decimal settle_mark(Column& column, std::string_view text);
  DateOrder settle_order(Column& column);
  void note_mark(Column& column, std::string_view text, const codec::NumberReadings& readings);
  void note_order(Column& column, std::string_view text);
  void survey_until(const std::function<bool()>& settled);
  void warn_once(Column& column, std::string_view text, std::string_view problem) const;

  SheetSettings settings_;
  char separator_;
  Survey survey_;
  std::vector<Column> columns_;
  Clues<plan::Decimal> marks_;  // In any column.
  Clues<DateOrder> orders_;
  bool surveyed_all_ = false;
  std::string date_;
};

}  // namespace weir::textfile
