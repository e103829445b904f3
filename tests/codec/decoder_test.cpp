#include "codec/decoder.h"

#include <doctest/doctest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/json_writer.h"

namespace weir::codec {
namespace {

using plan::Format;

constexpr std::size_t kTestDepth = 8;

plan::Source source_reading(const std::vector<std::string>& wanted, Format format = Format::kAuto,
                            std::vector<plan::Path> each = {}) {
  plan::Source source{.format = format, .each = std::move(each)};
  source.layout = std::make_shared<Layout>(Layout::Kind::kOpen);
  for (const std::string& name : wanted) {
    source.layout->read(name);
  }
  return source;
}

// Every record's fields as JSON, or the reason for the drop. Checks the slots against them.
std::string decoded(const plan::Source& source, std::string_view payload) {
  JsonParser json(kTestDepth);
  Arena arena;
  const auto records = Decoder(source, json).decode(payload, arena);
  if (!records) {
    return std::string(name_of(records.error().reason));
  }
  std::string text;
  for (const Record& record : *records) {
    const Value fields =
        record.rest.is(Type::kText) ? *json.parse(record.rest.as_text(), arena) : record.rest;
    for (Slot slot = 0; slot < source.layout->size(); ++slot) {
      const Value member = fields.member(source.layout->fields()[slot].name);
      CHECK(to_json(record.slots[slot]) == to_json(member));
      CHECK(record.slots[slot].is_absent() == member.is_absent());
    }
    text += to_json(fields);
  }
  return text;
}

std::string as(Format format, std::string_view payload) {
  return decoded(source_reading({"t", "value", "h"}, format), payload);
}

std::string automatic(std::string_view payload) { return as(Format::kAuto, payload); }

std::string split_by(std::vector<plan::Path> each, std::string_view payload) {
  return decoded(source_reading({"v", "key", "value"}, Format::kAuto, std::move(each)), payload);
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) {
    all += text;
  }
  return all;
}

TEST_CASE("a plain object fills only the wanted slots, and its rest is the payload itself") {
  plan::Source source = source_reading({"t", "missing"});
  const Slot written = source.layout->write("h", {});
  JsonParser json(kTestDepth);
  Arena arena;
  const std::string payload = R"({"h":40,"t":"cold"})";
  const Record record = Decoder(source, json).decode(payload, arena)->front();
  REQUIRE(json.parse(R"(["overwrites the parser's strings"])", arena));

  CHECK(record.slots[0].as_text() == "cold");
  CHECK(record.slots[1].is_absent());
  CHECK(record.slots[written].is_absent());
  CHECK((record.rest.as_text().data() == payload.data()));
}

TEST_CASE("auto reads bare values") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"21.5", "21.5"},      {" -3\r\n", "-3"},        {"+4", "4"},
      {"2.15e1", "21.5"},    {R"("21.5")", "21.5"},    {"False", "false"},
      {"true", "true"},      {"ON\n", R"("ON")"},      {R"("a\tb")", R"("a\tb")"},
      {"21,5", R"("21,5")"}, {"12ab", R"("12ab")"},    {"0x1F", R"("0x1F")"},
      {"nan", "null"},       {"-Inf", "null"},         {"null", "null"},
      {R"("a)", R"("\"a")"}, {"\xEF\xBB\xBF-7", "-7"}, {"unavailable", R"("unavailable")"}};
  for (const auto& [payload, value] : cases) {
    CHECK(automatic(payload) == R"({"value":)" + value + "}");
  }
}

TEST_CASE("json and text guess nothing") {
  CHECK(as(Format::kJson, R"("21.5")") == R"({"value":"21.5"})");
  CHECK(as(Format::kJson, "21.5") == R"({"value":21.5})");
  CHECK(as(Format::kJson, "nan") == R"({"value":null})");
  CHECK(as(Format::kJson, "ON") == "unreadable");
  CHECK(as(Format::kJson, " ") == "unreadable");
  CHECK(as(Format::kText, " 007") == R"({"value":" 007"})");
  CHECK(as(Format::kText, "{}") == R"({"value":"{}"})");
}

TEST_CASE("a list is one record an element") {
  CHECK(automatic(R"([{"t":1},2,[3],null])") == R"({"t":1}{"value":2}{"value":[3]}{"value":null})");
  CHECK(automatic("[]").empty());
}

TEST_CASE("numbers that JSON lacks cost only their own field") {
  CHECK(automatic(R"({"t":nan,"h":40})") == R"({"t":null,"h":40})");
  CHECK(automatic(R"({"t":[-nan, NaN,-Infinity,+inf,1e999],"h":"\" nan"})") ==
        R"({"t":[null,null,null,null,null],"h":"\" nan"})");
  CHECK(automatic(R"({"t":9223372036854775807,"h":nan})") ==
        R"({"t":9223372036854775807,"h":null})");

  JsonParser json(kTestDepth);
  Arena arena;
  const auto big = json.parse("[18446744073709551615,-100000000000000000000000,1e-999]", arena);
  CHECK(big->as_list()[0] == Value::real(18446744073709551615.0));
  CHECK(big->as_list()[1] == Value::real(-1e23));
  CHECK(big->as_list()[2] == Value::real(0));
}

