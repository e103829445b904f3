// Tables, and the step `lookup`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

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

// Where a table's rows come from. Those of a file or a database reach the engine as an input.
struct Table {
  enum class Kind : std::uint8_t { kRows, kFile, kSqlite };

  std::string name;
  std::vector<std::string> key;  // Columns; at least one.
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
