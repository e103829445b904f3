#include "table/read.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include "os/file_stamp.h"
#include "plan/columns.h"
#include "store/files.h"

namespace weir::table {
namespace {

using Stat = struct stat;

// Text can be longer than the rows that it makes: UTF-16, quotes, padding.
constexpr std::int64_t kLargestFile = 2 * plan::TableRows::kMostBytes;

Fingerprint stamp_of_file(const std::string& path) {
  const os::FileStamp stamp = os::stamp_of(path);
  // Merely reading a database can create an empty log beside it.
  return stamp.size == 0 ? Fingerprint() : stamp.version;
}

Result<Reading> shared(Result<plan::TableRows> rows, bool may_be_cut,
                       std::vector<std::string> warnings = {}) {
  if (!rows) {
    return rows.error();
  }
  return Reading{std::make_shared<const plan::TableRows>(std::move(*rows)), may_be_cut,
                 std::move(warnings)};
}

Result<Reading> read_unnamed(const plan::Table& table) {
  Stat status{};
  if (::stat(table.path.c_str(), &status) != 0) {
    return Error{std::generic_category().message(errno)};
  }
  if (!S_ISREG(status.st_mode)) {
    return Error{"this is not a plain file"};
  }
  if (table.kind == plan::Table::Kind::kSqlite) {
    return shared(query_sqlite(table), false);
  }
  if (status.st_size > kLargestFile) {
    return Error{fmt::format("the file is larger than {} MiB", kLargestFile >> 20)};
  }
  const Result<std::optional<std::string>> content = store::real_files().read(table.path);
  if (!content) {
    return content.error();
  }
  const std::string text = content->value_or("");
  const std::size_t last = text.find_last_not_of('\0');  // UTF-16 may end in a zero.
  const bool may_be_cut = last == std::string::npos || (text[last] != '\n' && text[last] != '\r');
  std::vector<std::string> warnings;
  Result<plan::TableRows> rows = parse_csv(text, table, warnings);
  return shared(std::move(rows), may_be_cut, std::move(warnings));
}

// A row is read as `name.column`, under whatever name a lookup or a query gives it.
std::vector<std::string> words_after_dots(std::string_view configuration) {
  const auto ends_word = [](unsigned char c) {
    return c < 0x80 && std::isalnum(c) == 0 && c != '_';
  };
  std::set<std::string> words;
  for (std::size_t dot = configuration.find('.'); dot != std::string_view::npos;
       dot = configuration.find('.', dot + 1)) {
    const std::string_view rest = configuration.substr(dot + 1);
    const std::string_view word =
        rest.starts_with('`')
            ? rest.substr(1, rest.find('`', 1) - 1)
            : std::string_view(rest.begin(), std::ranges::find_if(rest, ends_word));
    if (!word.empty() && std::isdigit(static_cast<unsigned char>(word.front())) == 0) {
      words.emplace(word);
    }
  }
  return {words.begin(), words.end()};
}

}  // namespace

Result<Reading> read(const plan::Table& table) {
  Result<Reading> reading = read_unnamed(table);
  if (const Status fits =
          reading ? plan::check_rows(table, *reading->rows, table.rows.get()) : Status();
      !fits) {
    reading = fits.error();
  }
  if (!reading && reading.error().message.find(table.path) == std::string::npos) {
    return Error{table.path + ": " + reading.error().message};
  }
  return reading;
}

Fingerprint stamp_of(const plan::Table& table) {
  const Fingerprint file = stamp_of_file(table.path);
  return table.kind == plan::Table::Kind::kSqlite ? file.with(stamp_of_file(table.path + "-wal"))
                                                  : file;
}

std::shared_ptr<const plan::Plan> read_all(std::shared_ptr<const plan::Plan> plan,
                                           std::vector<Problem>& problems,
                                           std::vector<Problem>& warnings) {
  if (plan->tables.empty()) {
    return plan;
  }
  auto filled = std::make_shared<plan::Plan>(*plan);
  for (plan::Table& table : filled->tables) {
    if (table.kind == plan::Table::Kind::kRows) {
      continue;
    }
    table.columns_read = words_after_dots(plan->expanded);
    if (table.reads.contains(std::string(plan::kTimesColumn))) {
      table.columns_read.emplace_back(plan::kTimesColumn);
    }
    if (const Result<Reading> reading = read(table)) {
      table.rows = reading->rows;
      for (const std::string& warning : reading->warnings) {
        warnings.push_back({table.name, table.path + ": " + warning});
      }
    } else {
      problems.push_back({table.name, reading.error().message});
    }
  }
  return filled;
}

}  // namespace weir::table
