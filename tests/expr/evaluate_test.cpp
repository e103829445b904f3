#include <doctest/doctest.h>

#include <fstream>
#include <random>
#include <sstream>

#include "base/function.h"
#include "expr/calls.h"
#include "support/expression_rig.h"

namespace weir::expr {
namespace {

std::string json_of(Rig& rig, std::string_view text) {
  const auto compiled = rig.try_compile(text);
  return compiled ? to_json(compiled->evaluate(rig.frame())) : compiled.error().message;
}

// Each line is `expression => JSON`, over the sample fields.
void check_lines(const std::string& table) {
  Rig rig;
  set_sample_fields(rig);
  std::istringstream lines(table);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    CAPTURE(line);
    const std::size_t arrow = line.find(" => ");
    CHECK(json_of(rig, line.substr(0, arrow)) == line.substr(arrow + 4));
  }
}

std::string manual() {
  std::ostringstream text;
  text << std::ifstream(WEIR_EXPRESSIONS_MANUAL).rdbuf();
  return text.str();
}

class Doubler final : public ScalarFunction {
 public:
  explicit Doubler(std::uint32_t version) : version_(version) {}
  Arity arity() const override { return {1, 1}; }
  std::uint32_t version() const override { return version_; }
  Value call(std::span<const Value> arguments, Arena& /*arena*/) const override {
    return arguments[0].is_number() ? Value::real(arguments[0].number() * 2) : Value::absent();
  }

