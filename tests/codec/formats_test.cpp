// The formats that are not JSON. tests/cli/test_binary_formats.py holds them against other
// encoders.
#include <absl/strings/escaping.h>
#include <doctest/doctest.h>

#include <string>

#include "base/json_writer.h"
#include "codec/decoder.h"

namespace weir::codec {
namespace {

constexpr Time kArrival = 1'773'130'500 * kSecond;  // 2026-03-10T08:15:00Z

// The records, and after a `!` the reason for each loss.
std::string records_from(plan::Source source, std::string_view payload) {
  source.layout = std::make_shared<Layout>(Layout::Kind::kOpen);
  JsonParser json(4);
  Arena arena;
  Decoder decoder(source, json);
  const Decoder::Records records = decoder.decode(payload, arena, kArrival);
  if (!records) {
    return "!" + std::string(name_of(records.error().reason));
  }
  std::string text;
  for (const Record& record : *records) {
    text += to_json(record.rest);
  }
  for (const Unreadable& remark : decoder.remarks()) {
    text += "!" + std::string(name_of(remark.reason));
  }
  return text;
}

std::string from_hex(plan::Format format, const std::string& hex) {
  const std::string text = records_from({.format = format}, absl::HexStringToBytes(hex));
  constexpr std::string_view kBare = R"({"value":)";
  return text.starts_with(kBare) ? text.substr(kBare.size(), text.size() - kBare.size() - 1) : text;
}

TEST_CASE("CBOR that ordinary encoders do not write") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"f93e00", "1.5"},
      {"f90400", "0.00006103515625"},
      {"f9c400", "-4"},
      {"f97e00", "null"},
      {"fa41aa6666", "21.3"},
      {"f7", "null"},
      {"f8ff", "null"},
      {"3b7fffffffffffffff", "-9223372036854775808"},
      {"3bffffffffffffffff", "-1.8446744073709552e+19"},
      {"c349010000000000000000", "-1.8446744073709552e+19"},
      {"c2420100", "256"},
      {"c48221196ab3", "273.15"},
      {"c5822003", "1.5"},
      {"c1fb41d452d9ec200000", R"("2013-03-21T20:04:00.500Z")"},
      {"d9d9f701", "1"},
      {"5f42010243030405ff", R"("AQIDBAU=")"},
      {"7f6161626263ff", R"("abc")"},
      {"bf61619f0102ff20f5ff", R"({"a":[1,2],"-1":true})"},
      {"a2616101616102", R"({"a":2})"},
      {"8181818181", "!too_deep"},
      {"c6c6c6c6c601", "!too_deep"}};
  for (const auto& [hex, expected] : cases) {
    CHECK(from_hex(plan::Format::kCbor, hex) == expected);
  }
  for (const char* hex : {"18", "1c", "1f", "ff", "9f01", "bf6161ff", "0101", "62c328", "5f6161ff",
                          "9bffffffffffffffff", "a18001", "f800", "c201"}) {
    CAPTURE(hex);
    CHECK(from_hex(plan::Format::kCbor, hex) == "!unreadable");
  }
}

TEST_CASE("MessagePack that ordinary encoders do not write") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"d3ffffffffffffffee", "-18"},
      {"ca41aa6666", "21.3"},
      {"db0000000161", R"("a")"},
      {"df0000000101c3", R"({"1":true})"},
      {"d5070102", R"("AQI=")"},
      {"c70cff1dcd6500ffffffffffffffff", R"("1969-12-31T23:59:59.500Z")"},
      {"9191919191", "!too_deep"},
      {"c1", "!unreadable"},
      {"ddffffffff", "!unreadable"},
      {"d4ff00", "!unreadable"},
      {"a2c328", "!unreadable"},
      {"0101", "!unreadable"}};
  for (const auto& [hex, expected] : cases) {
    CHECK(from_hex(plan::Format::kMsgpack, hex) == expected);
  }
}

TEST_CASE("line protocol: types, and the escapes of each part") {
  const auto influx = [](std::string_view text) {
    return records_from({.format = plan::Format::kInflux}, text);
  };
  const std::string now = R"(,"time":"2026-03-10T08:15:00Z"})";
  CHECK(
      influx("m f=1,i=-2i,u=18446744073709551615u,b=T,c=false,e=-1.5e3 1773130500000001999\r\n") ==
      R"({"measurement":"m","f":1,"i":-2,"u":1.8446744073709552e+19,"b":true,"c":false,"e":-1500,"time":"2026-03-10T08:15:00.000001Z"})");
  CHECK(influx(R"(a\ b\,c=d,t\=1=x\ \,y,p=C:\d,n=7 f\ 1="say \"a, b\" \\ \n")") ==
        R"({"measurement":"a b,c=d","t=1":"x ,y","p":"C:\\d","n":"7","f 1":"say \"a, b\" \\ \\n")" +
            now);
  CHECK(influx("# note\n\nm s=\"a\nb\" 1773130500\n") == R"({"measurement":"m","s":"a\nb")" + now);
  for (const std::string bad : {"m", "m,t= f=1", "m f=", "m f=on", "m f=1.5i", "m f=1 x", "m f=\"a",
                                "m f=9223372036854775808i", ",t=1 f=1", "m f=1,"}) {
    CHECK(influx(bad + "\nm f=2") == R"({"measurement":"m","f":2)" + now + "!unreadable");
  }
}

