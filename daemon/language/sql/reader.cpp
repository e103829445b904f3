#include "sql/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "expr/calls.h"

namespace weir::sql {
namespace {

using expr::Token;

constexpr std::size_t kDeepestQuery = 16;

constexpr std::string_view kUseArrival = "write `$arrival` for the gateway's time";
constexpr std::string_view kUseHold = "it needs `hold`, so use it in an `aggregate` step";

// Left to the expression parser, most of these would be read as fields.
constexpr auto kLackingValues = std::to_array<Lacking>({
    {"select", "a sub-query as a value", "put it in FROM, or join with it"},
    {"exists (", "EXISTS", "write a join"},
    {"distinct", "DISTINCT in an aggregate other than COUNT", ""},
    {"current_timestamp", "CURRENT_TIMESTAMP", kUseArrival},
    {"current_time", "CURRENT_TIME", kUseArrival},
    {"current_date", "CURRENT_DATE", kUseArrival},
    {"localtimestamp", "LOCALTIMESTAMP", kUseArrival},
    {"localtime", "LOCALTIME", kUseArrival},
    {"array [", "ARRAY[...]", "write `[1, 2]`"},
    {"map [", "MAP[...]", "write `map('a', 1)`"},
    {"row (", "ROW(...)", "write `map('a', 1)`"},
    {"extract (", "EXTRACT", "write `hour(t)`, `day(t)` and so on"},
    {"timestampdiff (", "TIMESTAMPDIFF", "one time minus another gives seconds"},
    {"timestampadd (", "TIMESTAMPADD", "write `t + INTERVAL '5' MINUTE`"},
    {"classifier (", "CLASSIFIER", ""},
    {"match_number (", "MATCH_NUMBER", ""},
    {"next (", "NEXT", "give the following row a symbol of its own"},
    {"lead (", "LEAD", "look back from the later row, with LAG"},
    {"rank (", "RANK", ""},
    {"dense_rank (", "DENSE_RANK", ""},
    {"percent_rank (", "PERCENT_RANK", ""},
    {"cume_dist (", "CUME_DIST", ""},
    {"ntile (", "NTILE", ""},
    {"time_avg (", "`time_avg` in a query", kUseHold},
    {"integral (", "`integral` in a query", kUseHold},
    {"duration (", "`duration` in a query", kUseHold},
    {"coverage (", "`coverage` in a query", kUseHold},
    {"listagg (", "LISTAGG", "write `join(collect(x), ',')`"},
});

constexpr auto kLackingAfterCall = std::to_array<Lacking>({
    {"within group", "WITHIN GROUP", "write `percentile(x, 0.95)`"},
    {"ignore nulls", "IGNORE NULLS", "FIRST_VALUE, LAST_VALUE and `prev(x)` pass over nulls"},
    {"respect nulls", "RESPECT NULLS", ""},
});

// Words that may follow a column or a table, and so are no alias without AS.
constexpr auto kClauseWords = std::to_array<std::string_view>(
    {"all",   "cross",   "emit",   "except", "fetch",     "for",   "from",   "full",
     "group", "having",  "inner",  "into",   "intersect", "join",  "left",   "limit",
     "minus", "natural", "offset", "on",     "order",     "outer", "over",   "qualify",
     "right", "select",  "to",     "union",  "using",     "where", "window", "match_recognize"});

struct Synonym {
  std::string_view standard;
  std::string_view ours;
};

constexpr auto kSynonyms = std::to_array<Synonym>({
    {"first_value", "first"},
    {"last_value", "last"},
    {"stddev_samp", "stddev"},
    {"var_samp", "variance"},
});

}  // namespace

bool Reader::at(std::string_view phrase) const {
  for (std::size_t ahead = 0;; ++ahead) {
    const std::size_t space = phrase.find(' ');
    if (!tokens_.peek(ahead).is(phrase.substr(0, space))) {
      return false;
    }
    if (space == std::string_view::npos) {
      return true;
    }
    phrase.remove_prefix(space + 1);
  }
}

bool Reader::accept(std::string_view phrase) {
  const bool found = at(phrase);
  if (found) {
    expect(phrase);
  }
  return found;
}

void Reader::expect(std::string_view phrase) {
  for (std::size_t start = 0; start < phrase.size();) {
    const std::size_t end = std::min(phrase.find(' ', start), phrase.size());
    tokens_.expect(phrase.substr(start, end - start));
    start = end + 1;
  }
}

void Reader::refuse(std::span<const Lacking> all) {
  for (const Lacking& lacking : all) {
    if (at(lacking.phrase)) {
      tokens_.fail(unsupported(offset(), lacking.name, lacking.mend));
    }
  }
}

bool Reader::at_name() const {
  const Token& token = tokens_.peek();
  const auto is_it = [&](std::string_view word) { return token.is(word); };
  return token.kind == Token::Kind::kQuotedName ||
         (token.kind == Token::Kind::kWord && std::ranges::none_of(kClauseWords, is_it));
}

Word Reader::name(std::string_view wanted) {
  const Token& token = tokens_.peek();
  if (token.kind == Token::Kind::kText) {
    tokens_.fail({token.offset, fmt::format("expected {}, but found text in quotes", wanted),
                  "an odd name goes in backticks"});
  } else if (token.text.empty() || token.is("from") ||
             (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kQuotedName)) {
    tokens_.unexpected(wanted);
  }
  return {tokens_.take().text, token.offset};
}

Word Reader::alias() {
  return accept("AS") || at_name() ? name("a name") : Word{.offset = offset()};
}

Duration Reader::duration() {
  statement_.uses_time = true;
  const std::size_t start = offset();
  std::string text;
  if (accept("INTERVAL")) {
    if (tokens_.peek().kind != Token::Kind::kText) {
      tokens_.unexpected("an amount in quotes, as in INTERVAL '5' MINUTE");
    }
    text = tokens_.take().text;
    text += " " + to_lower(tokens_.take().text);
  } else if (tokens_.peek().kind == Token::Kind::kNumber) {
    text = tokens_.take().text;
    if (parse_number(text).is_number() && parse_duration("1 " + tokens_.peek().text)) {
      text += " " + tokens_.take().text;
    }
  } else {
    tokens_.unexpected("a duration such as INTERVAL '5' MINUTE or 5m");
  }
  const bool negative = text.starts_with('-');
  const Result<Duration> read = parse_duration(std::string_view(text).substr(negative ? 1 : 0));
  if (!read) {
    tokens_.fail({start, read.error().message, "write INTERVAL '5' MINUTE or 5m"});
    return 0;
  }
  return negative ? -*read : *read;
}

Duration Reader::period() {
  const std::size_t start = offset();
  const Duration read = duration();
  if (read <= 0) {
    tokens_.fail({start, "this duration must be more than 0", ""});
  }
  return std::max<Duration>(read, 1);
}

Node Reader::expression() { return expr::read_expression(tokens_, this); }

std::vector<Node> Reader::expressions() {
  std::vector<Node> all;
  do {
    all.push_back(expression());
  } while (accept(","));
  return all;
}

std::vector<Node> Reader::partition_by() {
  return accept("PARTITION BY") ? expressions() : std::vector<Node>();
}

Node Reader::order_by() {
  if (!accept("ORDER BY")) {
    tokens_.unexpected("`ORDER BY $time`");
  }
  statement_.uses_time = true;
  Node order = expression();
  accept("ASC");
  refuse({"desc", "ORDER BY ... DESC", "a stream can only be read forwards"});
  refuse({",", "ordering by a second column", "records of one time keep their order of arrival"});
  return order;
}

Over Reader::over() {
  Over over{.offset = offset()};
  std::vector<Over>* const outer = collect_overs(nullptr);
  expect("(");
  over.partition = partition_by();
  over.order = order_by();
  over.frame = frame();
  expect(")");
  collect_overs(outer);
  return over;
}

plan::PerRecordWindow Reader::frame() {
  plan::PerRecordWindow frame;
  refuse({"groups", "a frame of GROUPS", "write ROWS or RANGE"});
  const bool rows = accept("ROWS");
  if (!rows && !accept("RANGE")) {
    return frame;
  }
  const bool between = accept("BETWEEN");
  const Token& reach = tokens_.peek();
  if (rows && reach.number.is(Type::kInt) && parse_number(reach.text).is_number()) {
    frame.count = std::min(tokens_.take().number.as_int(), kNever - 1) + 1;
  } else if (!accept("UNBOUNDED")) {
    if (rows) {
      tokens_.unexpected("a number of rows, or UNBOUNDED");
    }
    // The frame includes its start, and a window of Weir's leaves it out.
    frame.size = period() + 1;
  }
  constexpr Lacking kAhead{"following", "FOLLOWING", "a frame ends at CURRENT ROW"};
  refuse(kAhead);
  expect("PRECEDING");
  if (between) {
    expect("AND");
    if (!accept("CURRENT ROW")) {
      tokens_.fail(unsupported(offset(), "a frame that ends anywhere but at CURRENT ROW", ""));
    }
  }
  refuse({"exclude", "EXCLUDE", ""});
  return frame;
}

std::vector<Over>* Reader::collect_overs(std::vector<Over>* overs) {
  return std::exchange(overs_, overs);
}

void Reader::descend() {
  if (++depth_ > kDeepestQuery) {
    tokens_.fail({offset(), fmt::format("queries are nested more than {} deep", kDeepestQuery),
                  "give the inner ones pipelines of their own"});
  }
}

void Reader::before_value() {
  refuse(kLackingValues);
  const Token& token = tokens_.peek();
  const Token& next = tokens_.peek(1);
  if (token.is("from")) {
    tokens_.fail({token.offset, "expected a value, but found `FROM`",
                  "a field of that name goes in backticks"});
  } else if (token.is("interval") && next.kind == Token::Kind::kNumber) {
    tokens_.fail({next.offset, "the amount of an INTERVAL goes in quotes",
                  "write INTERVAL '5' MINUTE or 5m"});
  } else if ((token.is("final") || token.is("running")) && tokens_.peek(2).is("(") &&
             next.kind == Token::Kind::kWord && !next.is("in") && !next.is("and") &&
             !next.is("or") && !next.is("from")) {
    tokens_.fail(unsupported(token.offset, "RUNNING or FINAL before a call",
                             "leave it out: MEASURES are final, and DEFINE is running"));
  }
}

Node Reader::after_call(Node call) {
  Node& called = call.kind == Node::Kind::kFilter ? call.operands.front() : call;
  if (const auto found = std::ranges::find(kSynonyms, called.name, &Synonym::standard);
      found != kSynonyms.end()) {
    called.name = found->ours;
  }
  if (const auto callee = expr::find_function(called.name, {});
      callee && callee->remembering != nullptr) {
    statement_.uses_time = true;
  }
  if (called.name == "proctime" && called.operands.empty()) {
    return {.kind = Node::Kind::kProperty, .name = "arrival", .offset = call.offset};
  }
  refuse(kLackingAfterCall);
  const std::size_t start = offset();
  if (!accept("OVER")) {
    if (called.name == "lag" || called.name == "row_number") {
      tokens_.unexpected("`OVER`");
    }
    return call;
  }
  if (overs_ == nullptr) {
    tokens_.fail({start, "OVER can only be used in the columns of SELECT",
                  "select it in a sub-query, and use that column here"});
    return call;
  }
  if (holds_over(call)) {
    tokens_.fail(unsupported(start, "OVER inside OVER", "select the inner one in a sub-query"));
  }
  Over window = at("(") ? over() : Over{.name = name("a window"), .offset = start};
  Node wrapped{.kind = Node::Kind::kCall, .name = std::string(kOverCall), .offset = call.offset};
  wrapped.operands.push_back(std::move(call));
  wrapped.operands.push_back({.value = KeptValue(Value::integer(std::ssize(*overs_)))});
  overs_->push_back(std::move(window));
  return wrapped;
}

}  // namespace weir::sql
