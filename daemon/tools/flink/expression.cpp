#include "flink/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/value_text.h"
#include "expr/trees.h"

namespace weir::flink {
namespace {

using Kind = Node::Kind;

Sql literal_of(Value value) {
  if (value.is(Type::kDouble)) {
    // Without an exponent it would be a DECIMAL.
    const std::string digits = fmt::format("{}", value.as_double());
    return {digits.find('e') == std::string::npos ? digits + "E0" : digits, SqlType::kDouble};
  }
  if (value.is(Type::kTime)) {
    return {fmt::format("TO_TIMESTAMP_LTZ({}, 3)", value.as_time() / kMillisecond), SqlType::kTime};
  }
  if (value.is(Type::kText)) {
    // A bare literal is a CHAR, which CASE would pad with spaces.
    return {fmt::format("CAST({} AS STRING)", text_of(value.as_text())),
            SqlType::kText,
            {},
            to_number(value).is_null()};
  }
  if (value.is_null()) {
    return {"CAST(NULL AS STRING)"};
  }
  return {to_text(value), value.is(Type::kBool) ? SqlType::kBool : SqlType::kInt};
}

std::vector<Sql> operands_of(const Node& node, const Scope& scope) {
  std::vector<Sql> values;
  values.reserve(node.operands.size());
  for (const Node& operand : node.operands) {
    values.push_back(scope.translate(operand));
  }
  return values;
}

Sql compare(const std::string& sign, const Sql& left, const Sql& right, const Scope& scope) {
  const bool orders = sign[0] == '<' || sign[0] == '>';
  std::vector<Sql> sides = scope.alike({left, right});
  if (orders && sides[0].type == SqlType::kUnknown) {
    sides = {scope.job.convert(left, SqlType::kDouble), scope.job.convert(right, SqlType::kDouble)};
  }
  if (orders && sides[0].type == SqlType::kText) {
    return {fmt::format("IF(TRY_CAST({0} AS DOUBLE) IS NULL AND TRY_CAST({2} AS DOUBLE) IS NULL, "
                        "{0} {1} {2}, TRY_CAST({0} AS DOUBLE) {1} TRY_CAST({2} AS DOUBLE))",
                        left.text, sign, right.text),
            SqlType::kBool};
  }
  return {fmt::format("({} {} {})", sides[0].text, sign == "!=" ? "<>" : sign, sides[1].text),
          SqlType::kBool};
}

Sql compute(const Node& node, const Scope& scope) {
  const std::vector<Sql> values = operands_of(node, scope);
  const auto times = std::ranges::count(values, SqlType::kTime, &Sql::type);
  const bool whole = std::ranges::count(values, SqlType::kInt, &Sql::type) == std::ssize(values) &&
                     node.name != "/" && node.name != "%";
  const SqlType type = whole ? SqlType::kInt : SqlType::kDouble;
  std::vector<std::string> sides;
  sides.reserve(values.size());
  for (const Sql& value : values) {
    const bool is_time = value.type == SqlType::kTime;
    sides.push_back(is_time ? seconds_of(value.text) : scope.job.convert(value, type).text);
  }
  if (times > 0 && (sides.size() == 1 || (node.name != "+" && node.name != "-"))) {
    return scope.refuse(node, "this arithmetic on a time");
  }
  if (sides.size() == 1) {
    return {fmt::format("({}{})", node.name, sides[0]), type};
  }
  if (node.name == "/") {
    return {fmt::format("({} / NULLIF({}, 0))", sides[0], sides[1]), type};
  }
  if (node.name == "%") {
    return {fmt::format("({0} - {1} * TRUNCATE({0} / NULLIF({1}, 0), 0))", sides[0], sides[1]),
            type};
  }
  const std::string text = fmt::format("({} {} {})", sides[0], node.name, sides[1]);
  if (times == 2) {
    return {fmt::format("ROUND({}, 3)", text), type};
  }
  return times == 1 ? Sql{time_from_seconds(text), SqlType::kTime} : Sql{text, type};
}

Sql choose(const Node& node, const Scope& scope) {
  const std::vector<Sql> values = operands_of(node, scope);
  const std::size_t first = node.name == "case of" ? 1 : 0;
  std::vector<Sql> results;
  for (std::size_t at = first + 1; at < values.size(); at += 2) {
    results.push_back(values[at]);
  }
  results.push_back(values.back());
  results = scope.alike(std::move(results));
  Sql whole = results.back();
  whole.text = "CASE";
  for (std::size_t branch = 0; branch + 1 < results.size(); ++branch) {
    const Sql& test = values[first + (2 * branch)];
    const Sql condition =
        first == 1 ? compare("=", values[0], test, scope) : scope.job.convert(test, SqlType::kBool);
    whole.text += fmt::format(" WHEN {} THEN {}", condition.text, results[branch].text);
  }
  whole.text += fmt::format(" ELSE {} END", results.back().text);
  return whole;
}

Sql test_range(const Node& node, const Scope& scope) {
  const std::vector<Sql> values = operands_of(node, scope);
  if (node.name == "between") {
    return {fmt::format("({} AND {})", compare(">=", values[0], values[1], scope).text,
                        compare("<=", values[0], values[2], scope).text),
            SqlType::kBool};
  }
  std::vector<std::string> tests;
  for (std::size_t at = 1; at < values.size(); ++at) {
    tests.push_back(compare("=", values[0], values[at], scope).text);
  }
  return {fmt::format("({})", fmt::join(tests, " OR ")), SqlType::kBool};
}

Sql translate_operator(const Node& node, const Scope& scope) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, node.name) > 0;
  };
  if (is_among({"=", "!=", "<", "<=", ">", ">=", "is distinct from"})) {
    return compare(node.name, scope.translate(node.operands[0]), scope.translate(node.operands[1]),
                   scope);
  }
  if (is_among({"+", "-", "*", "/", "%"})) {
    return compute(node, scope);
  }
  if (is_among({"case", "case of"})) {
    return choose(node, scope);
  }
  if (is_among({"between", "in"})) {
    return test_range(node, scope);
  }
  if (node.name == "cast") {
    Node call = node;
    call.name = node.operands[1].value.get().as_text();
    call.operands.pop_back();
    return translate_call(call, scope);
  }
  return translate_call(node, scope);
}

}  // namespace