TEST_CASE("SenML: beside a base, a missing value or sum is 0, and a null one is no reading") {
  const auto senml = [](std::string_view text) {
    return records_from({.format = plan::Format::kSenml}, text);
  };
  const std::string now = R"(,"time":"2026-03-10T08:15:00Z"})";
  CHECK(senml(R"([{"bv":20,"bs":7},{"n":"a"},{"n":"b","v":nan,"s":null}])") ==
        R"({"name":"a","value":20,"sum":7)" + now + R"({"name":"b","value":null)" + now);
  CHECK(senml(R"([{"bn":"a","bv":20,"t":0},{"v":1},{"bn":"b"}])") ==
        R"({"name":"a","value":20)" + now + R"({"name":"a","value":21)" + now);
  CHECK(senml(R"([{"bn":"a","bv":20}])") == R"({"name":"a","value":20)" + now);
}

TEST_CASE("a 32-bit float keeps its shortest spelling, or if it is whole, its value") {
  CHECK(from_hex(plan::Format::kCbor, "fa41aa6666") == "21.3");
  CHECK(from_hex(plan::Format::kCbor, "fa4f000000") == "2147483648");
  CHECK(from_hex(plan::Format::kMsgpack, "cacf000000") == "-2147483648");
  CHECK(from_hex(plan::Format::kMsgpack, "ca7f800000") == "null");
}

TEST_CASE("SenML: base fields carry on, and small times count from the arrival") {
  const auto senml = [](std::string_view text) {
    return records_from({.format = plan::Format::kSenml}, text);
  };
  CHECK(
      senml(R"([{"bn":"d:","bt":1773130000,"bu":"Cel","bv":10},{"n":"a","t":-60,"v":4.5,"x":1},)"
            R"({"bn":"e","u":"J","s":3,"bs":1,"ut":60},{"bt":0,"t":-5,"vb":false}])") ==
      R"({"name":"d:a","value":14.5,"unit":"Cel","time":"2026-03-10T08:05:40Z"})"
      R"({"name":"e","value":10,"unit":"J","sum":4,"time":"2026-03-10T08:06:40Z","update_time":60})"
      R"({"name":"e","value":false,"unit":"Cel","sum":1,"time":"2026-03-10T08:14:55Z"})");
  const std::string plain = R"({"name":"a","value":1,"time":"2026-03-10T08:15:00Z"})";
  CHECK(from_hex(plan::Format::kSenml, "81a20061610201") == plain);
  CHECK(senml(R"([{"n":"b","v":"1"},{"v":2},{"n":"a","v":1}])") == plain + "!unreadable");
  for (const char* bad : {R"({"n":"a","v":1})", R"([{"n":"a","v":1,"x_":1}])", "[1]",
                          R"([{"bver":11,"n":"a","v":1}])", R"([{"bt":"now","n":"a","v":1}])"}) {
    CHECK(senml(bad) == "!unreadable");
  }
}

TEST_CASE("CSV payloads, with a header or with `columns`") {
  const auto csv = [](std::string_view text, std::vector<std::string> columns = {},
                      plan::Decimal decimal = {}) {
    return records_from(
        {.format = plan::Format::kCsv, .notation = {decimal}, .columns = std::move(columns)}, text);
  };
  CHECK(csv("a,b\r\n1.5,\"x\r\ny\"\r\n\r\n007,nan\r\n1\r\n") ==
        R"({"a":1.5,"b":"x\ny"}{"a":"007","b":null}!unreadable)");
  CHECK(csv("1,5;x;1,234;", {"a", "", "c"}) == R"({"a":1.5,"c":1.234})");
  CHECK(csv("a,b\n1,true", {"a", "b"}) == R"({"a":1,"b":true})");
  CHECK(csv("\"1,234\"", {"a"}) == "!unreadable");
  CHECK(csv("\"1,234\"", {"a"}, plan::Decimal::kPoint) == R"({"a":1234})");
  CHECK(csv("1,2\n3,4") == "!unreadable");
  CHECK(csv("a,1") == "!unreadable");
}

}  // namespace
}  // namespace weir::codec
