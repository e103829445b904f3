#include "modbus/register_sheet.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

struct SheetLine {
  std::size_t number = 0;
  std::vector<std::string> cells;
  bool ends_in_quotes = false;
};

std::string as_utf8(std::string_view bytes) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) {
    return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
  }
  std::string wide(bytes);
  std::string narrow(2 * bytes.size(), '\0');
  char* from = wide.data();
  char* to = narrow.data();
  std::size_t from_left = wide.size();
  std::size_t to_left = narrow.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    ::iconv(converter, &from, &from_left, &to, &to_left);
    ::iconv_close(converter);
  }
  require(from_left == 0, "it cannot be read as UTF-16; save it as UTF-8");
  narrow.resize(narrow.size() - to_left);
  return narrow;
}

// Takes the rest of a quoted cell from `text`. False if it has no end.
bool take_quoted(std::string_view& text, std::string& cell) {
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos;
       quote = text.find('"')) {
    cell.append(text.substr(0, quote));
    text.remove_prefix(quote + 1);
    if (!text.starts_with('"')) {
      return true;
    }
    cell += '"';
    text.remove_prefix(1);
  }
  text = {};
  return false;
}

// Takes one row from `text`, and counts its lines in `number`.
SheetLine take_line(std::string_view& text, char separator, std::size_t& number) {
  SheetLine line{.number = ++number, .cells = {""}};
  bool may_quote = true;
  const bool is_comment = text.starts_with('#');
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    if (letter == '\r' || letter == '\n') {
      break;
    }
    if (letter == separator) {
      line.cells.emplace_back();
    } else if (letter == '"' && may_quote && !is_comment) {
      line.ends_in_quotes = !take_quoted(text, line.cells.back());
      number += static_cast<std::size_t>(std::ranges::count(line.cells.back(), '\n'));
    } else {
      line.cells.back() += letter;
    }
    may_quote = letter == separator || (may_quote && letter == ' ');
  }
  for (std::string& cell : line.cells) {
    cell = std::string(trimmed(cell));
  }
  return line;
}

bool is_header(const SheetLine& line) {
  return std::ranges::any_of(line.cells,
                             [](const std::string& cell) { return lower_case(cell) == "name"; }) &&
         std::ranges::any_of(line.cells, [](const std::string& cell) {
           return std::ranges::count(kTableNames, lower_case(cell)) > 0;
         });
}

bool is_read(const std::string& column) {
  return column == "name" || std::ranges::count(kRegisterKeys, column) > 0;
}

bool is_note(const std::string& column) {
  constexpr auto kNotes = std::to_array<std::string_view>(
      {"", "comment", "comments", "description", "note", "notes", "unit", "units"});
  return std::ranges::count(kNotes, column) > 0 || column.starts_with('#');
}

RegisterSheet::Row row_of(const SheetLine& line, std::span<const std::string> columns) {
  const std::string place = "line " + std::to_string(line.number) + ": ";
  require(!line.ends_in_quotes, place + "a quote is never closed");
  RegisterSheet::Row row{.line = line.number};
  for (std::size_t index = 0; index < line.cells.size(); ++index) {
    std::string cell = line.cells[index];
    if (cell.empty()) {
      continue;
    }
    require(index < columns.size(), place + "it has more cells than the header");
    const std::string& column = columns[index];
    if (column == "scale" || column == "offset" || column == "invalid") {
      std::ranges::replace(cell, ',', '.');
    }
    if (column == "name") {
      row.name = cell;
    } else if (is_read(column)) {
      row.cells[column] = cell;
    }
  }
  return row;
}

RegisterSheet read_below(const SheetLine& header, std::string_view text, char separator,
                         std::size_t number) {
  RegisterSheet sheet;
  std::vector<std::string> columns;
  for (const std::string& cell : header.cells) {
    const std::string column = lower_case(cell);
    require(!is_read(column) || std::ranges::count(columns, column) == 0,
            "it has the column `" + column + "` twice");
    if (!is_read(column) && !is_note(column)) {
      sheet.unknown_columns.push_back(cell);
    }
    columns.push_back(column);
  }
  while (!text.empty()) {
    const SheetLine line = take_line(text, separator, number);
    if (line.cells.front().starts_with('#')) {
      continue;
    }
    if (RegisterSheet::Row row = row_of(line, columns); !row.name.empty() || !row.cells.empty()) {
      sheet.rows.push_back(std::move(row));
    }
  }
  return sheet;
}

}  // namespace

RegisterSheet read_register_sheet(std::string_view bytes) {
  const std::string whole = as_utf8(bytes);
  for (const char separator : {',', ';', '\t'}) {
    std::string_view text = whole;
    for (std::size_t number = 0; !text.empty();) {
      if (const SheetLine line = take_line(text, separator, number); is_header(line)) {
        return read_below(line, text, separator, number);
      }
    }
  }
  throw std::invalid_argument(
      "it needs a header with the column `name`, and one of `holding`, `input`, `coil` and "
      "`discrete`");
}

}  // namespace weir::shipped::modbus
