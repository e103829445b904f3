#include "expr/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <span>
#include <utility>

#include "base/text.h"
#include "base/value_text.h"
#include "expr/grammar.h"
#include "expr/lexer.h"

namespace weir::expr {
namespace {

class Printer {
 public:
  explicit Printer(std::string& out) : out_(out) {}

  void print(const Node& node, Precedence loosest = Precedence::kOr) {
    // `not` is written inside the operators that have a place for it: `x is not null`.
    const bool negated = is_operator(node, "not") && takes_not(node.operands.front());
    const Node& shown = negated ? node.operands.front() : node;
    const bool brackets = precedence_of(shown) < loosest;
    out_ += brackets ? "(" : "";
    if (shown.kind == Node::Kind::kOperator) {
      operation(shown, negated);
    } else {
      term(shown);
    }
    out_ += brackets ? ")" : "";
  }

 private:
  static bool takes_not(const Node& node) {
    const Precedence precedence = precedence_of(node);
    return precedence == Precedence::kIs ||
           (precedence == Precedence::kComparison && is_word(node.name));
  }

  void term(const Node& node) {
    switch (node.kind) {
      case Node::Kind::kField:
        field(node.name);
        break;
      case Node::Kind::kProperty:
        out_ += "$" + node.name;
        break;
      case Node::Kind::kMember:
        print(node.operands[0], Precedence::kPrimary);
        member(node.name);
        break;
      case Node::Kind::kIndex:
        print(node.operands[0], Precedence::kPrimary);
        sequence("[", std::span(node.operands).subspan(1), "]");
        break;
      case Node::Kind::kCall:
        sequence(node.name + "(", node.operands, ")");
        break;
      case Node::Kind::kFilter:
        print(node.operands[0], Precedence::kPrimary);
        sequence(" filter (where ", std::span(node.operands).subspan(1), ")");
        break;
      default:
        literal(node.value.get());
    }
  }

  void operation(const Node& node, bool negated) {
    const Precedence precedence = precedence_of(node);
    if (node.name == "list") {
      sequence("[", node.operands, "]");
    } else if (node.name.starts_with("case")) {
      case_arms(node);
    } else if (node.name == "cast") {
      sequence("cast(", std::span(node.operands).first(1), " as ");
      out_.append(node.operands[1].value.get().as_text()).append(")");
    } else if (precedence == Precedence::kNot) {
      out_ += "not ";
      print(node.operands[0], precedence);
    } else if (precedence == Precedence::kSign) {
      out_ += node.name;
      print(node.operands[0], Precedence::kPrimary);
    } else if (precedence == Precedence::kIs || precedence == Precedence::kComparison) {
      predicate(node, negated);
    } else {
      print(node.operands[0], precedence);
      out_ += " " + node.name + " ";
      print(node.operands[1], tighter(precedence));
    }
  }

  void predicate(const Node& node, bool negated) {
    std::string name = node.name;
    if (negated) {
      name.insert(name.starts_with("is ") ? 3 : 0, "not ");
    }
    print(node.operands[0], Precedence::kJoin);
    out_ += " " + name;
    if (node.name == "in") {
      sequence(" (", std::span(node.operands).subspan(1), ")");
      return;
    }
    const std::string_view before_third = node.name == "between" ? " and " : " escape ";
    for (std::size_t i = 1; i < node.operands.size(); ++i) {
      out_ += i == 1 ? " " : before_third;
      print(node.operands[i], Precedence::kJoin);
    }
  }

  void case_arms(const Node& node) {
    std::span<const Node> rest = node.operands;
    out_ += "case";
    if (node.name == "case of") {
      sequence(" ", rest.first(1), "");
      rest = rest.subspan(1);
    }
    for (; rest.size() > 1; rest = rest.subspan(2)) {
      sequence(" when ", rest.first(1), " then ");
      print(rest[1]);
    }
    sequence(" else ", rest, " end");
  }

  void sequence(std::string_view opener, std::span<const Node> items, std::string_view closer) {
    out_ += opener;
    for (const Node& item : items) {
      out_ += &item == items.data() ? "" : ", ";
      print(item);
    }
    out_ += closer;
  }

  void field(std::string_view name) {
    if (is_word(name) && !is_reserved(name) && !equal_ignoring_case(name, "distinct")) {
      out_ += name;
    } else {
      quote(name, '`');
    }
  }

  void member(std::string_view name) {
    if (is_word(name)) {
      out_.append(".").append(name);
      return;
    }
    out_ += '[';
    quote(name, '\'');
    out_ += ']';
  }

  void literal(Value value) {
    if (value.is(Type::kText)) {
      quote(value.as_text(), '\'');
    } else if (value.is(Type::kDouble)) {
      std::array<char, 32> room{};
      const std::string_view digits(room.data(),
                                    std::to_chars(room.begin(), room.end(), value.as_double()).ptr);
      out_.append(digits).append(digits.find_first_of(".e") == std::string_view::npos ? ".0" : "");
    } else if (value == Value::integer(std::numeric_limits<std::int64_t>::min())) {
      out_ += "0x8000000000000000";  // Its decimal digits, without the sign, are no integer.
    } else {
      append_text(out_, value);
    }
  }

  void quote(std::string_view text, char mark) {
    out_ += mark;
    for (const char c : text) {
      out_.append(c == mark ? 2 : 1, c);
    }
    out_ += mark;
  }

  std::string& out_;
};

void append_doubling_braces(std::string& out, std::string_view text) {
  for (const char c : text) {
    out.append(c == '{' || c == '}' ? 2 : 1, c);
  }
}

void collect_fields(const Node& node, std::vector<std::string>& names) {
  if (node.kind == Node::Kind::kField && std::ranges::find(names, node.name) == names.end()) {
    names.push_back(node.name);
  }
  for (const Node& operand : node.operands) {
    collect_fields(operand, names);
  }
}

}  // namespace

Node Node::field(std::string name) { return {.kind = Kind::kField, .name = std::move(name)}; }

std::string to_text(const Node& node) {
  std::string text;
  Printer(text).print(node);
  return text;
}

std::string to_text(const TemplateSyntax& syntax) {
  std::string text;
  for (const TemplateSyntax::Hole& hole : syntax.holes) {
    append_doubling_braces(text, hole.text_before);
    text += "{" + to_text(hole.value);
    text += hole.format.empty() || hole.format == "..." ? "" : ":";
    text += hole.format + "}";
  }
  append_doubling_braces(text, syntax.text_after);
  return text;
}

std::vector<std::string> fields_read(const Node& node) {
  std::vector<std::string> names;
  collect_fields(node, names);
  return names;
}

}  // namespace weir::expr
