#include "expr/parser.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.h"
#include "base/time_text.h"
#include "expr/grammar.h"
#include "expr/operators.h"
#include "expr/trees.h"

namespace weir::expr {
namespace {

// Enough for `to_text` of the tallest tree, which may put brackets around every operand.
constexpr std::size_t kDeepestNesting = (2 * kTallestTree) + 2;

std::size_t height_of(const Node& node) {
  std::size_t below = 0;
  for (const Node& operand : node.operands) {
    below = std::max(below, height_of(operand));
  }
  return below + 1;
}

template <typename... Nodes>
std::vector<Node> nodes(Nodes... each) {
  std::vector<Node> all;
  (all.push_back(std::move(each)), ...);
  return all;
}

class Parser {
 public:
  Parser(TokenStream& tokens, Dialect* dialect) : tokens_(tokens), dialect_(dialect) {}

  Node expression(Precedence loosest = Precedence::kOr) {
    if (++nesting_ > kDeepestNesting) {
      too_deep(tokens_.peek().offset);
    }
    Node left = prefixed();
    bool compared = false;
    for (auto next = next_infix(); next && *next >= loosest; next = next_infix()) {
      if (compared && *next == Precedence::kComparison) {
        chained_comparison(left);
        break;
      }
      compared = *next == Precedence::kComparison;
      left = *next == Precedence::kIs ? is_test(std::move(left)) : infix(std::move(left), *next);
    }
    --nesting_;
    return left;
  }

 private:
  static std::string operator_name(const Token& token) {
    if (token.is("==")) {
      return "=";
    }
    if (token.is("<>")) {
      return "!=";
    }
    return token.is(token.text) ? to_lower(token.text) : "";
  }

  std::optional<Precedence> next_infix() const {
    const Token& token = tokens_.peek();
    if (token.is("is")) {
      return Precedence::kIs;
    }
    if (!token.is("not")) {
      return infix_precedence(operator_name(token));
    }
    const Token& negated = tokens_.peek(1);
    const bool negatable = negated.kind == Token::Kind::kWord &&
                           infix_precedence(operator_name(negated)) == Precedence::kComparison;
    return negatable ? std::optional(Precedence::kComparison) : std::nullopt;
  }

  Node infix(Node left, Precedence precedence) {
    const bool negated = tokens_.accept("not");
    const Token& token = tokens_.take();
    std::vector<Node> operands = nodes(std::move(left));
    if (token.is("in")) {
      candidates(operands);
    } else {
      operands.push_back(expression(tighter(precedence)));
    }
    if (token.is("between")) {
      tokens_.expect("and");
      operands.push_back(expression(tighter(precedence)));
    } else if ((token.is("like") || token.is("ilike")) && tokens_.accept("escape")) {
      operands.push_back(expression(tighter(precedence)));
    }
    return negate_if(negated, operation(operator_name(token), std::move(operands), token));
  }

  void candidates(std::vector<Node>& operands) {
    if (tokens_.accept("[")) {
      sequence(operands, "]");
    } else if (tokens_.accept("(")) {
      sequence(operands, ")");
    } else {
      tokens_.fail({tokens_.peek().offset, "`in` takes values in brackets",
                    "write `x in (1, 2)`, or `contains(list, x)`"});
    }
  }

  Node is_test(Node left) {
    const Token& token = tokens_.take();
    const bool negated = tokens_.accept("not");
    std::vector<Node> operands = nodes(std::move(left));
    std::string name = "is " + operator_name(tokens_.peek());
    if (tokens_.accept("distinct")) {
      tokens_.expect("from");
      name += " from";
      operands.push_back(expression(Precedence::kJoin));
    } else if (infix_precedence(name)) {
      tokens_.take();
    } else {
      tokens_.unexpected("`null`, `true`, `false` or `distinct from`");
    }
    return negate_if(negated, operation(std::move(name), std::move(operands), token));
  }

  Node prefixed() {
    const Token& token = tokens_.peek();
    if (tokens_.accept("not")) {
      return operation("not", nodes(expression(Precedence::kNot)), token);
    }
    if (!tokens_.accept("-") && !tokens_.accept("+")) {
      return postfixed(primary());
    }
    Node operand = expression(Precedence::kSign);
    if (is_number_literal(operand)) {
      const Value number = operand.value.get();
      return literal_node(token.is("-") ? negate(number) : number, token.offset);
    }
    return operation(token.text, nodes(std::move(operand)), token);
  }

