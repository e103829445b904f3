#include "expr/grammar.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace weir::expr {
namespace {

struct Infix {
  std::string_view name;
  Precedence precedence;
};

constexpr auto kInfixes = std::to_array<Infix>({
    {"or", Precedence::kOr},
    {"and", Precedence::kAnd},
    {"is null", Precedence::kIs},
    {"is true", Precedence::kIs},
    {"is false", Precedence::kIs},
    {"is distinct from", Precedence::kIs},
    {"=", Precedence::kComparison},
    {"!=", Precedence::kComparison},
    {"<", Precedence::kComparison},
    {"<=", Precedence::kComparison},
    {">", Precedence::kComparison},
    {">=", Precedence::kComparison},
    {"between", Precedence::kComparison},
    {"in", Precedence::kComparison},
    {"like", Precedence::kComparison},
    {"ilike", Precedence::kComparison},
    {"||", Precedence::kJoin},
    {"+", Precedence::kSum},
    {"-", Precedence::kSum},
    {"*", Precedence::kProduct},
    {"/", Precedence::kProduct},
    {"%", Precedence::kProduct},
});

struct CastType {
  std::string_view name;
  std::string_view function;
};

constexpr auto kCastTypes = std::to_array<CastType>({
    {"bool", "bool"},
    {"boolean", "bool"},
    {"int", "int"},
    {"integer", "int"},
    {"bigint", "int"},
    {"double", "double"},
    {"float", "double"},
    {"real", "double"},
    {"number", "number"},
    {"numeric", "number"},
    {"decimal", "number"},
    {"text", "text"},
    {"string", "text"},
    {"varchar", "text"},
    {"time", "time"},
    {"timestamp", "time"},
});

constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"and", "case", "else", "false", "not", "null", "off", "on", "or", "then", "true", "when"});

bool looks_like_condition(const Node& node) {
  if (node.kind == Node::Kind::kCall) {
    return node.name == "bool" || node.name == "changed";
  }
  return node.value.get().is(Type::kBool) || precedence_of(node) <= Precedence::kComparison;
}

// `t > 8 || open` parses as `t > (8 || open)`, and `open || n = 3` as `(open || n) = 3`.
bool is_stray_join(const Node& bars, const Node& parent) {
  const Precedence precedence = precedence_of(parent);
  if (precedence != Precedence::kComparison) {
    return precedence <= Precedence::kNot;
  }
  const bool orders =
      parent.name.starts_with('<') || parent.name.starts_with('>') || parent.name == "between";
  return orders || is_number_literal(bars.operands.front()) ||
         std::ranges::any_of(parent.operands, is_number_literal);
}

}  // namespace

std::optional<Precedence> infix_precedence(std::string_view name) {
  const auto found = std::ranges::find(kInfixes, name, &Infix::name);
  return found == kInfixes.end() ? std::nullopt : std::optional(found->precedence);
}

Precedence precedence_of(const Node& node) {
  if (node.kind != Node::Kind::kOperator) {
    return Precedence::kPrimary;
  }
  if (node.name == "not") {
    return Precedence::kNot;
  }
  if (node.operands.size() == 1 && (node.name == "-" || node.name == "+")) {
    return Precedence::kSign;
  }
  return infix_precedence(node.name).value_or(Precedence::kPrimary);
}

std::optional<std::string_view> cast_function(std::string_view type) {
  const auto found = std::ranges::find(kCastTypes, type, &CastType::name);
  return found == kCastTypes.end() ? std::nullopt : std::optional(found->function);
}

bool is_reserved(std::string_view word) {
  return std::ranges::binary_search(kReservedWords, std::string_view(to_lower(word)));
}

SyntaxError misused_bars(const Node& bars) {
  return {bars.offset, "`||` joins text, and is not `or`",
          "write `or` between conditions, or `concat(a, b)` if text was meant"};
}

std::optional<SyntaxError> find_misused_bars(const Node& node) {
  if (is_operator(node, "||") && std::ranges::any_of(node.operands, looks_like_condition)) {
    return misused_bars(node);
  }
  for (const Node& operand : node.operands) {
    if (is_operator(operand, "||") && is_stray_join(operand, node)) {
      return misused_bars(operand);
    }
  }
  return std::nullopt;
}

}  // namespace weir::expr
