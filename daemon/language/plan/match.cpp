#include "plan/match.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/time_text.h"

namespace weir::plan {
namespace {

using expr::Token;

constexpr std::size_t kDeepestBrackets = 32;
constexpr std::int64_t kLargestCount = 1000;

bool is_name(const Token& token) {
  return token.kind == Token::Kind::kWord || token.kind == Token::Kind::kQuotedName;
}

class MatchParser {
 public:
  explicit MatchParser(expr::TokenStream& tokens) : tokens_(tokens) {}

  Match choice() {
    Match all{.kind = Match::Kind::kChoice, .offset = tokens_.peek().offset};
    do {
      all.parts.push_back(sequence());
    } while (tokens_.accept("|"));
    return unwrapped(std::move(all));
  }

 private:
  static Match unwrapped(Match list) {
    return list.parts.size() == 1 ? std::move(list.parts.front()) : std::move(list);
  }

  Match sequence() {
    Match all{.kind = Match::Kind::kSequence, .offset = tokens_.peek().offset};
    do {
      all.parts.push_back(quantified(element()));
    } while (tokens_.peek().kind != Token::Kind::kEnd && !tokens_.peek().is(")") &&
             !tokens_.peek().is("|"));
    return unwrapped(std::move(all));
  }

  Match element() {
    const Token& token = tokens_.peek();
    if (token.is("(")) {
      return bracketed();
    }
    if (token.is("no") && tokens_.peek(1).is("(")) {
      return absence();
    }
    if (token.is("permute") && tokens_.peek(1).is("(")) {
      fail("`PERMUTE` is not supported", "list the orders, as in `(a b | b a)`");
    } else if (token.is("^") || token.kind == Token::Kind::kProperty) {
      fail("the anchors `^` and `$` are not supported", "a stream has no first or last record");
    } else if (at_exclusion()) {
      fail("exclusion with `{- -}` is not supported", "a match gives one record in any case");
    }
    return {.symbol = symbol(), .offset = token.offset};
  }

  bool at_exclusion() const { return tokens_.peek().is("{") && tokens_.peek(1).is("-"); }

  std::string symbol() {
    if (!is_name(tokens_.peek())) {
      fail("expected a symbol here", "write symbols one after another, as in `low (mid | high)+`");
    }
    return tokens_.take().text;
  }

  Match bracketed() {
    if (++depth_ > kDeepestBrackets) {
      fail(fmt::format("brackets are more than {} deep", kDeepestBrackets), "");
      return {};
    }
    tokens_.take();
    Match inner = choice();
    expect(")", "close the bracket");
    --depth_;
    return inner;
  }

  Match absence() {
    constexpr std::string_view kForm = "write `no(symbol, 30s)`";
    Match match{.kind = Match::Kind::kAbsence, .offset = tokens_.take().offset};
    tokens_.take();
    match.symbol = symbol();
    expect(",", kForm);
    std::string text;
    const std::size_t offset = tokens_.peek().offset;
    while (tokens_.peek().kind == Token::Kind::kNumber || is_name(tokens_.peek())) {
      text += (text.empty() ? "" : " ") + tokens_.take().text;
    }
    const Result<Duration> wait = parse_duration(text);
    if (!wait || *wait <= 0) {
      tokens_.fail({offset, wait ? "the wait must be longer than 0" : wait.error().message,
                    std::string(kForm)});
    } else {
      match.wait = *wait;
    }
    expect(")", kForm);
    return match;
  }

  Match quantified(Match body) {
    Match repeat{.kind = Match::Kind::kRepeat, .offset = tokens_.peek().offset};
    if (tokens_.accept("?")) {
      repeat.most = 1;
    } else if (tokens_.accept("+")) {
      repeat.least = 1;
    } else if (!at_exclusion() && tokens_.accept("{")) {
      bounds(repeat);
    } else if (!tokens_.accept("*")) {
      return body;
    }
    repeat.reluctant = tokens_.accept("?");
    repeat.parts.push_back(std::move(body));
    return repeat;
  }

