// What the command `set` makes of a table's overrides. This changes no engine, so a back-test can
// ask it too.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "engine/command.h"
#include "plan/table.h"

namespace weir::engine {

// Picks a table's rows as Command::key picks keys.
class RowSelector {
 public:
  RowSelector(const plan::Table& table, std::string_view selector);

  bool matches(Value row) const;

 private:
  std::vector<plan::Assignment> fields_;
  std::string selector_;
};

struct CellEdit {
  plan::Overrides overrides;  // All of the table's, afterwards.
  std::size_t changed = 0;
};

// The command is taken whole or not at all. It fails, saying why, unless it names one row and
// changes some cell of it. `source` is null if the table has not been read.
Result<CellEdit> edit_cells(const plan::Table& table, const plan::TableRows* source,
                            const plan::Overrides& overrides, const Command& command, Time now);

}  // namespace weir::engine
