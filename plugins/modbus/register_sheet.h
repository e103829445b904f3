// A list of registers as a spreadsheet saves it: in UTF-8 or UTF-16, with commas, semicolons or
// tabs, with decimal commas, and with titles, comments and blank rows.
//
// A plugin links with nothing of Weir's, so this cannot use the daemon's reader of sheets.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "modbus/read_register.h"

namespace weir::shipped::modbus {

struct RegisterSheet {
  struct Row {
    std::size_t line = 0;
    std::string name;
    Cells cells;  // Those that are not empty.
  };

  std::vector<Row> rows;
  // Columns that are neither keys nor notes. Each could be a misspelt key.
  std::vector<std::string> unknown_columns;
};

// Throws std::invalid_argument, which names the line if there is one.
RegisterSheet read_register_sheet(std::string_view bytes);

}  // namespace weir::shipped::modbus