  Node postfixed(Node node) {
    while (tokens_.peek().is(".") || tokens_.peek().is("[")) {
      if (node.kind == Node::Kind::kLiteral) {
        tokens_.fail({node.offset, "a literal has no members",
                      "a field with other signs than letters, digits and _ in its name goes in "
                      "backticks, as in `DS18B20-1`.Temperature"});
        break;
      }
      node = tokens_.take().is(".") ? member(std::move(node)) : index(std::move(node));
    }
    return node;
  }

  Node member(Node whole) {
    const Token& name = tokens_.peek();
    const bool property = name.kind == Token::Kind::kProperty;
    if (!property && name.kind != Token::Kind::kWord && name.kind != Token::Kind::kQuotedName) {
      tokens_.unexpected("a name after `.` (an item of a list is written `list[0]`)");
    }
    tokens_.take();
    return make(Node::Kind::kMember, (property ? "$" : "") + name.text, nodes(std::move(whole)),
                name.offset);
  }

  Node index(Node whole) {
    Node key = expression();
    tokens_.expect("]");
    const std::size_t offset = key.offset;
    if (const Value name = key.value.get(); name.is(Type::kText)) {
      return make(Node::Kind::kMember, std::string(name.as_text()), nodes(std::move(whole)),
                  offset);
    }
    return make(Node::Kind::kIndex, "", nodes(std::move(whole), std::move(key)), offset);
  }

  Node primary() {
    if (dialect_ != nullptr) {
      dialect_->before_value();
    }
    const Token& token = tokens_.peek();
    switch (token.kind) {
      case Token::Kind::kNumber:
        return literal_node(tokens_.take().number, token.offset);
      case Token::Kind::kText:
        return literal_node(Value::text(tokens_.take().text), token.offset);
      case Token::Kind::kQuotedName:
        return make(Node::Kind::kField, tokens_.take().text, {}, token.offset);
      case Token::Kind::kProperty:
        return make(Node::Kind::kProperty, to_lower(tokens_.take().text), {}, token.offset);
      case Token::Kind::kWord:
        return is_reserved(token.text) ? keyword() : word();
      default:
        return bracketed();
    }
  }

  Node bracketed() {
    const Token& token = tokens_.peek();
    if (tokens_.accept("(")) {
      Node inner = expression();
      tokens_.expect(")");
      return inner;
    }
    if (tokens_.accept("[")) {
      std::vector<Node> items;
      sequence(items, "]");
      return operation("list", std::move(items), token);
    }
    tokens_.unexpected("a value");
    return {};
  }

  Node keyword() {
    const Token& token = tokens_.peek();
    if (tokens_.accept("true") || tokens_.accept("false")) {
      return literal_node(Value::boolean(token.is("true")), token.offset);
    }
    if (tokens_.accept("null")) {
      return literal_node({}, token.offset);
    }
    if (tokens_.accept("case")) {
      return case_arms(token);
    }
    if (token.is("on") || token.is("off")) {
      tokens_.fail({token.offset, "bare `" + token.text + "` could be text, a boolean or a field",
                    "write '" + token.text + "' in quotes for the text, `bool(x)` to test a " +
                        "switch, or the name in backticks for a field"});
    }
    tokens_.unexpected("a value");
    return {};
  }

  Node word() {
    const Token& token = tokens_.take();
    if (tokens_.accept("(")) {
      return token.is("cast") || token.is("try_cast") ? cast(token) : call(token);
    }
    if (tokens_.peek().kind == Token::Kind::kText) {
      if (token.is("interval")) {
        return interval(token);
      }
      if (token.is("timestamp")) {
        return operation("cast", nodes(primary(), literal_node(Value::text("time"), 0)), token);
      }
    }
    return make(Node::Kind::kField, token.text, {}, token.offset);
  }

  Node interval(const Token& token) {
    const std::string amount = tokens_.take().text;
    const Result<Duration> duration = parse_duration(amount + " " + to_lower(tokens_.take().text));
    if (!duration) {
      tokens_.fail({token.offset, duration.error().message, "write `interval '5' minute` or `5m`"});
      return {};
    }
    return literal_node(seconds_of(*duration), token.offset);
  }

