#include "sql/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "base/time_text.h"
#include "sql/reader.h"

namespace weir::sql {
namespace {

constexpr std::size_t kMostTokens = 4096;

constexpr auto kLackingStatements = std::to_array<Lacking>({
    {"with", "WITH", "write a sub-query, or give it a pipeline of its own"},
    {"insert", "INSERT", "write only the SELECT; `to` says where its results go"},
    {"create", "CREATE", "inputs are declared under `sources` and `tables`"},
    {"values", "VALUES", "declare the rows under `tables`"},
    {"update", "UPDATE", ""},
    {"delete", "DELETE", ""},
});

constexpr std::string_view kEndless = "a stream has no end; its results come in time order";

constexpr auto kLackingEndings = std::to_array<Lacking>({
    {"order by", "ORDER BY on a query", kEndless},
    {"limit", "LIMIT", kEndless},
    {"offset", "OFFSET", kEndless},
    {"fetch", "FETCH", kEndless},
    {"union", "UNION without ALL", "write UNION ALL"},
    {"intersect", "INTERSECT", "write a join"},
    {"except", "EXCEPT", "write a LEFT JOIN"},
    {"minus", "MINUS", "write a LEFT JOIN"},
    {"qualify", "QUALIFY", "select the column in a sub-query, and test it in WHERE"},
    {"emit", "EMIT", "the step `aggregate` has `early` and `lateness`"},
});

constexpr std::string_view kUseTableFunction =
    "write FROM TABLE(TUMBLE(...)) and GROUP BY window_start, window_end; or WINDOW 1m";

constexpr auto kLackingGroups = std::to_array<Lacking>({
    {"grouping sets", "GROUPING SETS", ""},
    {"rollup (", "ROLLUP", ""},
    {"cube (", "CUBE", ""},
    {"tumble (", "TUMBLE in GROUP BY", kUseTableFunction},
    {"hop (", "HOP in GROUP BY", kUseTableFunction},
    {"session (", "SESSION in GROUP BY", kUseTableFunction},
});

// Comments become spaces, so that offsets stay the same.
Result<std::string, expr::SyntaxError> without_comments(std::string text, Statement& statement) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    std::size_t length = 0;
    if (rest.front() == '\'' || rest.front() == '"' || rest.front() == '`') {
      at += std::min(rest.find(rest.front(), 1), rest.size());
    } else if (rest.starts_with("--")) {
      length = std::min(rest.find_first_of("\r\n"), rest.size());
      statement.line_comments.push_back({at, at + trim(rest.substr(0, length)).size()});
    } else if (rest.starts_with("/*")) {
      const std::size_t close = rest.find("*/", 2);
      if (close == std::string_view::npos) {
        return expr::SyntaxError{at, "this comment is never closed", "end it with */"};
      }
      length = close + 2;
    }
    std::fill_n(text.begin() + static_cast<std::ptrdiff_t>(at), length, ' ');
  }
  return text;
}

void note_times(std::span<const expr::Token> tokens, Statement& statement) {
  using Kind = expr::Token::Kind;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const expr::Token& token = tokens[i];
    const std::string text = to_lower(token.text);
    if (token.is("proctime") ||
        (token.kind == Kind::kProperty && (text == "time" || text == "arrival"))) {
      statement.uses_time = true;
    } else if (token.is("interval") || (token.kind == Kind::kNumber && parse_duration(text))) {
      statement.durations.insert(token.offset);
      // The parser takes a sign into the literal, and places that at the sign.
      if (i > 0 && (tokens[i - 1].is("-") || tokens[i - 1].is("+"))) {
        statement.durations.insert(tokens[i - 1].offset);
      }
    }
  }
}

// `count(A.*)` is `count(A.$time)`, since every record has a time.
void spell_out_counts(std::span<expr::Token> tokens) {
  for (std::size_t i = 4; i < tokens.size(); ++i) {
    if (tokens[i].is("*") && tokens[i - 1].is(".") && tokens[i - 3].is("(") &&
        tokens[i - 4].is("count")) {
      tokens[i] = {
          .kind = expr::Token::Kind::kProperty, .text = "time", .offset = tokens[i].offset};
    }
  }
}

