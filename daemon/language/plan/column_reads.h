// Which columns of its tables a configuration reads, and how, so that rows which would leave an
// alert blind are refused before they reach the engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/layout.h"
#include "base/registry.h"
#include "base/result.h"
#include "base/value.h"
#include "expr/syntax.h"
#include "plan/table.h"

namespace weir::plan {

// Follows rows and cells through the fields that hold them, by what those fields mean.
class ColumnReadFinder {
 public:
  explicit ColumnReadFinder(const Registry& registry) : registry_(registry) {}

  // Notes that a field with this fingerprint holds a row of that table.
  void note_row(Fingerprint meaning, std::size_t table) { rows_[meaning.bits()] = table; }
  // Notes that a field with this fingerprint holds what `value` gives in `layout`.
  void note_field(Fingerprint meaning, const expr::Node& value, const Layout& layout);
  void note_reads(const expr::Node& tree, const Layout& layout) { visit(tree, layout); }
  // Notes that a schedule takes entries from that table.
  void note_times(std::size_t table);

  ColumnReads take(std::size_t table) { return std::move(reads_[table]); }

 private:
  using Columns = std::vector<std::pair<std::size_t, std::string>>;

  // Returns the columns whose cells may be the node's very value.
  Columns visit(const expr::Node& node, const Layout& layout);
  ReadAs need_of(const expr::Node& node, std::size_t operand) const;

  const Registry& registry_;
  std::map<std::uint64_t, std::size_t> rows_;
  std::map<std::uint64_t, Columns> cells_;
  std::map<std::size_t, ColumnReads> reads_;
};

// Fails if `rows` lack a column that is read, or have a word in one that is read as a number, or a
// cell that a schedule cannot read. `earlier` are the rows that they would replace, or null.
Status check_columns(const Table& table, const TableRows& rows, const TableRows* earlier);

// The row's key, for a message: such as `berlin/f1`.
std::string label_of_row(const Table& table, Value row);

}  // namespace weir::plan
