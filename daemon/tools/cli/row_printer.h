// Prints rows for people, as CSV or as an aligned table. The rows need not have the same fields, so
// they wait in a temporary file until the columns are known; memory does not grow with their
// number.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/value.h"

namespace weir::cli {

class RowPrinter {
 public:
  enum class Style : std::uint8_t { kCsv, kTable };

  explicit RowPrinter(Style style);

  // A map becomes a column for each member, named `name.member`. Null is an empty cell.
  void add(std::string_view name, Value value);
  void end_row();
  // Prints everything, with the columns in the order of their first use.
  Status finish();

 private:
  struct Column {
    std::string heading;
    std::size_t width = 0;
    bool all_numbers = true;
  };
  struct Closer {
    void operator()(std::FILE* file) const;
  };

  std::string cell_text(Value value) const;
  bool read_row(std::vector<std::string>& cells);
  bool print_row(std::span<const std::string> cells) const;

  Style style_;
  std::unique_ptr<std::FILE, Closer> spool_;
  Status status_;
  std::vector<Column> columns_;
  absl::flat_hash_map<std::string, std::uint32_t> positions_;
  std::string row_;
};

}  // namespace weir::cli
