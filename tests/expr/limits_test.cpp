#include "expr/limits.h"

#include <doctest/doctest.h>

#include <random>

#include "base/value_text.h"
#include "expr/regex_cost.h"
#include "expr/text_search.h"
#include "support/expression_rig.h"

namespace weir::expr {
namespace {

struct LimitCounter final : LimitListener {
  void limit_reached(std::string_view /*cause*/) override { ++count; }

  int count = 0;
};

// The value as text, or `refused`.
std::string outcome_of(Rig& rig, std::string_view text) {
  LimitCounter refusals;
  const LimitScope scope(refusals);
  const Expression expression = *rig.try_compile(text);
  const Value value = expression.evaluate(rig.frame());
  return refusals.count > 0 && value.is_null() ? "refused" : to_text(value);
}

TEST_CASE("costly calls give their answer or are refused, and say which") {
  Rig rig;
  rig.set("many", "repeat('a', 40000)");
  rig.set("half", "repeat('a', 20000) || 'b'");
  rig.set("numbers", "repeat('1.5 ', 4000)");
  for (const auto& [text, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"regexp_extract_all(many, 'a.*z|a')", "refused"},
           {"regexp_replace(left(many, 4000), 'a(.*z)?', 'b')", "refused"},
           {"length(regexp_extract_all(left(many, 500), 'a.*z|a'))", "500"},
           {R"(length(regexp_extract_all(numbers, '\d+(\.\d+)?|nan')))", "4000"},
           {R"(regexp_replace(numbers, '(x?)1', repeat('\1', 5000)))", "refused"},
           {"many like '%' || half", "false"},
           {"many || 'b' ilike '%' || upper(half) || '%'", "true"},
           {"many like '%_' || half", "refused"},
           {"many like '%a_b%'", "false"},
           {"[instr(many, half), contains(many, half), length(split(many, half))]", "[0,false,1]"},
           {"trim(many || 'é', repeat('b', 40000) || 'a')", "é"},
           {"contains(split(numbers, ' '), many)", "refused"},
           {"contains(split(numbers, ' '), '1.5')", "true"},
           {"repeat(many, 100)", "refused"},
           {"split(many || many, 'a')", "refused"},
           {"lpad(many, -1)", "null"}}) {
    CAPTURE(text);
    CHECK(outcome_of(rig, text) == expected);
  }
}

TEST_CASE("a list or map may wrap a large value, but not multiply it") {
  Rig rig;
  const std::string large(2 * kLongestText, 'x');
  rig.fields["large"] = KeptValue(Value::text(large));
  CHECK(outcome_of(rig, "length(map('a', [large, 1], 'b', 2))") == "2");
  CHECK(outcome_of(rig, "[large, large]") == "refused");
  CHECK(outcome_of(rig, "map('a', large, 'b', large)") == "refused");
  CHECK(outcome_of(rig, "list_concat([large], [large])") == "refused");
}

TEST_CASE("maps that differ in the order of their members at every depth are compared once") {
  Rig rig;
  std::string left = "1";
  std::string right = "1.0";
  for (int depth = 0; depth < 50; ++depth) {
    left.insert(0, "map('a', ").append(", 'b', 1, 'c', null)");
    right.insert(0, "map('b', 1, 'a', ").append(")");
  }
  CHECK(outcome_of(rig, left + " = " + right) == "true");
  CHECK(outcome_of(rig, "map('a', 1) = map('a', 1, 'b', 2)") == "false");
}

bool is_naively_like(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) {
    return text.empty();
  }
  if (pattern.front() == '%') {
    return is_naively_like(text, pattern.substr(1)) ||
           (!text.empty() && is_naively_like(text.substr(1), pattern));
  }
  return !text.empty() && (pattern.front() == '_' || pattern.front() == text.front()) &&
         is_naively_like(text.substr(1), pattern.substr(1));
}

TEST_CASE("like equals a naive one") {
  std::mt19937 random(1);
  const auto word = [&](std::string_view letters) {
    std::string text(random() % 7, ' ');
    std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
    return text;
  };
  Arena arena;
  for (int trial = 0; trial < 3000; ++trial) {
    const std::string text = word("ab");
    const std::string pattern = word("aabb%%_");
    CAPTURE(text);
    CAPTURE(pattern);
    CHECK(matches_like(text, pattern, "", LetterCase::kExact, arena) ==
          is_naively_like(text, pattern));
  }
}

TEST_CASE("a regular expression is suspect only with a choice, and a loop that something follows") {
  for (const char* pattern : {"a.*z|a", "a(.*z)?", "(?:a[^z]+z)*a", "(a+|b){2}", "x{2,}?y|x",
                              R"(\d+$|1)", "(?P<n>a.*)z|a", "[]|]+z|a", "(ab)+c|a"}) {
    CHECK_MESSAGE(may_read_far_past_match(pattern), pattern);
  }
  for (const char* pattern : {R"(\d+)", R"((\w+)=(\w+);)", R"(-?\d+(\.\d+)?)", R"((?i)\s+|,|on)",
                              R"(a.*[|]\|z)", "[[:alpha:]|]+z", "(a|b){3}c", R"(\p{Greek}+|a)"}) {
    CHECK_MESSAGE(!may_read_far_past_match(pattern), pattern);
  }
}

}  // namespace
}  // namespace weir::expr
