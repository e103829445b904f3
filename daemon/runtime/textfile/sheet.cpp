#include "textfile/sheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/text.h"
#include "textfile/header.h"

namespace weir::textfile {
namespace {

bool are_empty(codec::Cells cells) { return std::ranges::all_of(cells, &std::string_view::empty); }

bool is_data(std::string_view cell) {
  return codec::is_figure(cell) || codec::spells_no_value(cell);
}

bool is_date(std::string_view cell) {
  return codec::is_figure(cell) && codec::NumberReadings(cell).any().is_null();
}

bool is_totals_word(std::string_view cell) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"});
  cell.remove_suffix(cell.ends_with(':') ? 1 : 0);
  return std::ranges::any_of(kWords, [&](std::string_view word) {
    return word.size() == cell.size() && equal_ignoring_case(word, cell);
  });
}

}  // namespace

Result<bool> Sheet::Rows::next(LineReader& lines) {
  while (const std::optional<LineReader::Line> line = lines.next()) {
    first_line = parser.in_quotes() ? first_line : lines.line_number();
    if (line->too_long) {
      return Error{fmt::format("the line is longer than {} MiB", lines.max_line() >> 20U)};
    }
    if (const Status fed = parser.feed(line->text); !fed) {
      return fed.error();
    }
    if (!parser.in_quotes() && !are_empty(parser.cells())) {
      return true;
    }
  }
  if (parser.in_quotes()) {
    parser = codec::CsvParser(parser.separator(), 0);
    return Error{"a quote is not closed"};
  }
  return false;
}

Sheet::Sheet(LineReader& lines, SheetSettings settings)
    : lines_(lines), settings_(std::move(settings)) {
  lines_.require_text();
}

Status Sheet::read_header(std::span<const std::string> wanted, std::string_view time_name) {
  const HeaderPlace place = find_header(lines_.ahead(), wanted);
  rows_.parser = codec::CsvParser(place.separator, lines_.max_line());
  cell_reader_.emplace(settings_, place.separator, [this](const auto& visit) { survey(visit); });
  if (place.line == 0) {
    return {};
  }
  skip_title(place.line);
  const Result<bool> found = next_row();
  if (!found || !*found) {
    return found ? Status() : found.error();
  }
  header_.assign(cells_.begin(), cells_.end());
  header_quoted_ = rows_.parser.was_quoted(0);
  names_ = match_names(cells_, wanted);
  name_blank_columns(wanted, time_name);
  std::set<std::string_view> distinct;
  for (std::size_t column = 0; column < names_.size(); ++column) {
    const std::string& name = names_[column];
    if (!name.empty() && !distinct.insert(name).second) {
      return Error{"two columns are named `" + printable(name) + "`"};
    }
    cell_reader_->add_column(name);
    set_use(column, std::ranges::find(wanted, name) != wanted.end() ? Use::kValue : Use::kUnread);
  }
  return {};
}

void Sheet::name_blank_columns(std::span<const std::string> wanted, std::string_view time_name) {
  const auto is_lacking = [&](std::string_view name) {
    return std::ranges::count(wanted, name) > 0 && std::ranges::count(names_, name) == 0;
  };
  if (std::ranges::count(names_, "") == 0 || std::ranges::none_of(wanted, is_lacking)) {
    return;
  }
  const std::vector<std::string> data = first_data_below([&](codec::Cells words) {
    const std::vector<std::string> names = match_names(words, wanted);
    for (std::size_t column = 0; column < std::min(names.size(), names_.size()); ++column) {
      if (names_[column].empty() && is_lacking(names[column])) {
        names_[column] = names[column];
      }
    }
  });
  for (std::size_t column = 0; column < std::min(data.size(), names_.size()); ++column) {
    if (names_[column].empty() && is_lacking(time_name) && is_date(data[column])) {
      names_[column] = time_name;
      settings_.warn(fmt::format(
          "column {} has no name in the header and holds dates, so it is taken for `{}`",
          column + 1, printable(time_name)));
    }
  }
}

std::vector<std::string> Sheet::first_data_below(
    const std::function<void(codec::Cells)>& visit_words) const {
  std::vector<std::string> data;
  std::size_t rows = 0;
  survey([&](codec::Cells below) {
    if (rows++ == 0) {
      return true;
    }
    if (std::ranges::any_of(below, is_data)) {
      data.assign(below.begin(), below.end());
    } else if (visit_words) {
      visit_words(below);
    }
    return data.empty() && rows <= kMostRowsOfUnits + 1;
  });
  return data;
}

