// FROM: names, sub-queries, window table functions and joins.
#include <array>
#include <utility>

#include "sql/reader.h"

namespace weir::sql {
namespace {

constexpr auto kLackingRelations = std::to_array<Lacking>({
    {"unnest (", "UNNEST", "a source's `each` makes a record of every element"},
    {"lateral", "LATERAL", ""},
    {"cumulate (", "CUMULATE", "the step `aggregate` has `early`"},
});

constexpr auto kLackingJoins = std::to_array<Lacking>({
    {"right", "RIGHT JOIN", "swap the sides, and write LEFT JOIN"},
    {"full", "FULL JOIN", "write UNION ALL of two left joins"},
    {"cross", "CROSS JOIN", "write JOIN ... ON"},
    {"natural", "NATURAL JOIN", "write JOIN ... ON, or USING"},
});

Relation read_named_or_nested(Reader& reader) {
  Relation relation{.name = {.offset = reader.offset()}};
  expr::TokenStream& tokens = reader.tokens();
  if (reader.accept("(")) {
    relation.query = read_query(reader);
    reader.expect(")");
    return relation;
  }
  if (tokens.peek().kind == expr::Token::Kind::kProperty) {
    relation.name.text = "$" + tokens.take().text;
  } else {
    relation.name = reader.name("a source, a pipeline or a sub-query");
  }
  if (reader.at("(")) {
    tokens.fail(unsupported(relation.name.offset, "the table function " + relation.name.text,
                            "there are TUMBLE, HOP and SESSION"));
  }
  reader.statement().inputs.push_back(relation.name);
  return relation;
}

plan::TimeWindow read_grid(Reader& reader, bool hops) {
  plan::TimeWindow grid;
  grid.size = grid.every = reader.period();
  if (hops) {
    reader.expect(",");
    grid.size = reader.period();
  }
  if (reader.accept(",")) {
    const Duration offset = reader.duration();
    grid.offset = offset - (floor_div(offset, grid.every) * grid.every);
  }
  return grid;
}

Relation read_window_function(Reader& reader) {
  Window window{.offset = reader.offset()};
  const expr::Token& function = reader.tokens().take();
  reader.expect("(");
  if (reader.tokens().peek(1).is("=>")) {
    reader.tokens().fail(unsupported(reader.offset(), "a named argument", "give them in order"));
  }
  if (!reader.at("(")) {
    reader.expect("TABLE");
  }
  Relation relation = read_named_or_nested(reader);
  if (function.is("session") && reader.accept("PARTITION BY")) {
    const bool bracketed = reader.accept("(");
    do {
      window.partition.push_back(reader.expression());
    } while (!reader.at(", descriptor (") && reader.accept(","));
    reader.expect(bracketed ? ")" : "");
  }
  reader.expect(", DESCRIPTOR (");
  window.time = reader.expression();
  reader.expect(") ,");
  if (function.is("session")) {
    window.spec.shape = plan::SessionWindow{.gap = reader.period()};
  } else {
    window.spec.shape = read_grid(reader, function.is("hop"));
  }
  reader.expect(")");
  relation.window = std::move(window);
  return relation;
}

Relation read_relation(Reader& reader, std::optional<Node>* as_of) {
  const bool wrapped = reader.accept("TABLE (");
  reader.refuse(kLackingRelations);
  const bool windowed = reader.at("tumble (") || reader.at("hop (") || reader.at("session (");
  Relation relation = windowed ? read_window_function(reader) : read_named_or_nested(reader);
  reader.expect(wrapped ? ")" : "");
  if (as_of != nullptr && reader.accept("FOR")) {
    reader.expect("SYSTEM_TIME AS OF");
    *as_of = reader.expression();
  }
  if (reader.at("match_recognize")) {
    if (windowed) {
      reader.refuse({"match_recognize", "MATCH_RECOGNIZE on a window table function",
                     "group the windows in a sub-query"});
    }
    relation.recognize = read_recognize(reader);
  }
  relation.alias = reader.alias();
  if (relation.alias.text.empty()) {
    relation.alias = relation.name;
  }
  reader.refuse({"(", "a list of columns after a table's name", "name them in its SELECT"});
  return relation;
}

void read_join_condition(Reader& reader, Join& join) {
  if (reader.accept("USING (")) {
    do {
      join.shared.push_back(reader.name("a column"));
    } while (reader.accept(","));
    reader.expect(")");
  } else {
    reader.expect("ON");
    join.on = reader.expression();
  }
}

}  // namespace

void read_from(Reader& reader, Select& select) {
  select.from = read_relation(reader, nullptr);
  while (true) {
    reader.refuse(kLackingJoins);
    Join join{.offset = reader.offset()};
    join.keeps_unmatched = reader.accept("LEFT JOIN") || reader.accept("LEFT OUTER JOIN");
    const bool has_condition =
        join.keeps_unmatched || reader.accept("JOIN") || reader.accept("INNER JOIN");
    if (!has_condition && !reader.accept(",")) {
      return;
    }
    reader.statement().uses_time = true;
    join.right = read_relation(reader, &join.as_of);
    if (has_condition) {
      read_join_condition(reader, join);
    }
    select.joins.push_back(std::move(join));
  }
}

}  // namespace weir::sql
