// Gives a harness the rows of its first table, which has the key `device`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plan/table_rows.h"
#include "support/harness.h"

namespace weir::test {

// Each row starts with its device. An empty cell is null, and one that spells a number is one.
inline void set_limits(Harness& run, Duration at, std::vector<std::string> columns,
                       const std::vector<std::vector<std::string>>& rows) {
  columns.insert(columns.begin(), "device");
  auto table = plan::TableRows::with_columns(columns, std::vector<std::string>{"device"});
  for (const std::vector<std::string>& row : rows) {
    std::vector<Value> cells;
    for (const std::string& cell : row) {
      const Value number = parse_number(cell);
      cells.push_back(cell.empty() || number.is_number() ? number : Value::text(cell));
    }
    REQUIRE(table->add(cells));
  }
  const auto shared = std::make_shared<const plan::TableRows>(std::move(*table));
  run.input(at, [&](engine::Engine& engine, Stamp now) { engine.set_table(now, 0, shared); });
}

// A configuration with the table `limits`, and these steps over `in/{device}`.
inline std::string with_limits(const std::string& steps, const std::string& source = "",
                               const std::string& pipeline = "") {
  return "tables: {limits: {file: limits.csv, key: device}}\n"
         "sources: {s: {topic: 'in/{device}', " +
         source + "}}\npipelines: {p: {from: s, to: 'out/{device}/{alert}', steps: [" + steps +
         "], " + pipeline + "}}\n";
}

}  // namespace weir::test
