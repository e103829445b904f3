// Aligned columns. A cell may hold any bytes: they are made printable.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/terminal.h"

namespace weir::cli {

class Table {
 public:
  struct Cell {
    Cell(std::string content, Tone colour = Tone::kPlain)
        : text(std::move(content)), tone(colour) {}

    std::string text;
    Tone tone;
  };

  // A heading that starts with `>` aligns its column to the right. With none, there is no such row.
  explicit Table(const std::vector<std::string>& headings = {});

  void add(std::vector<Cell> row);
  bool empty() const { return rows_.size() == heading_rows_; }

  // Nothing if it is empty. Columns that hold nothing but a heading are left out.
  std::string render(std::size_t indent = 0) const;

 private:
  std::vector<std::size_t> widths() const;

  std::vector<std::vector<Cell>> rows_;
  std::vector<bool> to_the_right_;
  std::size_t heading_rows_ = 0;
};

}  // namespace weir::cli