TEST_CASE("broken JSON is unreadable, also where nothing is wanted") {
  for (const char* payload :
       {"{", R"({"t":1,})", R"({"t":1}x)", R"({"t":1,"x":tru})", "[1 2]", R"({"t":nanny})",
        "{nan:1}", R"({"t":nan,"x":01})", "{\"t\":1,\"unit\":\"\xB0\"}", R"({"t":"\ud800"})"}) {
    CAPTURE(payload);
    CHECK(automatic(payload) == "unreadable");
  }
}

TEST_CASE("a byte order mark and white space are skipped, and the last of a name wins") {
  CHECK(automatic("\xEF\xBB\xBF {\"t\":1}\n") == R"({"t":1})");
  CHECK(automatic(R"({"t":1,"h":{"a":1,"a":2},"\u0074":3})") == R"({"t":3,"h":{"a":2}})");
}

TEST_CASE("depth is limited") {
  const auto nested = [](int depth) {
    return repeated(R"({"t":)", depth) + "1" + repeated("}", depth);
  };
  CHECK(automatic(nested(8)) == nested(8));
  CHECK(automatic(nested(9)) == "too_deep");
  CHECK(automatic(repeated("[", 100'000) + repeated("]", 100'000)) == "too_deep");
  CHECK(automatic("[nan," + nested(8) + "]") == "too_deep");
}

TEST_CASE("each gives an element the fields around it, but not its own list") {
  CHECK(split_by({{"r"}}, R"({"unit":"C","v":0,"r":[{"v":1},7]})") ==
        R"({"unit":"C","v":1}{"unit":"C","v":0,"value":7})");
  CHECK(split_by({{"d", "r"}}, R"({"d":{"id":4,"r":[{"v":1}]}})") == R"({"d":{"id":4},"v":1})");
  CHECK(split_by({{"d", 1U}}, R"({"d":["x",[5]]})") == R"({"d":["x",null],"value":5})");
  CHECK(split_by({{"a"}, {"b"}}, R"({"n":1,"a":[{"m":2,"b":[{"v":3},{"v":4}]}]})") ==
        R"({"n":1,"m":2,"v":3}{"n":1,"m":2,"v":4})");
  CHECK(split_by({{"r"}}, R"([{"n":1,"r":[5]},{"n":2,"r":[6]}])") ==
        R"({"n":1,"value":5}{"n":2,"value":6})");
}

TEST_CASE("each over a map gives key and value, and $ is the element at hand") {
  CHECK(split_by({{}}, R"({"a":1,"b":{"v":2}})") ==
        R"({"key":"a","value":1}{"a":1,"key":"b","value":{"v":2}})");
  CHECK(split_by({{}}, R"({"key":1,"l":[],"b":{}})") ==
        R"({"key":"key","value":1}{"key":"l","value":[]}{"key":"b","value":{}})");
  CHECK(split_by({{}, {"value"}}, R"({"a":[{"v":1},{"v":2}],"b":[{"v":3}]})") ==
        R"({"key":"a","v":1}{"key":"a","v":2}{"key":"b","v":3})");
  CHECK(split_by({{}}, "[[1],[2]]") == R"({"value":[1]}{"value":[2]})");
  CHECK(split_by({{}, {}}, "[[1],[2]]") == R"({"value":1}{"value":2})");
}

