#include "table/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "base/value_text.h"
#include "plan/column_reads.h"

namespace weir::table {
namespace {

constexpr std::size_t kMostChangesNamed = 10;
constexpr std::size_t kLongestCellShown = 40;

std::string shown_cell(Value cell) {
  return cell.is_null() ? "empty" : printable(to_json(cell), kLongestCellShown);
}

class ChangeList {
 public:
  explicit ChangeList(const plan::Table& table) : table_(table) {}

  void add_columns_of(const plan::TableRows& rows, const plan::TableRows& other,
                      std::string_view admission) {
    for (const std::string& column : rows.columns()) {
      if (std::ranges::count(other.columns(), column) == 0 && count()) {
        named_.push_back(fmt::format("the column `{}` is {}", printable(column), admission));
      }
    }
  }

  // Also adds the cells that differ, if `other` holds the earlier rows.
  void add_rows_of(const plan::TableRows& rows, const plan::TableRows& other,
                   bool other_is_earlier) {
    std::vector<Value> key(table_.key.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const Arena::Scope scope(arena_);
      const Value row = rows.row(index, arena_);
      std::ranges::transform(table_.key, key.begin(),
                             [&](const std::string& column) { return row.member(column); });
      const Value twin = other.find(key, arena_);
      if (!twin.is_null() && other_is_earlier) {
        add_cells(twin, row);
      } else if (twin.is_null() && count()) {
        named_.push_back(fmt::format("the row {} is {}", plan::label_of_row(table_, row),
                                     other_is_earlier ? "new" : "gone"));
      }
    }
  }

  std::string text() const {
    const std::size_t rest = count_ - named_.size();
    return fmt::format("{}{}", fmt::join(named_, "; "),
                       rest > 0 ? fmt::format("; and {} more", rest) : "");
  }

 private:
  // Says whether there is room to name the change.
  bool count() { return ++count_ <= kMostChangesNamed; }

  void add_cells(Value before, Value after) {
    for (const Member& cell : after.as_map()) {
      const Value was = before.member(cell.name);
      if (!was.is_absent() && was != cell.value && count()) {
        named_.push_back(fmt::format("`{}` of {} from {} to {}", printable(cell.name),
                                     plan::label_of_row(table_, after), shown_cell(was),
                                     shown_cell(cell.value)));
      }
    }
  }

  const plan::Table& table_;
  Arena arena_;
  std::vector<std::string> named_;
  std::size_t count_ = 0;
};

}  // namespace

std::string describe_changes(const plan::Table& table, const plan::TableRows& before,
                             const plan::TableRows& after) {
  if (before.bytes() == after.bytes()) {
    return "";
  }
  ChangeList changes(table);
  changes.add_columns_of(after, before, "new");
  changes.add_columns_of(before, after, "gone");
  changes.add_rows_of(after, before, true);
  changes.add_rows_of(before, after, false);
  return changes.text();
}

}  // namespace weir::table