 private:
  std::uint32_t version_;
};

TEST_CASE("arithmetic") {
  check_lines(R"(
    [i + 1, i - 9, i * n, i / 2, i % 4, d % 4, -n, +n] => [8,-2,150.5,3.5,3,-2.5,-21.5,21.5]
    [i / 0, d / 0, i % 0, 0.0 / 0, d * 1e308, i + s, i + b, -l, i + gone] => [null,null,null,null,null,null,null,null,null]
    type_of(9223372036854775807 + i) => "double"
    type_of(9223372036854775800 + i) => "int"
    [4611686018427387904 * i > 3e19, -0x8000000000000000 > 0, 0x8000000000000000 - i < 0] => [true,true,true]
    [0x8000000000000000 % -1, div(0x8000000000000000, -1) > 0, abs(0x8000000000000000) > 0] => [0,true,true]
    [t + 1m, 0.75 + t, t - '15'] => ["2026-03-10T08:16:00.250Z","2026-03-10T08:15:01Z","2026-03-10T08:14:45.250Z"]
    [t - time(1773130500), t - '2026-03-10T08:00:00Z', '2026-03-10T08:16:00.25Z' - t] => [0.25,900.25,60]
    [t + t, t * 2, 5 - t, t + 1e12, t + 3e11, t - s] => [null,null,null,null,null,null]
  )");
}

TEST_CASE("comparisons and logic") {
  check_lines(R"(
    [n = 21.5, n = '21.50', n > '3', n > 3, 3 < n, s = 1, s != 1, s > '1', s > 'a'] => [true,false,true,true,true,null,null,null,true]
    [b = true, b = 1, b = 'true', b > false, gone = gone, t > 5, t > '2026-01-01'] => [true,null,null,true,null,null,true]
    [9007199254740993 > 9007199254740992.0, 9223372036854775807 < 9223372036854775808.0] => [true,true]
    [l = l, [1] = ['1'], [1] = [1, 2], map('a', 1, 'b', 2) = map('b', 2, 'a', 1.0), l < l] => [true,true,false,true,null]
    [i in (1, '7'), i in (1, null), i in (7, null), i not in (1, 2), gone in (1), i in ()] => [true,null,true,true,null,false]
    [i between 7 and 7, i between null and 3, i between null and 9, s between 1 and 2] => [true,false,null,null]
    [gone is null, m.none is not null, i is true, gone is not false, i is distinct from s] => [true,false,false,true,true]
    [not i, i and true, s or true, gone and false, not gone] => [null,null,true,false,null]
    [case when gone then 1 when b then 2 end, case i when '7' then 1 end, case gone when null then 1 else 2 end] => [2,1,2]
    [s like 'a_b_', s like '%b', s like '%/%', s like 'A%', s ilike 'A%', '' like '%', '' like '_'] => [true,false,true,false,true,true,false]
    ['5%' like '5!%' escape '!', '55' like '5!%' escape '!', 'aab' like '%ab', i like '7', gone like '%'] => [true,false,true,true,null]
    [s || i, s || gone, cast(n as int), cast(s as double), cast('off' as boolean)] => ["a/b°7",null,21,null,false]
  )");
}

TEST_CASE("members and items") {
  check_lines(R"(
    [m.a.b, m['x:0'], m[3], m[lower('A')].b, m.q.r, i.x, s[0]] => [1,2,"three",1,null,null,null]
    [l[0], l[-1].v, l[4], l[-5], l[0.5], l['1' + 0], l[0x8000000000000000]] => [1,4,null,null,null,"2",null]
  )");
}

TEST_CASE("functions at their edges") {
  check_lines(R"(
    [bool(' Yes '), bool('OFF'), bool(1.0), bool('0'), bool(2), bool('open')] => [true,false,true,false,null,null]
    [int(1e19), int(b), number(t), double('x'), least(i, d), least(i, s), greatest(i, gone)] => [null,1,1773130500.25,null,-18.5,null,null]
    [ifnull(gone, 1), nullif(i, gone), if(i, 1), if(b, 1, 2)] => [1,7,null,1]
    [round(2.5), round(d), round(-0.04, 1), round(n), round(1e300, 5), round(i, 0.5), round(d, -99)] => [3,-19,0,22,1e+300,null,0]
    [floor(0.29, 2), ceil(1.1, 1), ceiling(1.11, 1), trunc(d), type_of(round(d))] => [0.29,1.1,1.2,-18,"int"]
    [sqrt(-1), ln(0), log(1, 5), power(0, -1), pow(2, -1), exp(1000), asin(2), abs(s)] => [null,null,null,null,0.5,null,null,null]
    [div(-7, 2), div(7.5, 2), div(1, 0), mod(i, 2), clamp(-1, 0, 1), clamp(1, 2, 0), scale(1, 2, 2, 0, 1)] => [-3,3,null,1,0,null,null]
    [sqrt(9), round(cbrt(27), 9), log2(8), log10(100), round(ln(exp(2)), 9), abs(d)] => [3,3,3,2,2,18.5]
    [round(sin(1), 3), round(tan(1), 3), round(asin(1), 3), round(acos(0.5), 3), round(atan(1), 3)] => [0.841,1.557,1.571,1.047,0.785]
    [round(atan2(1, 2), 3), round(sinh(1), 3), round(cosh(1), 3), round(radians(90), 3)] => [0.464,1.175,1.543,1.571]
    [substr(s, 4), substr(s, -2, 1), substr(s, 0, 2), substring(s, 9), substr(s, 2, -1), substr(s, -9)] => ["°","b","a","","","a/b°"]
    [left(s, 9), left(s, -1), right(s, 1), right(s, -1), reverse(s), instr('°x', 'x'), instr(s, 'q')] => ["a/b°","","°","","°b/a",2,0]
    [trim('  '), ltrim(' a '), rtrim(' a '), trim('°a°', '°'), lower('AZ[Ä'), upper('az{')] => ["","a "," a","a","az[Ä","AZ{"]
    [starts_with(s, 'a/'), ends_with(s, 'a'), concat(s, gone), replace(s, '', 'x'), replace('aaa', 'a', 'aa')] => [true,false,null,"a/b°","aaaaaa"]
    [split('', ','), split(',a,', ','), split_part(s, '/', 1), split_part(s, '/', 0), split_part(s, '/', 3)] => [[""],["","a",""],"a",null,null]
    [lpad(s, 2), rpad('a', 4, '°x'), lpad('a', 3, ''), lpad('a', -1), repeat('a', -1), repeat('', 1e18)] => ["a/","a°x°","a",null,"",""]
    [regexp_extract(s, 'q'), regexp_extract(s, '(q)?a'), regexp_extract(s, '(a)/', 0), regexp_extract(s, 'a', 1)] => [null,null,"a/",null]
    [regexp_replace('a°', '', '-'), regexp_replace('aa', '^a', '\\'), regexp_extract('', 'a*'), regexp_like(i, '7')] => ["-a-°-","\\a","",true]
    [year(t), day(t), minute(t), second(t), day_of_year(t), week(t), epoch_ms(t), hour(s)] => [2026,10,15,0,69,11,1773130500250,null]
    [hour(t, if(b, 'Asia/Tokyo')), hour(t, s), hour(t, gone), hour('2026-03-10 09:15:00', 'Europe/Berlin')] => [17,null,null,9]
    [date_trunc('week', t), date_trunc('quarter', '2026-06-30'), date_trunc('YEAR', t)] => ["2026-03-09T00:00:00Z","2026-04-01T00:00:00Z","2026-01-01T00:00:00Z"]
    [date_trunc('hour', '2026-10-25T00:30:00Z', 'Europe/Berlin'), date_trunc('hour', '2026-10-25T01:30:00Z', 'Europe/Berlin')] => ["2026-10-25T00:00:00Z","2026-10-25T01:00:00Z"]
    format_time(t, '%F %T.%f %z %b %y %%', '-03:30') => "2026-03-10 04:45:00.250000 -0330 Mar 26 %"
    parse_time('Tue 10 mar 2026 9:15:00.25+01:00', '%a %d %b %Y %T.%f%z') = t => true
    [parse_time('2026-02-30', '%F'), parse_time('2026-02-03x', '%F'), make_time(2026, 13, 1, 0, 0, 0), make_time(1e18, 1, 1, 0, 0, 0)] => [null,null,null,null]
    [from_epoch(-0.5), from_epoch(1e18), from_epoch_ms(1e300), time_bucket(0, t), format_duration(-90)] => ["1969-12-31T23:59:59.500Z",null,null,null,"-1m30s"]
    [length(m), length(i), contains(m, 'none'), contains(m, 'q'), contains(l, 2), index_of(l, 9)] => [4,1,true,false,true,null]
    [list_sum(l), list_min(l), list_max(l), list_sum([]), list_avg([s]), list_sum(i), slice(l, 3, 1), slice(l, -9, 1)] => [3,1,2,null,null,null,[],[1]]
    [pluck(l, 'v'), find(l, 'v', 5), values(map('a', 1, 'a', gone)), map(gone, 1), map()] => [[null,null,null,4],null,[null],null,{}]
    [bit_or(1, 2, 4), bit_xor(3, 1), bit_not(0), bit_and(1.5, 1), shift_left(1, 64), shift_right(-4, 1), bit_test(1, -1)] => [7,2,-1,null,null,-2,null]
    [bits(-1, 0, 64), bits(1, 60, 5), signed(4294967278, 16), signed(1, 0), float_from_bits(0x7FC00000)] => [-1,null,-18,null,null]
    [uint_le([1, 2], 0, 2), int_le([0, 255], 1, 1), uint_be([1], 0, 2), uint_be([256], 0, 1), uint_be(hex_bytes('FFFFFFFFFFFFFFFF'), 0, 8) > 0] => [513,-1,null,null,true]
    [float_be(hex_bytes('4035800000000000'), 0, 8), float_be([0, 0], 0, 2), hex(255), hex([256]), from_hex('1G'), hex_bytes('ABC')] => [21.5,null,"FF",null,null,null]
    [base64_bytes('-MZX'), base64_bytes('*'), from_base64('/w=='), to_base64('on'), url_decode('5%'), url_decode('%FF')] => [[248,198,87],null,null,"b24=","5%",null]
  )");
}

TEST_CASE("results that can grow are bounded") {
  check_lines(R"(
    [length(repeat('a', 1048576)), repeat('a', 1048577), repeat(s, 1e18), lpad(s, 1e18)] => [1048576,null,null,null]
    [repeat('aaaa', 2e5) || repeat('aaaa', 2e5), replace(repeat('a', 2000), 'a', repeat('b', 2000))] => [null,null]
    [regexp_replace(repeat('a', 2000), 'a', repeat('b', 2000)), regexp_extract_all(repeat('a', 5000), 'a')] => [null,null]
    [split(repeat(',', 65536), ','), join(split(repeat(',', 2000), ','), repeat('b', 2000))] => [null,null]
  )");
}

TEST_CASE("every function takes every kind of value") {
  Rig rig;
  set_sample_fields(rig);
  rig.set("least", "0x8000000000000000");
  rig.set("most", "0x7FFFFFFFFFFFFFFF");
  rig.set("huge", "-1e308");
  rig.set("empty", "''");
  const std::vector<std::string_view> pool = {
      "i", "d", "s", "n", "b", "t", "l", "m", "gone", "least", "most", "huge", "empty", "'day'"};
  std::mt19937 random(2);
  for (const std::string_view name : function_names()) {
    if (name == "predict") {
      continue;  // Its arguments are a model's.
    }
    const Arity arity = find_function(name, rig.registry)->arity;
    for (int round = 0; round < 12; ++round) {
      std::string text = std::string(name) + "(";
      const std::size_t count = std::min<std::size_t>(arity.least + (random() % 3), arity.most);
      for (std::size_t i = 0; i < count; ++i) {
        text.append(i == 0 ? "" : ",").append(pool[random() % pool.size()]);
      }
      CAPTURE(text);
      rig.plan = {};
      if (const auto compiled = rig.try_compile(text + ")")) {
        Memory memory(rig.plan);
        CHECK_FALSE(compiled->evaluate(rig.frame(&memory)).is_absent());
      }
    }
  }
}

TEST_CASE("properties describe the record") {
  Rig rig;
  rig.record = {{Moment::before(kSecond), 2 * kSecond, 0, 0, kRetained}, "a/b", "doors"};
  CHECK(json_of(rig, "[epoch($time), epoch($arrival), $topic, $source, $retained]") ==
        R"([1,2,"a/b","doors",true])");
}

TEST_CASE("a flat field comes before a member") {
  Rig rig;
  rig.set("a", "map('b', map('c', 1))");
  CHECK(json_of(rig, "a.b.c") == "1");
  rig.set("a.b", "map('c', 2)");
  CHECK(json_of(rig, "a.b.c") == "2");
  rig.set("a.b.c", "null");
  CHECK(json_of(rig, "a.b.c") == "null");
}

TEST_CASE("a closed layout has only what was written") {
  Rig rig;
  rig.stream.layout = std::make_shared<Layout>(Layout::Kind::kClosed);
  rig.stream.layout->write("avg_temp", {});
  rig.stream.layout->write("a.b", {});
  CHECK(rig.try_compile("a.b")->as_slot() == 1U);
  CHECK(rig.try_compile("avg_temp.x + a.b.c"));
  CHECK_FALSE(rig.try_compile("a.c"));
  const SyntaxError error = rig.try_compile("1 + avg_tmp").error();
  CHECK(error.offset == 4);
  CHECK(error.message ==
        "there is no field `avg_tmp` here; the records have only `avg_temp`, `a.b`");
  CHECK(error.mend == "did you mean `avg_temp`?");
  CHECK(rig.stream.layout->size() == 2);
}

TEST_CASE("constants are folded, and a missing field is plain null") {
  Rig rig;
  CHECK(rig.try_compile("upper('a') || 2 * 3")->as_constant() == Value::text("A6"));
  CHECK_FALSE(rig.try_compile("$time")->as_constant());
  const Expression gone = *rig.try_compile("gone");
  CHECK_FALSE(gone.evaluate(rig.frame()).is_absent());
  CHECK(gone.test(rig.frame()) == Truth::kUnknown);
}

TEST_CASE("a plugin adds a function, whose version is part of the meaning") {
  Rig rig;
  rig.set("x", "4");
  rig.registry.functions["twice"] = rig.registry.functions["abs"] = std::make_shared<Doubler>(1);
  CHECK(json_of(rig, "[TWICE(x), twice(gone), abs(x)]") == "[8,null,4]");
  rig.registry.functions["from_json"] = std::make_shared<Doubler>(1);
  CHECK(json_of(rig, "from_json(x)") == "8");
  CHECK(json_of(rig, "twice()") == "`twice` takes 1 argument, not 0");
  CHECK(rig.try_compile("twise(x)").error().mend == "did you mean `twice`?");
  const Fingerprint first = rig.try_compile("twice(x)")->meaning();
  CHECK(rig.try_compile("Twice( x )")->meaning() == first);
  rig.registry.functions["twice"] = std::make_shared<Doubler>(2);
  CHECK(rig.try_compile("twice(x)")->meaning() != first);
}

TEST_CASE("the manual names every function") {
  const std::string text = manual();
  const std::vector<std::string_view> names = function_names();
  CHECK(std::ranges::adjacent_find(names) == names.end());
  for (const std::string_view name : names) {
    const std::string call = "`" + std::string(name) + "(";
    CAPTURE(call);
    CHECK(text.find(call) != std::string::npos);
  }
}

TEST_CASE("the manual's examples hold") {
  constexpr std::string_view kArrow = "` → `";
  std::string text = manual();
  for (std::size_t at = text.find("\\|"); at != std::string::npos; at = text.find("\\|", at)) {
    text.erase(at, 1);
  }
  std::string table;
  for (std::size_t at = text.find(kArrow); at != std::string::npos;
       at = text.find(kArrow, at + 1)) {
    const std::size_t start = text.rfind('`', at - 1) + 1;
    const std::size_t result = at + kArrow.size();
    table += text.substr(start, at - start) + " => ";
    table += text.substr(result, text.find('`', result) - result) + "\n";
  }
  CHECK(std::ranges::count(table, '\n') > 100);
  check_lines(table);
}

}  // namespace
}  // namespace weir::expr
