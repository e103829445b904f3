// MATCH_RECOGNIZE. Its PATTERN is read by the parser of the step `pattern`.
#include <array>
#include <utility>

#include "sql/reader.h"

namespace weir::sql {
namespace {

constexpr auto kLackingInPattern = std::to_array<Lacking>({
    {"permute (", "PERMUTE", "write each order, with | between them"},
    {"{ -", "an exclusion, {- -},", ""},
    {"^", "an anchor in a pattern", ""},
});

void read_measures(Reader& reader, Recognize& recognize) {
  if (!reader.accept("MEASURES")) {
    return;
  }
  do {
    Node value = reader.expression();
    reader.expect("AS");
    recognize.measures.push_back({std::move(value), reader.name("a name")});
  } while (reader.accept(","));
}

void read_skip(Reader& reader, Recognize& recognize) {
  if (!reader.accept("AFTER")) {
    return;
  }
  reader.expect("MATCH SKIP");
  if (reader.accept("PAST")) {
    reader.expect("LAST ROW");
    return;
  }
  reader.expect("TO");
  if (reader.accept("NEXT ROW")) {
    recognize.rules.skip = plan::Skip::kToNext;
    return;
  }
  const bool first = reader.accept("FIRST");
  if (!first) {
    reader.accept("LAST");
  }
  recognize.rules.skip = first ? plan::Skip::kToFirstOf : plan::Skip::kToLastOf;
  recognize.skip_to = reader.name("a symbol");
}

// The pattern's own parser would only call these unexpected, or take PERMUTE for a symbol.
void refuse_within_pattern(const Reader& reader) {
  expr::TokenStream ahead = reader.tokens();
  Reader scout(ahead, reader.statement());
  for (int open = 1; open > 0 && ahead.peek().kind != expr::Token::Kind::kEnd; ahead.take()) {
    scout.refuse(kLackingInPattern);
    if (ahead.peek().kind == expr::Token::Kind::kProperty) {
      ahead.fail(unsupported(scout.offset(), "an anchor in a pattern", ""));
    }
    open += static_cast<int>(scout.at("(")) - static_cast<int>(scout.at(")"));
  }
  if (ahead.error()) {
    reader.tokens().fail(*ahead.error());
  }
}

}  // namespace

Recognize read_recognize(Reader& reader) {
  Recognize recognize{.rules = {.strict = true}, .offset = reader.offset()};
  reader.expect("MATCH_RECOGNIZE (");
  recognize.partition = reader.partition_by();
  recognize.order = reader.order_by();
  read_measures(reader, recognize);
  reader.refuse({"all rows", "ALL ROWS PER MATCH", "write ONE ROW PER MATCH"});
  reader.accept("ONE ROW PER MATCH");
  read_skip(reader, recognize);
  reader.expect("PATTERN (");
  refuse_within_pattern(reader);
  recognize.match = plan::read_match(reader.tokens());
  reader.expect(")");
  if (reader.accept("WITHIN")) {
    recognize.rules.within = reader.period();
  }
  reader.refuse({"subset", "SUBSET", ""});
  reader.expect("DEFINE");
  do {
    Word symbol = reader.name("a symbol");
    reader.expect("AS");
    recognize.define.push_back({reader.expression(), std::move(symbol)});
  } while (reader.accept(","));
  reader.expect(")");
  return recognize;
}

}  // namespace weir::sql