  Node case_arms(const Token& token) {
    std::vector<Node> operands;
    const bool has_subject = !tokens_.peek().is("when");
    if (has_subject) {
      operands.push_back(expression());
    }
    tokens_.expect("when");
    do {
      operands.push_back(expression());
      tokens_.expect("then");
      operands.push_back(expression());
    } while (tokens_.accept("when"));
    operands.push_back(tokens_.accept("else") ? expression() : literal_node({}, token.offset));
    tokens_.expect("end");
    return operation(has_subject ? "case of" : "case", std::move(operands), token);
  }

  Node cast(const Token& token) {
    Node value = expression();
    tokens_.expect("as");
    const std::optional<std::string_view> type = cast_function(operator_name(tokens_.peek()));
    if (!type) {
      tokens_.unexpected("`bool`, `int`, `double`, `number`, `text` or `time`");
      return {};
    }
    Node function = literal_node(Value::text(*type), tokens_.take().offset);
    tokens_.expect(")");
    return operation("cast", nodes(std::move(value), std::move(function)), token);
  }

  Node call(const Token& token) {
    std::string name = to_lower(token.text);
    if (name == "count" && !tokens_.peek(1).is(")") && tokens_.accept("distinct")) {
      name = "count_distinct";
    }
    std::vector<Node> arguments;
    if (name == "count" && tokens_.accept("*")) {
      tokens_.expect(")");
    } else {
      sequence(arguments, ")");
    }
    Node called =
        filtered(make(Node::Kind::kCall, std::move(name), std::move(arguments), token.offset));
    return dialect_ != nullptr ? dialect_->after_call(std::move(called)) : called;
  }

  Node filtered(Node called) {
    const std::size_t offset = tokens_.peek().offset;
    if (!tokens_.accept("filter")) {
      return called;
    }
    tokens_.expect("(");
    tokens_.expect("where");
    Node condition = expression();
    tokens_.expect(")");
    return make(Node::Kind::kFilter, "", nodes(std::move(called), std::move(condition)), offset);
  }

  void sequence(std::vector<Node>& items, std::string_view closer) {
    if (tokens_.accept(closer)) {
      return;
    }
    do {
      items.push_back(expression());
    } while (tokens_.accept(","));
    if (!tokens_.accept(closer)) {
      tokens_.unexpected("`,` or `" + std::string(closer) + "`");
    }
  }

  Node negate_if(bool negated, Node node) {
    const std::size_t offset = node.offset;
    if (negated) {
      return make(Node::Kind::kOperator, "not", nodes(std::move(node)), offset);
    }
    return node;
  }

  Node operation(std::string name, std::vector<Node> operands, const Token& token) {
    return make(Node::Kind::kOperator, std::move(name), std::move(operands), token.offset);
  }

  // Measures the tree as well as the nesting, since `a + b + ...` grows tall in a loop.
  Node make(Node::Kind kind, std::string name, std::vector<Node> operands, std::size_t offset) {
    Node node{kind, std::move(name), {}, std::move(operands), offset};
    if (height_of(node) > kTallestTree) {
      too_deep(offset);
    } else if (std::optional<SyntaxError> error = find_misused_bars(node)) {
      tokens_.fail(std::move(*error));
    }
    return node;
  }

  void chained_comparison(const Node& left) {
    const Node& middle = (left.name == "not" ? left.operands.front() : left).operands.back();
    if (is_operator(middle, "||")) {
      tokens_.fail(misused_bars(middle));
    }
    tokens_.fail({tokens_.peek().offset, "comparisons cannot be chained",
                  "write `a < x and x < b`, or `x between a and b`"});
  }

  void too_deep(std::size_t offset) {
    tokens_.fail({offset,
                  "the expression is more than " + std::to_string(kTallestTree) + " levels deep",
                  "name its parts with `set`, or write `x in (...)` for a long chain of `or`"});
  }

  TokenStream& tokens_;
  Dialect* dialect_;
  std::size_t nesting_ = 0;
};

}  // namespace

Node read_expression(TokenStream& tokens, Dialect* dialect) {
  return Parser(tokens, dialect).expression();
}

}  // namespace weir::expr