  void bounds(Match& repeat) {
    repeat.least = tokens_.peek().is(",") ? 0 : count();
    if (!tokens_.accept(",")) {
      repeat.most = repeat.least;
    } else if (!tokens_.peek().is("}")) {
      repeat.most = count();
    }
    expect("}", "write {n}, {n,} or {n,m}");
    if (repeat.most && (*repeat.most == 0 || *repeat.most < repeat.least)) {
      tokens_.fail({repeat.offset, "this allows no repetition at all",
                    "the upper bound must be at least 1, and at least the lower"});
    }
  }

  std::size_t count() {
    const Token& token = tokens_.peek();
    if (!token.number.is(Type::kInt) || token.number.as_int() > kLargestCount ||
        token.text.find_first_not_of("0123456789") != std::string::npos) {
      fail(fmt::format("expected a whole number up to {}", kLargestCount),
           "write {n}, {n,} or {n,m}");
      return 0;
    }
    return static_cast<std::size_t>(tokens_.take().number.as_int());
  }

  void expect(std::string_view spelling, std::string_view mend) {
    if (!tokens_.accept(spelling)) {
      fail(fmt::format("expected `{}` here", spelling), mend);
    }
  }

  void fail(std::string message, std::string_view mend) {
    tokens_.fail({tokens_.peek().offset, std::move(message), std::string(mend)});
  }

  expr::TokenStream& tokens_;
  std::size_t depth_ = 0;
};

std::string symbol_text(const std::string& symbol) {
  const std::string lower = to_lower(symbol);
  // Before a bracket, these two would be read as calls.
  const bool special = lower == "no" || lower == "permute";
  return special ? "`" + symbol + "`" : expr::to_text(expr::Node::field(symbol));
}

std::string quantifier_text(const Match& repeat) {
  if (!repeat.most) {
    const std::string sign = repeat.least == 1 ? "+" : "*";
    return repeat.least > 1 ? fmt::format("{{{},}}", repeat.least) : sign;
  }
  if (repeat.least == *repeat.most) {
    return fmt::format("{{{}}}", repeat.least);
  }
  return *repeat.most == 1 ? "?" : fmt::format("{{{},{}}}", repeat.least, *repeat.most);
}

std::string part_text(const Match& part, const Match& whole) {
  const bool binds_tighter =
      part.parts.empty() ||
      (part.kind == Match::Kind::kRepeat && whole.kind != Match::Kind::kRepeat) ||
      (part.kind == Match::Kind::kSequence && whole.kind == Match::Kind::kChoice);
  return binds_tighter ? to_text(part) : "(" + to_text(part) + ")";
}

}  // namespace

Match read_match(expr::TokenStream& tokens) { return MatchParser(tokens).choice(); }

Result<Match, expr::SyntaxError> parse_match(std::string_view text) {
  Result<std::vector<Token>, expr::SyntaxError> all = expr::tokenize(text);
  if (!all) {
    return all.error();
  }
  expr::TokenStream tokens(std::move(*all));
  Match match = read_match(tokens);
  if (tokens.peek().kind != Token::Kind::kEnd) {
    tokens.fail({tokens.peek().offset, "this closes no bracket", ""});
  }
  if (const std::optional<expr::SyntaxError>& error = tokens.error()) {
    return *error;
  }
  return match;
}

std::string to_text(const Match& match) {
  if (match.kind == Match::Kind::kSymbol) {
    return symbol_text(match.symbol);
  }
  if (match.kind == Match::Kind::kAbsence) {
    return fmt::format("no({}, {})", symbol_text(match.symbol), format_duration(match.wait));
  }
  const std::string_view between = match.kind == Match::Kind::kChoice ? " | " : " ";
  std::string text;
  for (const Match& part : match.parts) {
    text += text.empty() ? "" : between;
    text += part_text(part, match);
  }
  if (match.kind == Match::Kind::kRepeat) {
    text += quantifier_text(match) + (match.reluctant ? "?" : "");
  }
  return text;
}

}  // namespace weir::plan
