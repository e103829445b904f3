#include "modbus/register.h"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <random>

#include "modbus/read_register.h"
#include "modbus/register_sheet.h"

namespace weir::shipped::modbus {
namespace {

Register holding(Cells cells) {
  cells.emplace("holding", "0");
  return read_register("x", cells);
}

// Lays the bytes out by the letters of the order's name.
Words on_the_wire(std::uint64_t bits, unsigned words, std::string_view order) {
  const std::map<std::string_view, std::array<std::string_view, 3>> layouts{
      {"ABCD", {"AB", "ABCD", "ABCDEFGH"}},
      {"CDAB", {"AB", "CDAB", "GHEFCDAB"}},
      {"BADC", {"BA", "BADC", "BADCFEHG"}},
      {"DCBA", {"BA", "DCBA", "HGFEDCBA"}}};
  const std::string_view letters = layouts.at(order).at(words / 2);
  const auto byte = [&](char letter) {
    return (bits >> (8 * (letters.size() - 1 - static_cast<std::size_t>(letter - 'A')))) & 0xffU;
  };
  Words wire;
  for (std::size_t at = 0; at < letters.size(); at += 2) {
    wire.push_back(static_cast<std::uint16_t>((byte(letters[at]) * 256) + byte(letters[at + 1])));
  }
  return wire;
}

bool means(const std::string& text, std::string_view type, std::uint64_t bits) {
  if (type == "float32") {
    const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return std::isfinite(value) ? std::strtof(text.c_str(), nullptr) == value : text == "null";
  }
  if (type == "float64") {
    const auto value = std::bit_cast<double>(bits);
    return std::isfinite(value) ? std::strtod(text.c_str(), nullptr) == value : text == "null";
  }
  const std::map<std::string_view, std::string> integers{
      {"uint16", std::to_string(static_cast<std::uint16_t>(bits))},
      {"int16", std::to_string(static_cast<std::int16_t>(bits))},
      {"uint32", std::to_string(static_cast<std::uint32_t>(bits))},
      {"int32", std::to_string(static_cast<std::int32_t>(bits))},
      {"uint64", std::to_string(bits)},
      {"int64", std::to_string(static_cast<std::int64_t>(bits))}};
  return text == integers.at(type);
}

std::string mistake_in(const Cells& cells) {
  try {
    read_register("x", cells);
  } catch (const Mistake& mistake) {
    return mistake.key + ": " + mistake.what();
  }
  return "";
}

std::string rows_in(std::string_view bytes) {
  std::string text;
  for (const RegisterSheet::Row& row : read_register_sheet(bytes).rows) {
    text += row.name;
    for (const auto& [key, cell] : row.cells) {
      text.append(" ").append(key).append("=").append(cell);
    }
    text += ";";
  }
  return text;
}

TEST_CASE("every type and order reads as its bytes say, and writes back the same") {
  std::mt19937_64 random(1);
  const auto pick = [&](const auto& choices) {
    return choices.at(static_cast<std::size_t>(random() % choices.size()));
  };
  for (int round = 0; round < 4000; ++round) {
    const Register reg{.type = pick(kTypes), .order = pick(kOrders)};
    const std::uint64_t top = std::uint64_t{1} << ((16 * reg.type.words) - 1);
    const auto edges = std::to_array<std::uint64_t>({0, 1, top - 1, top, ~std::uint64_t{0}});
    const std::uint64_t bits = round % 4 == 0 ? pick(edges) : random();
    const Words wire = on_the_wire(bits, reg.type.words, reg.order.name);
    const std::string text = decode(reg, wire);
    INFO(round, " ", text);
    REQUIRE(means(text, reg.type.name, bits));
    REQUIRE((text == "null" || encode(reg, text) == wire));
  }
}

TEST_CASE("scaling shows no noise of the arithmetic") {
  CHECK(decode(holding({{"scale", "0.1"}}), Words{3}) == "0.3");
  CHECK(decode(holding({{"type", "int16"}, {"scale", "0.1"}}), Words{0xff83}) == "-12.5");
  CHECK(decode(holding({{"scale", "0.1"}, {"offset", "-273.15"}}), Words{2731}) == "-0.05");
  CHECK(decode(holding({{"scale", "0.1"}, {"offset", "-0.3"}}), Words{3}) == "0");
  CHECK(decode(holding({{"type", "float32"}, {"scale", "10"}}), Words{0x41aa, 0x6666}) == "213");
}

TEST_CASE("bits, and the markers of a broken probe") {
  CHECK(decode(holding({{"bit", "2"}}), Words{4}) == "true");
  CHECK(decode(holding({{"bit", "1"}}), Words{5}) == "false");
  CHECK(decode(holding({{"type", "uint32"}, {"bit", "16"}}), Words{1, 0}) == "true");
  for (const char* marker : {"-32768", "32768", "0x8000", "1 0x8000"}) {
    const Register reg = holding({{"type", "int16"}, {"scale", "0.1"}, {"invalid", marker}});
    CHECK(decode(reg, Words{0x8000}) == "null");
    CHECK(decode(reg, Words{0x8001}) == "-3276.7");
  }
  CHECK(decode(holding({{"type", "float32"}, {"invalid", "21.3"}}), Words{0x41aa, 0x6666}) ==
        "null");
}

TEST_CASE("a value that does not fit is never written") {
  const Register tenths = holding({{"type", "int16"}, {"scale", "0.1"}});
  CHECK(encode(tenths, "-18.5") == Words{0xff47});
  CHECK(encode(holding({}), "20.6") == Words{21});
  CHECK(encode(Register{.table = Table::kCoil}, " ON\n") == Words{1});
  CHECK(!encode(Register{.table = Table::kCoil}, "2"));
  CHECK(!encode(holding({}), "-1"));
  CHECK(!encode(holding({{"type", "float32"}}), "1e39"));
  for (const char* text : {"3276.8", "-3276.9", "1e300", "nan", "", "raised", "1 2"}) {
    CHECK(!encode(tenths, text));
  }
}

TEST_CASE("a mistake names its key") {
  CHECK(mistake_in({}).starts_with(": give its address"));
  CHECK(mistake_in({{"coil", "1"}, {"input", "1"}}).starts_with(": give its address"));
  CHECK(mistake_in({{"holding", "400101"}}).ends_with("400101 is usually holding 100"));
  CHECK(mistake_in({{"holding", "65535"}, {"type", "int32"}}).ends_with("from 0 to 65534"));
  CHECK(mistake_in({{"coil", "1"}, {"scale", "2"}}).starts_with("scale: "));
  const Cells wrong{{"type", "word"}, {"order", "ACBD"},  {"bit", "16"},
                    {"scale", "0"},   {"invalid", "0.5"}, {"scael", "1"}};
  for (const auto& [key, text] : wrong) {
    CHECK(mistake_in({{"input", "1"}, {key, text}}).starts_with(key + ": "));
  }
}

TEST_CASE("a sheet is read as people save it") {
  const std::string expected = "temp holding=100 scale=0.1;fan coil=3;";
  CHECK(rows_in("name,holding,coil,scale\ntemp,100,,0.1\nfan,,3") == expected);
  CHECK(rows_in("name,holding,coil,scale\rtemp,100,,\"0,1\"\rfan,,3,,\r") == expected);
  CHECK(rows_in("\xef\xbb\xbfPack A, rev. 2;;\r\n\r\nName; Holding ;Coil;Scale;Comment\r\n"
                "# 5\" probe\r\ntemp;100;;0,1;\"a;\n\"\"b\"\"\"\r\n;;;;\r\nfan;;3;;5\" \xb0\r\n") ==
        expected);
  std::string wide = "\xff\xfe";
  for (const char letter :
       std::string_view("name\tholding\tcoil\tscale\ntemp\t100\t\t0.1\nfan\t\t3")) {
    wide += {letter, '\0'};
  }
  CHECK(rows_in(wide) == expected);
  CHECK(read_register_sheet("name,coil,unit,#x,Scael").unknown_columns ==
        std::vector<std::string>{"Scael"});
}

TEST_CASE("a sheet that could be misread is refused") {
  CHECK_THROWS_WITH(rows_in("name,input,scale\na,1,0,1"),
                    "line 2: it has more cells than the header");
  CHECK_THROWS_WITH(rows_in("name,input,note\na,1,\"x\nb,2,"), "line 2: a quote is never closed");
  CHECK_THROWS_WITH(rows_in("name,input,Input"), "it has the column `input` twice");
  CHECK_THROWS_WITH(rows_in("name,address\na,1"), doctest::Contains("needs a header"));
}

}  // namespace
}  // namespace weir::shipped::modbus
