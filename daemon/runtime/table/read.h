// Reads the rows of a table that is a file or a database.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/result.h"
#include "plan/plan.h"
#include "plan/table_rows.h"

namespace weir::table {

struct Reading {
  std::shared_ptr<const plan::TableRows> rows;
  bool may_be_cut = false;  // A file's last line has no end, as if more were to come.
  std::vector<std::string> warnings;
};

// It refuses rows that do not fit the table's `columns` and `reads`, given the `rows` that it had.
// An error names the file and, where there is one, the line or row.
Result<Reading> read(const plan::Table& table);

// Changes whenever what `read` gives may have.
Fingerprint stamp_of(const plan::Table& table);

struct Problem {
  std::string table;
  std::string message;
};

// The plan with the `rows` of every table that can be read. Adds a problem for each other.
std::shared_ptr<const plan::Plan> read_all(std::shared_ptr<const plan::Plan> plan,
                                           std::vector<Problem>& problems,
                                           std::vector<Problem>& warnings);

Result<plan::TableRows> parse_csv(std::string_view text, const plan::Table& table,
                                  std::vector<std::string>& warnings);
Result<plan::TableRows> query_sqlite(const plan::Table& table);

}  // namespace weir::table