void read_column(Reader& reader, Select& select) {
  expr::TokenStream& tokens = reader.tokens();
  const std::size_t start = reader.offset();
  const bool qualified = tokens.peek(1).is(".") && tokens.peek(2).is("*");
  if (!qualified && !reader.at("*")) {
    Item item{.value = reader.expression(), .name = reader.alias()};
    item.name.offset = item.name.text.empty() ? start : item.name.offset;
    select.items.push_back(std::move(item));
    return;
  }
  if (select.star) {
    tokens.fail(unsupported(start, "a second `*`", "a lone `*` selects everything"));
  }
  select.star = qualified ? reader.name("a table") : Word{.offset = start};
  select.star_index = select.items.size();
  reader.expect(qualified ? ". *" : "*");
}

void read_columns(Reader& reader, Select& select) {
  reader.refuse({"distinct", "SELECT DISTINCT", "use GROUP BY with a window, or `changed(x)`"});
  if (!reader.at("all ,") && !reader.at("all from") && !reader.at("all as") &&
      !reader.at("all (")) {
    reader.accept("ALL");
  }
  std::vector<Over>* const outer = reader.collect_overs(&select.overs);
  do {
    read_column(reader, select);
  } while (reader.accept(","));
  reader.collect_overs(outer);
}

bool at_named_window(const Reader& reader) {
  return reader.at("window") && reader.tokens().peek(2).is("as");
}

void read_grouping(Reader& reader, Select& select) {
  if (reader.at("group")) {
    select.grouped_at = reader.offset();
    reader.expect("GROUP BY");
    do {
      reader.refuse(kLackingGroups);
      select.group_by.push_back(reader.expression());
    } while (reader.accept(","));
  }
  if (const std::size_t start = reader.offset();
      !at_named_window(reader) && reader.accept("WINDOW")) {
    const Duration size = reader.period();
    const Duration every = reader.accept("EVERY") ? reader.period() : size;
    select.window = Window{.spec = {.shape = plan::TimeWindow{size, every}}, .offset = start};
    select.grouped_at = select.grouped_at.value_or(start);
  }
  if (const std::size_t start = reader.offset(); reader.accept("HAVING")) {
    select.grouped_at = select.grouped_at.value_or(start);
    select.having = reader.expression();
  }
}

void read_named_windows(Reader& reader, Select& select) {
  if (at_named_window(reader)) {
    reader.expect("WINDOW");
    do {
      const Word name = reader.name("a name");
      reader.expect("AS");
      const Over defined = reader.over();
      std::ranges::replace_if(
          select.overs, [&](const Over& over) { return over.name.text == name.text; }, defined);
    } while (reader.accept(","));
  }
  for (const Over& over : select.overs) {
    if (!over.name.text.empty()) {
      reader.tokens().fail({over.name.offset, fmt::format("unknown window `{}`", over.name.text),
                            fmt::format("add WINDOW {} AS (ORDER BY $time ...)", over.name.text)});
    }
  }
}

Select read_select(Reader& reader) {
  Select select{.offset = reader.offset()};
  reader.refuse(kLackingStatements);
  reader.expect("SELECT");
  read_columns(reader, select);
  if (!reader.accept("FROM")) {
    reader.tokens().unexpected("`,` or `FROM`");
  }
  read_from(reader, select);
  if (reader.accept("WHERE")) {
    select.where = reader.expression();
  }
  read_grouping(reader, select);
  read_named_windows(reader, select);
  return select;
}

}  // namespace

Query read_query(Reader& reader) {
  Query query;
  reader.descend();
  do {
    if (reader.accept("(")) {
      std::ranges::move(read_query(reader), std::back_inserter(query));
      reader.expect(")");
    } else {
      query.push_back(read_select(reader));
    }
  } while (reader.accept("UNION ALL"));
  reader.refuse(kLackingEndings);
  reader.ascend();
  return query;
}

Result<Statement, expr::SyntaxError> parse(std::string_view text) {
  Statement statement;
  const auto bare = without_comments(std::string(text), statement);
  if (!bare) {
    return bare.error();
  }
  auto all = expr::tokenize(*bare);
  if (!all) {
    return all.error();
  }
  if (all->size() > kMostTokens) {
    return expr::SyntaxError{(*all)[kMostTokens].offset,
                             fmt::format("a query can have {} words and signs", kMostTokens),
                             "share it out among several pipelines"};
  }
  spell_out_counts(*all);
  note_times(*all, statement);
  expr::TokenStream tokens(std::move(*all));
  Reader reader(tokens, statement);
  statement.query = read_query(reader);
  reader.accept(";");
  if (tokens.peek().kind != expr::Token::Kind::kEnd) {
    tokens.unexpected("the end of the query");
  }
  if (tokens.error()) {
    return *tokens.error();
  }
  return statement;
}

}  // namespace weir::sql