TEST_CASE("a path that leads nowhere is a drop only if no record is left") {
  CHECK(split_by({{"r"}}, R"({"r":[]})").empty());
  CHECK(split_by({{"r"}}, R"({"r":5})") == "unreadable");
  CHECK(split_by({{"r", 3U}}, R"({"r":[[1]]})") == "unreadable");
  CHECK(split_by({{"a"}, {"b"}}, R"({"a":[{},{"b":[1]}]})") == R"({"value":1})");
}

TEST_CASE("a payload cannot multiply without bound") {
  const std::string ones = "[" + repeated("1,", 1999) + "1]";
  CHECK(split_by({{"a"}}, R"({"a":)" + ones + "}") == repeated(R"({"value":1})", 2000));
  CHECK(split_by({{"a"}}, R"({"note":")" + repeated("x", 10'000) + R"(","a":)" + ones + "}") ==
        "too_large");
  CHECK(split_by({{"a"}, {"b"}, {"c"}}, R"({"c":[],"a":)" + ones + R"(,"b":)" + ones + "}") ==
        "too_large");
}

TEST_CASE("a row is JSON whatever the format, and gives the named levels as text") {
  plan::Source source = source_reading({"t"}, Format::kText);
  source.topics.push_back(*TopicPattern::parse("s/{device}"));
  const Slot device = source.layout->write("device", {});
  JsonParser json(kTestDepth);
  Arena arena;
  Decoder decoder(source, json);

  const Record record = decoder.decode_row(R"({"device":7,"t":1})", arena)->front();
  CHECK(record.slots[0] == Value::integer(1));
  CHECK(record.slots[device] == Value::text("7"));
  CHECK(decoder.decode_row(R"({"t":1})", arena)->front().slots[device].is_null());
}

std::string random_object(std::mt19937& random, int depth) {
  const std::vector<std::string> names = {"t", "h", "tt", "value", ""};
  const std::vector<std::string> scalars = {"1", "-2.5", "nan", "null", R"("é\n")", "true", "[0]"};
  std::string text;
  for (auto members = random() % 6; members > 0; --members) {
    text += (text.empty() ? "\"" : ",\"") + names[random() % names.size()] + "\":";
    text += depth > 0 && random() % 4 == 0 ? random_object(random, depth - 1)
                                           : scalars[random() % scalars.size()];
  }
  return "{" + text + "}";
}

TEST_CASE("the one-pass path agrees with the general one") {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const std::string object = random_object(random, 3);
    CAPTURE(object);
    REQUIRE(automatic(object) == automatic("[" + object + "]"));
    REQUIRE(automatic(object).starts_with('{'));
  }
}

TEST_CASE("zero bytes at the end are ignored, and values in a row are split one by one") {
  using namespace std::string_view_literals;
  for (const Format format : {Format::kAuto, Format::kJson}) {
    CHECK(as(format, "{\"t\":1}\n\0\0"sv) == R"({"t":1})");
    CHECK(as(format, "21.5\0"sv) == R"({"value":21.5})");
    CHECK(as(format, "\0\0"sv).empty());
    CHECK(as(format, "{\"t\":\"}{\"}\0{\"t\":nan}\r\n[3,4]"sv) ==
          R"({"t":"}{"}{"t":null}{"value":3}{"value":4})");
    CHECK(as(format, R"({"t":1}{"t":)") == "unreadable");
    CHECK(as(format, R"({"t":1} 5)") == "unreadable");
  }
  CHECK(split_by({{}}, R"({"a":1}{"b":2})") == R"({"key":"a","value":1}{"key":"b","value":2})");
  CHECK(as(Format::kBytes, "{\xFF\0"sv) == R"({"value":[123,255,0]})");
}

}  // namespace
}  // namespace weir::codec