void Sheet::skip_title(std::uint64_t header_line) {
  bool had_figures = false;
  while (lines_.line_number() + 1 < header_line && lines_.status()) {
    const std::string_view text = lines_.next().value_or(LineReader::Line{}).text;
    rows_.first_line = lines_.line_number();
    codec::CsvParser parser(rows_.parser.separator(), 0);
    had_figures = had_figures || (!text.starts_with('#') && parser.feed(text) &&
                                  std::ranges::any_of(parser.cells(), codec::is_figure));
  }
  if (had_figures) {
    settings_.warn(fmt::format(
        "line {} is taken for the header, and the lines above it are left out", header_line));
  }
}

Result<bool> Sheet::next_row() {
  Result<bool> found = rows_.next(lines_);
  cells_ = rows_.parser.cells();
  return found;
}

Result<std::span<const Value>, Flaw> Sheet::next() {
  row_scope_.emplace(arena_);
  values_.clear();
  while (true) {
    const Result<bool> found = next_row();
    if (!found) {
      return Flaw{found.error().message};
    }
    if (!*found || names_.empty()) {
      return std::span<const Value>();
    }
    const std::optional<std::string_view> reason = reason_to_skip();
    if (!reason) {
      break;
    }
    if (!reason->empty()) {
      settings_.warn(fmt::format("this row is left out, since it holds {}", *reason));
    }
  }
  // R's write.table numbers the rows, in a column that has no place in the header.
  if (rows_given_++ == 0 && header_quoted_ && rows_.parser.was_quoted(0) &&
      cells_.size() == names_.size() + 1 && !cells_.back().empty()) {
    row_names_ = 1;
  }
  cells_ = cells_.subspan(row_names_);
  if (cells_.size() < names_.size() || !are_empty(cells_.subspan(names_.size()))) {
    // A header may end in separators that its rows lack.
    const auto is_named = [](const std::string& name) { return !name.empty(); };
    if (cells_.size() > names_.size() ||
        std::ranges::any_of(std::span(names_).subspan(cells_.size()), is_named)) {
      return Flaw{fmt::format("the header has {} columns, but this row has {}", names_.size(),
                              cells_.size())};
    }
  }
  values_.resize(names_.size());
  for (std::size_t column = 0; column < std::min(names_.size(), cells_.size()); ++column) {
    const Result<Value> value = cell_reader_->read(
        column, cells_[column], rows_.parser.was_quoted(column + row_names_), arena_);
    if (!value) {
      return Flaw{value.error().message, true};
    }
    values_[column] = *value;
  }
  return std::span<const Value>(values_);
}

void Sheet::survey(const std::function<bool(codec::Cells)>& visit) const {
  LineReader lines = lines_.ahead();
  Rows rows{.parser = codec::CsvParser(rows_.parser.separator(), lines.max_line())};
  for (bool more = visit(cells_); more;) {
    if (const Result<bool> found = rows.next(lines)) {
      more = *found && visit(rows.parser.cells().subspan(row_names_));
    }
  }
}

std::optional<std::string_view> Sheet::reason_to_skip() {
  const bool is_comment = cells_.front().starts_with('#') &&
                          (cells_.front().starts_with("# ") || cells_.size() < names_.size());
  // Files that were joined repeat their header.
  if (is_comment || std::ranges::equal(cells_, header_)) {
    return "";
  }
  if (rows_given_ == 0 && is_units_row()) {
    return "units";
  }
  return is_totals_row() ? std::optional("totals") : std::nullopt;
}

// Only words, and either each of them above a figure, or no time where the rows below have one.
bool Sheet::is_units_row() const {
  if (std::ranges::any_of(cells_, is_data)) {
    return false;
  }
  const std::vector<std::string> data = first_data_below();
  for (std::size_t column = 0; column < std::min(data.size(), names_.size()); ++column) {
    if (cell_reader_->use(column) == Use::kTime && codec::is_figure(data[column])) {
      return true;
    }
  }
  return std::ranges::equal(cells_, data, [](std::string_view unit, std::string_view cell) {
    return unit.empty() || codec::is_figure(cell);
  });
}

// The last row, with such a word before nothing but figures, unless the word is also a value.
bool Sheet::is_totals_row() {
  if (!is_totals_word(cells_.front()) || std::exchange(saw_totals_word_, true) || rows_given_ < 2 ||
      !std::ranges::all_of(
          cells_.subspan(1), [](auto cell) { return cell.empty() || codec::is_figure(cell); })) {
    return false;
  }
  std::size_t rows = 0;
  survey([&](codec::Cells /*cells*/) { return ++rows < 2; });
  return rows == 1;
}

}  // namespace weir::textfile
