#include "plan/column_reads.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "base/value_text.h"
#include "expr/calls.h"
#include "expr/grammar.h"
#include "plan/compile.h"
#include "plan/table_rows.h"

namespace weir::plan {
namespace {

bool is_one_of(const expr::Node& node, std::initializer_list<std::string_view> names) {
  const bool is_named =
      node.kind == expr::Node::Kind::kOperator || node.kind == expr::Node::Kind::kCall;
  return is_named && std::ranges::count(names, node.name) > 0;
}

// Whether the node's value may be that of this operand.
bool hands_on(const expr::Node& node, std::size_t operand) {
  if (is_one_of(node, {"case", "case of"})) {
    const bool is_else = operand + 1 == node.operands.size();
    return is_else || (operand > 0 && operand % 2 == (node.name == "case" ? 1 : 0));
  }
  return is_one_of(node, {"coalesce", "ifnull", "greatest", "least", "min", "max"}) ||
         (operand == 0 && is_one_of(node, {"nullif", "first", "last", "latest", "prev"})) ||
         (operand > 0 && is_one_of(node, {"if"}));
}

// SQL turns a bare name that may be the stream's or a table's into a `coalesce` of both, all at the
// name's own offset. The table need not have such a column, so its read is filed under this prefix.
constexpr char kPerhapsRead = '\0';

bool is_bare_sql_name(const expr::Node& node) {
  return is_one_of(node, {"coalesce"}) && node.operands.size() > 1 &&
         std::ranges::all_of(node.operands,
                             [&](const expr::Node& each) { return each.offset == node.offset; });
}

expr::Node perhaps_read(expr::Node column) {
  if (column.kind == expr::Node::Kind::kMember) {
    column.name.insert(column.name.begin(), kPerhapsRead);
  }
  return column;
}

bool has_column(const TableRows* rows, const std::string& column) {
  return rows != nullptr && std::ranges::count(rows->columns(), column) > 0;
}

bool is_text_literal(const expr::Node& node) {
  return node.kind == expr::Node::Kind::kLiteral && node.value.get().is(Type::kText);
}

bool is_word(Value cell) {
  return !cell.is_null() && to_number(cell).is_null() &&
         !(cell.is(Type::kText) && trim(cell.as_text()).empty());
}

// Finds the first row whose cell in that column passes the test.
template <typename Test>
std::optional<std::size_t> find_cell(const TableRows& rows, const std::string& column, Test test) {
  Arena arena;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Arena::Scope scope(arena);
    if (test(rows.row(index, arena).member(column))) {
      return index;
    }
  }
  return std::nullopt;
}

// Such as `8 °C` or `-15,5`. A date, a time of day and a version have further digits.
bool is_miswritten_number(Value cell) {
  constexpr std::string_view kDigits = "0123456789";
  if (!cell.is(Type::kText) || !is_word(cell)) {
    return false;
  }
  std::string_view rest = trim(cell.as_text());
  const auto skip = [&](std::string_view characters) {
    const std::size_t count = std::min(rest.find_first_not_of(characters), rest.size());
    rest.remove_prefix(count);
    return count > 0;
  };
  skip("+-\u2212");
  const bool has_digits = skip(kDigits);
  if (skip(".,")) {
    skip(kDigits);
  }
  return has_digits && rest.find_first_of(kDigits) == std::string_view::npos;
}

bool has_numbers(const TableRows* rows, const std::string& column) {
  return rows != nullptr && find_cell(*rows, column, [](Value cell) {
           return to_number(cell).is_number() || is_miswritten_number(cell);
         });
}

}  // namespace

void ColumnReadFinder::note_field(Fingerprint meaning, const expr::Node& value,
                                  const Layout& layout) {
  if (Columns columns = visit(value, layout); !columns.empty()) {
    cells_[meaning.bits()] = std::move(columns);
  }
}

void ColumnReadFinder::note_times(std::size_t table) {
  reads_[table][std::string(kTimesColumn)] = ReadAs::kTimes;
}

