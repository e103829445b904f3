#include "textfile/header.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <tuple>

#include "base/text.h"
#include "codec/cell_text.h"

namespace weir::textfile {
namespace {

constexpr std::size_t kRowsSampled = 60;
// In the order that breaks a tie. A space counts only between quotes, as R writes by default.
constexpr std::string_view kHeaderSeparators = "\t;,| ";

// Lower case, also for the letters of Latin-1, and without what only parts words.
std::string folded_name(std::string_view name) {
  std::string folded;
  for (const char c : to_lower(name)) {
    const auto byte = static_cast<std::uint8_t>(c);
    if (folded.ends_with('\xC3') && byte <= 0x9E) {
      folded += static_cast<char>(byte + 0x20);
    } else if (folded.ends_with('\xC2') && byte == 0xA0) {
      folded.pop_back();
    } else if (std::string_view(" _-\n").find(c) == std::string_view::npos) {
      folded += c;
    }
  }
  return folded;
}

// Rising with how loosely names are compared.
enum class Likeness : std::uint8_t { kCase, kFolded, kWithoutUnit };

std::string name_as(Likeness likeness, std::string_view name) {
  if (likeness == Likeness::kCase) {
    return to_lower(name);
  }
  const bool ends_in_unit = name.ends_with(')') || name.ends_with(']');
  return folded_name(likeness == Likeness::kWithoutUnit && ends_in_unit
                         ? name.substr(0, name.find_first_of("(["))
                         : name);
}

struct SampledRow {
  std::uint64_t line = 0;
  std::size_t width = 0;
  std::size_t filled = 0;
  std::size_t named = 0;  // Wanted columns.
  bool has_figure = false;
  bool is_comment = false;
  std::vector<bool> is_blank;  // For each cell.
};

// The first rows, as one separator splits them.
class Sample {
 public:
  Sample(char separator, std::size_t max_row_bytes) : parser_(separator, max_row_bytes) {}

  void feed(std::string_view line, std::uint64_t number, std::span<const std::string> wanted) {
    first_line_ = parser_.in_quotes() ? first_line_ : number;
    if (!parser_.feed(line) || parser_.in_quotes()) {
      return;
    }
    const codec::Cells cells = parser_.cells();
    SampledRow row{.line = first_line_,
                   .width = cells.size(),
                   .filled = cells.size() - std::ranges::count(cells, std::string_view()),
                   .has_figure = std::ranges::any_of(cells, codec::is_figure),
                   .is_comment = cells.front().starts_with('#')};
    for (const std::string& name : match_names(cells, wanted)) {
      if (std::ranges::find(wanted, name) != wanted.end()) {
        ++row.named;
        credit_rows_above(row);
      }
      row.is_blank.push_back(name.empty());
    }
    // One name among figures is more likely a row's value.
    row.named = row.has_figure && row.named == 1 ? 0 : row.named;
    const bool counts = parser_.separator() != ' ' || !rows_.empty() ||
                        (parser_.was_quoted(0) && parser_.was_quoted(1));
    if (row.filled > 0 && counts && (!row.is_comment || row.named > 0 || cells.front() == "#")) {
      rows_.push_back(row);
    }
  }

  // So that a pipe need not be read further.
  bool is_sure() const {
    return !rows_.empty() && rows_.back().named >= 2 && !rows_.back().has_figure;
  }

  using Rank = std::tuple<std::size_t, bool, bool, bool>;

  // The best row, and the first of those in a tie.
  std::optional<std::pair<Rank, HeaderPlace>> best() const {
    std::optional<std::pair<Rank, HeaderPlace>> found;
    const std::size_t usual = usual_width();
    for (const SampledRow& row : rows_) {
      const bool fits = row.width == usual || (row.width + 1 == usual && row.width > 1);
      const Rank rank{
          row.named, fits && row.width > 1, fits,
          !row.has_figure && 2 * row.filled >= row.width && (row.filled > 1 || row.width == 1)};
      if (!found || rank > found->first) {
        found = {rank, {row.line, parser_.separator()}};
      }
    }
    return found;
  }

 private:
  // A header that is blank above a name in its row of units has that name too. The name is in the
  // cell that `row` is about to take.
  void credit_rows_above(const SampledRow& row) {
    const std::size_t column = row.is_blank.size();
    for (SampledRow& above : std::span(rows_).last(std::min(rows_.size(), kMostRowsOfUnits))) {
      if (!row.has_figure && above.named > 0 && above.width == row.width &&
          above.is_blank[column]) {
        ++above.named;
        above.is_blank[column] = false;
      }
    }
  }

  // That of the last row, unless it is an odd one below two rows of data.
  std::size_t usual_width() const {
    constexpr std::size_t kLastRows = 3;
    const auto last = std::span(rows_).last(std::min(rows_.size(), kLastRows));
    if (last.size() == kLastRows && last[0].width == last[1].width && last[1].has_figure) {
      return last[0].width;
    }
    return last.empty() ? 0 : last.back().width;
  }

  codec::CsvParser parser_;
  std::uint64_t first_line_ = 0;
  std::vector<SampledRow> rows_;
};

}  // namespace

HeaderPlace find_header(LineReader lines, std::span<const std::string> wanted) {
  std::vector<Sample> samples;
  for (const char separator : kHeaderSeparators) {
    samples.emplace_back(separator, lines.max_line());
  }
  for (std::size_t seen = 0;
       seen < kRowsSampled && std::ranges::none_of(samples, &Sample::is_sure);) {
    const std::optional<LineReader::Line> line = lines.next();
    if (!line) {
      break;
    }
    const std::string_view text = line->text;
    // A spreadsheet's way to state the separator.
    if (seen == 0 && text.size() == 5 && text.starts_with("sep=")) {
      samples.assign(1, Sample(text.back(), lines.max_line()));
      continue;
    }
    seen += text.starts_with('#') || trim(text).empty() ? 0 : 1;
    for (Sample& sample : samples) {
      sample.feed(text, lines.line_number(), wanted);
    }
  }
  std::optional<std::pair<Sample::Rank, HeaderPlace>> best;
  for (const Sample& sample : samples) {
    if (const auto candidate = sample.best();
        candidate && (!best || candidate->first > best->first)) {
      best = candidate;
    }
  }
  return best ? best->second : HeaderPlace();
}

std::vector<std::string> match_names(codec::Cells header, std::span<const std::string> wanted) {
  std::vector<std::string> names(header.begin(), header.end());
  const auto is_wanted = [&](const std::string& name) {
    return std::ranges::find(wanted, name) != wanted.end();
  };
  for (const Likeness likeness : {Likeness::kCase, Likeness::kFolded, Likeness::kWithoutUnit}) {
    std::vector<std::string> loose;
    loose.reserve(names.size());
    for (const std::string& name : names) {
      loose.push_back(is_wanted(name) ? "" : name_as(likeness, name));
    }
    for (const std::string& name : wanted) {
      const std::string sought = name_as(std::min(likeness, Likeness::kFolded), name);
      if (!sought.empty() && std::ranges::count(loose, sought) == 1 &&
          std::ranges::find(names, name) == names.end()) {
        const auto found = std::ranges::find(loose, sought);
        names[found - loose.begin()] = name;
        found->clear();
      }
    }
  }
  return names;
}

}  // namespace weir::textfile
