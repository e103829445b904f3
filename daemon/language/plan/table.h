// Tables, and the step `lookup`.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/kept.h"
#include "base/time.h"
#include "plan/notation.h"
#include "plan/steps.h"

namespace weir::plan {

class TableRows;

// What expressions need of a column's cells, the least first. Any cell may be empty.
enum class ReadAs : std::uint8_t {
  kAnything,
  kNumberOrText,  // Ordered or added, as are dates. A column that has numbers must keep to them.
  kNumber,
  kTimes,  // The entries of a schedule.
};

using ColumnReads = std::map<std::string, ReadAs>;

// An entry of a table's `columns`. Its values are of its type; see plan/columns.h.
struct Column {
  enum class Kind : std::uint8_t { kNumber, kDuration, kText, kBool };

  std::string name;
  Kind kind = Kind::kNumber;
  KeptValue min;  // Null for none,
  KeptValue max;  // and likewise.
  std::vector<KeptValue> choices;
  std::optional<KeptValue> fallback;  // The `default`. Without one, no cell may be empty.
  std::string unit;
  std::string label;
  bool editable = false;
};

struct CellName {
  std::vector<std::string> key;  // The row's, as text.
  std::string column;

  auto operator<=>(const CellName&) const = default;
};

// A cell that an operator has set; see plan/overrides.h.
struct Override {
  KeptValue value;
  KeptValue hides;
  std::string who;
  std::string why;
  Time at = 0;
};

using Overrides = std::map<CellName, Override>;

// Where a table's rows come from. Those of a file or a database reach the engine as an input.
struct Table {
  enum class Kind : std::uint8_t { kRows, kFile, kSqlite };

  std::string name;
  std::vector<std::string> key;  // Columns; at least one.
  std::vector<Column> columns;   // Those that are declared.
  Kind kind = Kind::kRows;
  std::string path;  // Absolute.
  std::string query;
  Notation notation;
  std::string encoding;  // Of a file with no byte order mark; empty for UTF-8.
  ColumnReads reads;     // As far as the compiler could follow the rows.
  // What a file's header should name besides the key, as `table::read_all` guessed it.
  std::vector<std::string> columns_read;
  // For a file or a database: as `table::read_all` found them, if it has.
  std::shared_ptr<const TableRows> rows;
  // Only for a back-test: those that a daemon has, or would have. No engine reads them.
  std::optional<Overrides> overrides;
};

// Its expressions remember nothing.
struct Lookup {
  std::size_t table = 0;              // In the plan's `tables`.
  std::vector<expr::Expression> key;  // One for each of the table's key columns.
  std::string name;                   // The field that the row is nested under.
  Slot slot = 0;
  std::optional<expr::Expression> where;
  bool keeps_unmatched = true;
  std::vector<SlotCopy> originals;  // As in Set.
};

// The `watch` of an alert or a switch, when it names a table.
struct WatchedTable {
  struct Part {
    std::string column;
    bool as_text = false;  // The key field is a topic level, and so never a number.
  };

  std::size_t table = 0;
  std::vector<Part> parts;  // In the order of the key's fields.
};

}  // namespace weir::plan