ColumnReadFinder::Columns ColumnReadFinder::visit(const expr::Node& node, const Layout& layout) {
  using Kind = expr::Node::Kind;
  if (rows_.empty()) {
    return {};
  }
  if (node.kind == Kind::kField) {
    const auto found = cells_.find(layout.meaning(node.name).bits());
    return found != cells_.end() ? found->second : Columns();
  }
  if (node.kind == Kind::kMember && node.operands.front().kind == Kind::kField) {
    const auto row = rows_.find(layout.meaning(node.operands.front().name).bits());
    if (row == rows_.end()) {
      return {};
    }
    reads_[row->second].try_emplace(node.name, ReadAs::kAnything);
    return {{row->second, node.name}};
  }
  Columns handed_on;
  const bool is_bare = is_bare_sql_name(node);
  for (std::size_t operand = 0; operand < node.operands.size(); ++operand) {
    const expr::Node& each = node.operands[operand];
    for (const auto& column : is_bare ? visit(perhaps_read(each), layout) : visit(each, layout)) {
      ReadAs& read = reads_[column.first][column.second];
      read = std::max(read, need_of(node, operand));
      if (hands_on(node, operand) && std::ranges::count(handed_on, column) == 0) {
        handed_on.push_back(column);
      }
    }
  }
  return handed_on;
}

ReadAs ColumnReadFinder::need_of(const expr::Node& node, std::size_t operand) const {
  if (is_one_of(node, {"*", "/", "%", "sum", "avg"})) {
    return ReadAs::kNumber;
  }
  if (is_one_of(node, {"<", "<=", ">", ">=", "between"})) {
    if (std::ranges::any_of(node.operands, expr::is_number_literal)) {
      return ReadAs::kNumber;
    }
    return std::ranges::any_of(node.operands, is_text_literal) ? ReadAs::kAnything
                                                               : ReadAs::kNumberOrText;
  }
  if (is_one_of(node, {"+", "-", "number", "int", "double"})) {
    return ReadAs::kNumberOrText;
  }
  const std::optional<expr::Callee> callee = node.kind == expr::Node::Kind::kCall
                                                 ? expr::find_function(node.name, registry_)
                                                 : std::nullopt;
  std::string letters(callee && callee->builtin != nullptr ? callee->builtin->parameters : "");
  std::erase(letters, '|');
  const bool is_number =
      operand < letters.size() && (letters[operand] == 'n' || letters[operand] == 'i');
  return is_number ? ReadAs::kNumber : ReadAs::kAnything;
}

Status check_columns(const Table& table, const TableRows& rows, const TableRows* earlier) {
  const std::vector<std::string_view> columns(rows.columns().begin(), rows.columns().end());
  for (const auto& [name, read] : table.reads) {
    const bool is_optional = name.starts_with(kPerhapsRead);
    const std::string column = name.substr(is_optional ? 1 : 0);
    if (!has_column(&rows, column) && (!is_optional || has_column(earlier, column))) {
      const std::string mend = printable(suggest_among(column, columns), 1000);
      return Error{fmt::format("the configuration reads `{}.{}`, but there is no such column{}{}",
                               table.name, column, mend.empty() ? "" : "; ", mend)};
    }
    std::vector<TimetableEntry> entries;
    if (Status times = read == ReadAs::kTimes ? read_times(table, rows, entries) : Status();
        !times) {
      return times;
    }
    const bool takes_words = read == ReadAs::kAnything || read == ReadAs::kTimes;
    const std::optional<std::size_t> index =
        takes_words ? std::nullopt : find_cell(rows, column, is_word);
    if (index && ((read == ReadAs::kNumber && !is_optional) || has_numbers(&rows, column) ||
                  has_numbers(earlier, column))) {
      Arena arena;
      const Value row = rows.row(*index, arena);
      return Error{fmt::format("`{}` is read as a number, but for `{}` it is `{}`", column,
                               label_of_row(table, row),
                               printable(to_text(row.member(column)), 40))};
    }
  }
  return {};
}

std::string label_of_row(const Table& table, Value row) {
  std::vector<std::string> parts;
  parts.reserve(table.key.size());
  for (const std::string& column : table.key) {
    parts.push_back(printable(to_text(row.member(column)), 40));
  }
  return fmt::format("{}", fmt::join(parts, "/"));
}

}  // namespace weir::plan
