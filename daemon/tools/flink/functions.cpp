// The functions and operators that Flink has a twin or a short formula for.
#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "flink/expression.h"

namespace weir::flink {
namespace {

struct Twin {
  std::string_view name;
  std::string_view arguments;  // A letter for each: bool, int, double, text (s), time or any.
  SqlType result;
  std::string_view formula;
};

constexpr SqlType kTruth = SqlType::kBool;
constexpr SqlType kWhole = SqlType::kInt;
constexpr SqlType kReal = SqlType::kDouble;
constexpr SqlType kWords = SqlType::kText;

constexpr auto kTwins = std::to_array<Twin>({
    {"and", "bb", kTruth, "({} AND {})"},
    {"or", "bb", kTruth, "({} OR {})"},
    {"not", "b", kTruth, "(NOT {})"},
    {"is null", "a", kTruth, "({} IS NULL)"},
    {"is true", "b", kTruth, "({} IS TRUE)"},
    {"is false", "b", kTruth, "({} IS FALSE)"},
    {"like", "ss", kTruth, "({} LIKE {})"},
    {"ilike", "ss", kTruth, "(LOWER({}) LIKE LOWER({}))"},
    {"||", "ss", kWords, "({} || {})"},
    {"concat", "ss", kWords, "({} || {})"},
    {"text", "s", kWords, "{}"},
    {"bool", "s", kTruth,
     "CASE WHEN LOWER({0}) IN ('on', 'true', 'yes', '1') THEN TRUE "
     "WHEN LOWER({0}) IN ('off', 'false', 'no', '0') THEN FALSE END"},
    {"abs", "d", kReal, "ABS({})"},
    {"sign", "d", kReal, "SIGN({})"},
    {"round", "d", kReal, "ROUND({}, 0)"},
    {"round", "di", kReal, "ROUND({}, CAST({} AS INT))"},
    {"floor", "d", kReal, "FLOOR({})"},
    {"ceil", "d", kReal, "CEIL({})"},
    {"trunc", "d", kReal, "TRUNCATE({}, 0)"},
    {"clamp", "ddd", kReal, "LEAST(GREATEST({}, {}), {})"},
    {"scale", "ddddd", kReal, "({3} + ({0} - {1}) * ({4} - {3}) / NULLIF({2} - {1}, 0))"},
    {"power", "dd", kReal, "POWER({}, {})"},
    {"pow", "dd", kReal, "POWER({}, {})"},
    {"exp", "d", kReal, "EXP({})"},
    {"sqrt", "d", kReal, "CASE WHEN {0} >= 0 THEN SQRT({0}) END"},
    {"ln", "d", kReal, "CASE WHEN {0} > 0 THEN LN({0}) END"},
    {"log10", "d", kReal, "CASE WHEN {0} > 0 THEN LOG10({0}) END"},
    {"sin", "d", kReal, "SIN({})"},
    {"cos", "d", kReal, "COS({})"},
    {"tan", "d", kReal, "TAN({})"},
    {"pi", "", kReal, "PI()"},
    {"length", "s", kWhole, "CAST(CHAR_LENGTH({}) AS BIGINT)"},
    {"lower", "s", kWords, "LOWER({})"},
    {"upper", "s", kWords, "UPPER({})"},
    {"replace", "sss", kWords, "REPLACE({}, {}, {})"},
    {"contains", "ss", kTruth, "(POSITION({1} IN {0}) > 0)"},
    {"starts_with", "ss", kTruth, "(POSITION({1} IN {0}) = 1)"},
    {"time", "t", SqlType::kTime, "{}"},
    {"from_epoch_ms", "i", SqlType::kTime, "TO_TIMESTAMP_LTZ({}, 3)"},
    {"year", "t", kWhole, "YEAR({})"},
    {"month", "t", kWhole, "MONTH({})"},
    {"day", "t", kWhole, "DAYOFMONTH({})"},
    {"hour", "t", kWhole, "HOUR({})"},
    {"minute", "t", kWhole, "MINUTE({})"},
});

std::string argument_of(const Node& node, char letter, const Scope& scope) {
  if (letter == 't') {
    return read_time(scope.translate(node), TimeUnit::kAuto, scope.job).text;
  }
  // In the order of SqlType.
  return scope.text(node, static_cast<SqlType>(std::string_view("abids").find(letter)));
}

// Those whose result has the type of their arguments.
std::optional<Sql> translate_choice(const Node& call, const Scope& scope) {
  constexpr auto kChoices =
      std::to_array<std::string_view>({"coalesce", "ifnull", "nullif", "greatest", "least", "if"});
  if (std::ranges::count(kChoices, call.name) == 0) {
    return std::nullopt;
  }
  const bool is_if = call.name == "if";
  std::vector<Sql> values;
  for (const Node& operand : std::span(call.operands).subspan(is_if ? 1 : 0)) {
    values.push_back(scope.translate(operand));
    if (call.name == "greatest" || call.name == "least") {
      values.back() = scope.job.convert(values.back(), SqlType::kDouble);
    }
  }
  values = scope.alike(std::move(values));
  Sql result = values.front();
  if (is_if) {
    result.text = fmt::format("CASE WHEN {} THEN {}{} END", scope.text(call.operands[0], kTruth),
                              result.text, values.size() > 1 ? " ELSE " + values[1].text : "");
    return result;
  }
  for (const Sql& next : std::span(values).subspan(1)) {
    result.text = fmt::format("{}({}, {})", call.name == "ifnull" ? "coalesce" : call.name,
                              result.text, next.text);
  }
  return result;
}

Sql number_of(const Sql& value, Job& job) {
  if (value.type == SqlType::kBool) {
    return {fmt::format("CAST(CAST({} AS INT) AS BIGINT)", value.text), kWhole};
  }
  return value.type == SqlType::kTime ? Sql{seconds_of(value.text), kReal}
                                      : job.convert(value, kReal);
}

}  // namespace

Sql translate_call(const Node& call, const Scope& scope) {
  if (std::optional<Sql> chosen = translate_choice(call, scope)) {
    return *std::move(chosen);
  }
  if (call.name == "number" || call.name == "int" || call.name == "double") {
    return scope.job.convert(number_of(scope.translate(call.operands[0]), scope.job),
                             call.name == "int" ? kWhole : kReal);
  }
  if (call.name == "epoch") {
    return {seconds_of(argument_of(call.operands[0], 't', scope)), kReal};
  }
  const auto twin = std::ranges::find_if(kTwins, [&](const Twin& each) {
    return each.name == call.name && each.arguments.size() == call.operands.size();
  });
  if (twin == kTwins.end()) {
    return scope.refuse(call, fmt::format("this use of `{}`", call.name),
                        "compute it on the gateway, and send the result on");
  }
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (std::size_t at = 0; at < call.operands.size(); ++at) {
    arguments.push_back(argument_of(call.operands[at], twin->arguments[at], scope));
  }
  return {fmt::vformat(twin->formula, arguments), twin->result};
}

std::string seconds_of(const std::string& time) {
  return fmt::format(
      "(UNIX_TIMESTAMP(DATE_FORMAT({0}, 'yyyy-MM-dd HH:mm:ss')) + "
      "CAST(DATE_FORMAT({0}, 'SSS') AS DOUBLE) / 1000)",
      time);
}

std::string time_from_seconds(const std::string& seconds) {
  return fmt::format("TO_TIMESTAMP_LTZ(CAST(ROUND({} * 1000, 0) AS BIGINT), 3)", seconds);
}

Sql read_time(Sql value, TimeUnit unit, Job& job) {
  if (value.type == SqlType::kTime) {
    return value;
  }
  const bool is_number = value.type == kWhole || value.type == kReal;
  // A column that nothing else decides becomes text, which can hold either spelling.
  const std::string text = is_number ? "" : job.convert(value, kWords).text;
  const std::string number = job.convert(value, kReal).text;
  // In the order of TimeUnit.
  constexpr auto kPerSecond = std::to_array<std::string_view>(
      {"CASE WHEN {0} < 1E11 THEN 1 WHEN {0} < 1E14 THEN 1E3 WHEN {0} < 1E17 THEN 1E6 ELSE 1E9 END",
       "1", "1E3", "1E6", "1E9"});
  const std::string epoch = time_from_seconds(fmt::format(
      "{} / {}", number,
      fmt::format(fmt::runtime(kPerSecond.at(static_cast<std::size_t>(unit))), number)));
  if (is_number) {
    return {epoch, SqlType::kTime};
  }
  const std::string local = fmt::format(
      "TRY_CAST(REPLACE(REGEXP_REPLACE({}, '(Z|[+-]..:..)$', ''), 'T', ' ') AS TIMESTAMP_LTZ(3))",
      text);
  const std::string minutes_ahead = fmt::format(
      "COALESCE(TRY_CAST(REGEXP_EXTRACT({0}, '([+-]..):..$', 1) AS INT) * 60 + "
      "TRY_CAST(REGEXP_EXTRACT({0}, '([+-])..:..$', 1) || RIGHT({0}, 2) AS INT), 0)",
      text);
  return {fmt::format("COALESCE({}, TIMESTAMPADD(MINUTE, -{}, {}))", epoch, minutes_ahead, local),
          SqlType::kTime};
}

}  // namespace weir::flink
