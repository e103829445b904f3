// A record for each row. Unlike a file, a payload is too short to settle its own doubts, and must
// be read as the one before it was. So nothing here depends on other cells.
#include <fmt/core.h>

#include <algorithm>

#include "base/json_text.h"
#include "base/text.h"
#include "codec/cell_text.h"
#include "codec/csv.h"
#include "codec/formats.h"
#include "codec/growing.h"

namespace weir::codec {
namespace {

// With decimal commas, commas can outnumber the separator; so any tab or `;` outside quotes wins.
char separator_of(std::string_view line) {
  char found = ',';
  bool quoted = false;
  for (const char c : line) {
    quoted = quoted != (c == '"');
    found = !quoted && (c == '\t' || (c == ';' && found == ',')) ? c : found;
  }
  return found;
}

Result<Value> payload_cell(std::string_view text, char separator, Reading& reading) {
  using plan::Decimal;
  if (text.empty() || spells_no_value(text)) {
    return Value();
  }
  const Decimal mark = reading.source.notation.decimal;
  Value value = spelled_value(text);
  if (is_identifier(text, value)) {
    value = Value::text(text);
  } else if (mark == Decimal::kComma ||
             (value.is(Type::kText) && text.find(',') != std::string_view::npos)) {
    const NumberReadings readings(text);
    if (mark == Decimal::kAuto && readings.differ() && separator != ';') {
      return Error{"`" + printable(text) + "` can be read in two ways; set `decimal`"};
    }
    const Value likeliest = readings.differ() ? readings.comma : readings.any();
    const Value number = mark != Decimal::kAuto ? readings.under(mark) : likeliest;
    value = number.is_null() ? value : number;
  }
  return value.is(Type::kText) ? Value::text(reading.arena.copy(text)) : value;
}

Result<Value> payload_row(std::span<const std::string_view> names, const CsvParser& parser,
                          Reading& reading) {
  const Cells cells = parser.cells();
  if (cells.size() < names.size() ||
      !std::ranges::all_of(cells.subspan(names.size()), &std::string_view::empty)) {
    return Error{
        fmt::format("there are {} columns, but it has {} cells", names.size(), cells.size())};
  }
  MapBuilder fields(names.size(), reading.arena);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Result<Value> value =
        names[i].empty() ? Value() : payload_cell(cells[i], parser.separator(), reading);
    if (!value) {
      return value;
    }
    if (!names[i].empty()) {
      fields.put(names[i], *value);
    }
  }
  return fields.map();
}

}  // namespace

Read read_csv(std::string_view payload, Reading& reading) {
  std::string_view rest = without_byte_order_mark(payload);
  rest.remove_prefix(std::min(rest.find_first_not_of("\r\n"), rest.size()));
  CsvParser parser(separator_of(rest.substr(0, rest.find('\n'))), 2 * rest.size());
  Growing<std::string_view> names(reading.arena, reading.source.columns.size());
  for (const std::string& name : reading.source.columns) {
    names.add(name);
  }
  Growing<Value> rows(reading.arena);
  bool has_row = false;
  for (std::size_t line = 1; !rest.empty(); ++line) {
    const Status fed = parser.feed(take_line(rest));
    if (fed &&
        (parser.in_quotes() || std::ranges::all_of(parser.cells(), &std::string_view::empty))) {
      continue;
    }
    if (names.items().empty()) {
      if (!fed || std::ranges::all_of(parser.cells(), is_figure)) {
        break;
      }
      for (const std::string_view name : parser.cells()) {
        names.add(reading.arena.copy(name));
      }
      continue;
    }
    has_row = true;
    if (fed && std::ranges::equal(parser.cells(), names.items())) {
      continue;
    }
    if (const Result<Value> row = fed ? payload_row(names.items(), parser, reading) : fed.error()) {
      rows.add(*row);
    } else {
      reading.remark(Drop::kUnreadable,
                     fmt::format("invalid CSV in line {}: {}", line, row.error().message));
    }
  }
  if (parser.in_quotes()) {
    reading.remark(Drop::kUnreadable, "invalid CSV: a quote is not closed");
  } else if (!has_row && reading.source.columns.empty()) {
    return Unreadable{Drop::kUnreadable,
                      "it has no header with a row below; if it has no header, give `columns`"};
  }
  return Value::list(rows.items());
}

}  // namespace weir::codec
