#include "cli/row_printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/bytes.h"
#include "base/csv_cell.h"
#include "base/text.h"
#include "base/value_text.h"
#include "cli/output.h"
#include "cli/terminal.h"

namespace weir::cli {
namespace {

constexpr std::size_t kMostColumns = 16'384;  // What a spreadsheet takes.

Error spool_error() {
  return {"cannot keep the rows in a temporary file: " + std::generic_category().message(errno)};
}

}  // namespace

void RowPrinter::Closer::operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }

RowPrinter::RowPrinter(Style style) : style_(style), spool_(std::tmpfile()) {
  if (!spool_) {
    status_ = spool_error();
  }
}

void RowPrinter::add(std::string_view name, Value value) {
  if (value.is(Type::kMap) && !value.as_map().empty()) {
    for (const Member& member : value.as_map()) {
      add(fmt::format("{}.{}", name, member.name), member.value);
    }
    return;
  }
  auto position = positions_.find(absl::string_view(name.data(), name.size()));
  if (position == positions_.end()) {
    if (columns_.size() == kMostColumns) {
      status_ = Error{fmt::format("the rows have more than {} columns in all", kMostColumns)};
      return;
    }
    position = positions_.emplace(name, columns_.size()).first;
    const std::string heading = cell_text(Value::text(name));
    columns_.push_back({heading, display_width(heading)});
  }
  const std::string text = cell_text(value);
  Column& column = columns_[position->second];
  column.width = std::max(column.width, style_ == Style::kTable ? display_width(text) : 0);
  column.all_numbers = column.all_numbers && (value.is_number() || value.is_null());
  ByteWriter row(row_);
  row.u32(position->second);
  row.text(text);
}

std::string RowPrinter::cell_text(Value value) const {
  const std::string text = value.is_null() ? "" : to_text(value);
  return style_ == Style::kCsv ? csv_cell(text) : printable(text);
}

void RowPrinter::end_row() {
  const std::size_t size = row_.size();
  if (status_ && (std::fwrite(&size, sizeof size, 1, spool_.get()) != 1 ||
                  std::fwrite(row_.data(), 1, size, spool_.get()) != size)) {
    status_ = spool_error();
  }
  row_.clear();
}

Status RowPrinter::finish() {
  if (!status_ || columns_.empty()) {
    return status_;
  }
  if (std::fseek(spool_.get(), 0, SEEK_SET) != 0) {
    return spool_error();
  }
  std::vector<std::string> cells(columns_.size());
  std::ranges::transform(columns_, cells.begin(), &Column::heading);
  while (print_row(cells) && read_row(cells)) {
  }
  return std::ferror(spool_.get()) != 0 ? spool_error() : Status();
}

bool RowPrinter::read_row(std::vector<std::string>& cells) {
  std::size_t size = 0;
  if (std::fread(&size, sizeof size, 1, spool_.get()) != 1) {
    return false;
  }
  row_.resize(size);
  std::ranges::fill(cells, "");
  if (std::fread(row_.data(), 1, size, spool_.get()) != size) {
    return false;
  }
  for (ByteReader row(row_); !row.at_end();) {
    const std::uint32_t position = row.u32();
    cells.at(position) = row.text();
  }
  return true;
}

bool RowPrinter::print_row(std::span<const std::string> cells) const {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (style_ == Style::kCsv) {
      line.append(i == 0 ? "" : ",").append(cells[i]);
      continue;
    }
    const std::string padding(columns_[i].width - display_width(cells[i]), ' ');
    line.append(i == 0 ? "" : "  ")
        .append(columns_[i].all_numbers ? padding + cells[i] : cells[i] + padding);
  }
  if (style_ == Style::kTable) {
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return print(line + "\n");
}

}  // namespace weir::cli
