#include "cli/table.h"

#include <algorithm>

#include "base/text.h"

namespace weir::cli {

Table::Table(const std::vector<std::string>& headings) {
  std::vector<Cell> row;
  for (const std::string& heading : headings) {
    to_the_right_.push_back(heading.starts_with('>'));
    row.emplace_back(heading.substr(to_the_right_.back() ? 1 : 0), Tone::kStrong);
  }
  if (!row.empty()) {
    add(std::move(row));
    heading_rows_ = 1;
  }
}

void Table::add(std::vector<Cell> row) {
  for (Cell& cell : row) {
    cell.text = printable(cell.text);
  }
  to_the_right_.resize(std::max(to_the_right_.size(), row.size()));
  rows_.push_back(std::move(row));
}

std::vector<std::size_t> Table::widths() const {
  std::vector<std::size_t> widest(to_the_right_.size());
  // From the bottom, so that a heading knows whether anything stands under it.
  for (std::size_t index = rows_.size(); index-- > 0;) {
    for (std::size_t column = 0; column < rows_[index].size(); ++column) {
      if (index >= heading_rows_ || widest[column] > 0) {
        widest[column] = std::max(widest[column], display_width(rows_[index][column].text));
      }
    }
  }
  return widest;
}

std::string Table::render(std::size_t indent) const {
  constexpr std::size_t kGap = 2;
  if (empty()) {
    return "";
  }
  const std::vector<std::size_t> widest = widths();
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    std::size_t owed = indent;  // Spaces, written only if something follows them.
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Cell& cell = row[column];
      if (widest[column] == 0) {
        continue;
      }
      const std::size_t padding = widest[column] - display_width(cell.text);
      owed += to_the_right_[column] ? padding : 0;
      if (!cell.text.empty()) {
        text.append(std::exchange(owed, 0), ' ').append(paint(cell.text, cell.tone));
      }
      owed += kGap + (to_the_right_[column] ? 0 : padding);
    }
    text += '\n';
  }
  return text;
}

}  // namespace weir::cli
