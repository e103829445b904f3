// Writes the cells of CSV, so that outside text stays one cell and stays text.
#pragma once

#include <string>
#include <string_view>

namespace weir {

// Quoted where RFC 4180 needs it. Text that a spreadsheet would run as a formula gets an apostrophe
// before it. Tabs and line breaks stay, and other control characters are escaped as by `printable`.
std::string csv_cell(std::string_view text);

}  // namespace weir