Sql Scope::translate(const Node& node) const {
  if (std::optional<Sql> known = special ? special(node, *this) : std::nullopt) {
    return *std::move(known);
  }
  if (const std::optional<std::string> path = expr::path_of(node)) {
    const std::optional<Sql> column = job.read(input, *path);
    return column ? *column : refuse(node, fmt::format("`{}`, which is no single value,", *path));
  }
  switch (node.kind) {
    case Kind::kLiteral:
      return literal_of(node.value.get());
    case Kind::kProperty:
      return node.name == "time" ? input.time_value() : refuse(node, "`$" + node.name + "`");
    case Kind::kOperator:
      return translate_operator(node, *this);
    case Kind::kCall:
      return translate_call(node, *this);
    default:
      return refuse(node, "a look into a list or a computed map");
  }
}

std::string Scope::text(const Node& node, SqlType type) const {
  return job.convert(translate(node), type).text;
}

std::vector<Sql> Scope::alike(std::vector<Sql> values) const {
  // Text beside a number or a time is read as one.
  constexpr auto kStrongestFirst = std::to_array(
      {SqlType::kTime, SqlType::kDouble, SqlType::kInt, SqlType::kText, SqlType::kBool});
  const auto has = [&](SqlType type) { return std::ranges::count(values, type, &Sql::type) > 0; };
  const auto strongest = std::ranges::find_if(kStrongestFirst, has);
  SqlType type = strongest == kStrongestFirst.end() ? SqlType::kUnknown : *strongest;
  type = type == SqlType::kInt && has(SqlType::kText) ? SqlType::kDouble : type;
  if (type == SqlType::kDouble && std::ranges::any_of(values, &Sql::is_word)) {
    job.refuse(origin, "a word beside a number",
               "give a --sample in which the field is sometimes text, or write `text(x)`");
  }
  std::vector<SqlType*> undecided;
  for (Sql& value : values) {
    value =
        type == SqlType::kTime ? read_time(value, TimeUnit::kAuto, job) : job.convert(value, type);
    undecided.insert(undecided.end(), value.undecided.begin(), value.undecided.end());
  }
  for (Sql& value : values) {
    value.undecided = undecided;
  }
  return values;
}

Sql Scope::refuse(const Node& node, std::string_view what, std::string mend) const {
  job.refuse(origin, what, std::move(mend), node.offset);
  return {"NULL"};
}

std::string condition_of(const draft::Code& code, const Relation& input, Job& job) {
  return Scope{job, input, code.origin}.text(code.tree, SqlType::kBool);
}

Sql translate_template(const draft::Template& text, const Relation& input, Job& job) {
  const Scope scope{job, input, text.origin};
  std::vector<std::string> parts;
  for (const expr::TemplateSyntax::Hole& hole : text.syntax.holes) {
    const std::string& format = hole.format;
    std::string value;
    if (format.empty()) {
      value = scope.text(hole.value, SqlType::kText);
    } else if (format.size() == 3 && format[0] == '.' && format[2] == 'f') {
      value = fmt::format("CAST(CAST({} AS DECIMAL(38, {})) AS STRING)",
                          scope.text(hole.value, SqlType::kDouble), format[1]);
    } else {
      job.refuse(text.origin, "this format", "use none, or one like .1f", hole.format_offset);
    }
    parts.push_back(fmt::format("{}, COALESCE({}, 'null'), ", text_of(hole.text_before), value));
  }
  return {fmt::format("CONCAT({}{})", fmt::join(parts, ""), text_of(text.syntax.text_after)),
          SqlType::kText};
}

}  // namespace weir::flink
