#include "codec/csv.h"

#include <algorithm>

#include "base/text.h"

namespace weir::codec {

Status CsvParser::feed(std::string_view line) {
  cells_.clear();
  if (in_quotes_) {
    text_ += '\n';
  } else {
    text_.clear();
    ends_.clear();
  }
  if (in_quotes_ || line.find('"') != std::string_view::npos) {
    return feed_with_quotes(line);
  }
  cells_.push_back(read_plain(line));
  while (!line.empty()) {
    line.remove_prefix(1);
    cells_.push_back(read_plain(line));
  }
  return {};
}

Status CsvParser::feed_with_quotes(std::string_view line) {
  if (in_quotes_ && text_.size() + ends_.size() + line.size() > max_row_bytes_) {
    in_quotes_ = false;
    return Error{"a quote is not closed"};
  }
  while (true) {
    if (const std::size_t first = line.find_first_not_of(' ');
        !in_quotes_ && first != std::string_view::npos && line[first] == '"') {
      line.remove_prefix(first + 1);
      in_quotes_ = true;
    }
    const bool quoted = in_quotes_;
    if (quoted) {
      read_quoted(line);
      if (in_quotes_) {
        return {};
      }
      if (!read_plain(line).empty()) {
        return Error{"text follows a closing quote; write a quote inside quotes as \"\""};
      }
    } else {
      text_ += read_plain(line);
    }
    ends_.push_back({text_.size(), quoted});
    if (line.empty()) {
      break;
    }
    line.remove_prefix(1);
  }
  std::size_t start = 0;
  for (const End end : ends_) {
    cells_.push_back(std::string_view(text_).substr(start, end.offset - start));
    start = end.offset;
  }
  return {};
}

void CsvParser::read_quoted(std::string_view& rest) {
  while (in_quotes_ && !rest.empty()) {
    const std::string_view plain = rest.substr(0, rest.find('"'));
    text_ += plain;
    rest.remove_prefix(plain.size());
    if (rest.starts_with("\"\"")) {
      text_ += '"';
      rest.remove_prefix(2);
    } else if (!rest.empty()) {
      in_quotes_ = false;
      rest.remove_prefix(1);
    }
  }
}

std::string_view CsvParser::read_plain(std::string_view& rest) const {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::string_view cell(rest.begin(), std::ranges::find(rest, separator_));
  rest.remove_prefix(cell.size());
  cell = trim(cell);
  while (cell.starts_with(kNoBreakSpace)) {
    cell = trim(cell.substr(kNoBreakSpace.size()));
  }
  while (cell.ends_with(kNoBreakSpace)) {
    cell = trim(cell.substr(0, cell.size() - kNoBreakSpace.size()));
  }
  return cell;
}

}  // namespace weir::codec
