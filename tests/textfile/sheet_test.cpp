#include "textfile/sheet.h"

#include <doctest/doctest.h>

#include <random>
#include <string>
#include <vector>

#include "base/encoding.h"
#include "base/json_writer.h"

namespace weir::textfile {
namespace {

struct SheetReading {
  std::string rows;  // Each as a JSON list.
  std::string said;
};

// The column `at` tells the time.
SheetReading sheet_of(std::string_view text, plan::Notation notation = {}) {
  SheetReading reading;
  LineReader lines(text);
  Sheet sheet(lines, {.notation = notation, .warn = [&](auto said) { reading.said += said; }});
  REQUIRE(sheet.read_header(std::vector<std::string>{"at", "v"}));
  if (!sheet.names().empty() && sheet.names().front() == "at") {
    sheet.set_use(0, Use::kTime);
  }
  for (auto row = sheet.next(); !row || !row->empty(); row = sheet.next()) {
    if (!row) {
      reading.said += row.error().cause;
    }
    if (!row && row.error().fatal) {
      reading.rows += "refused";
      break;
    }
    reading.rows += row ? to_json(Value::list(*row)) : "bad";
  }
  return reading;
}

void check_sheet(std::string_view text, std::string_view rows, std::string_view said = "",
                 plan::Notation notation = {}) {
  const SheetReading reading = sheet_of(text, notation);
  INFO(text, " said: ", reading.said);
  CHECK(reading.rows == rows);
  CHECK((said.empty() ? reading.said.empty() : reading.said.find(said) != std::string::npos));
}

TEST_CASE("a doubtful number is settled by its column, however far down") {
  std::string filler;
  std::string ones;
  while (filler.size() < 200'000) {
    filler += "1;                    \n";
    ones += "[1,null]";
  }
  check_sheet("v;w\n1.234;\n" + filler + "2,5;\n", "[1234,null]" + ones + "[2.5,null]");
  check_sheet("v;w\n1.234;\n2.5;\n", "[1.234,null][2.5,null]");
  check_sheet("v\tw\n1,234\t\n0,125\t\n", "[1.234,null][0.125,null]");
  check_sheet("v,w\n\"1,234\",\n\"1,234.5\",\n", "[1234,null][1234.5,null]");
  check_sheet("v,w\n1.234,\n", "[1.234,null]");
}

TEST_CASE("a number that nothing settles is never read in silence") {
  check_sheet("v,w\n\"1,234\",1\n", "refused", "set `decimal`");
  check_sheet("v;w\n1,234;1\n", "[1.234,1]", "set `decimal` to `point`");
  check_sheet("v;w\n1.234;1,5\n", "[1234,1.5]", "grouped thousands");
  check_sheet("v,w\n1.234,1\n\"1,5\",1\n", "[1.234,1]refused", "another decimal mark");
  check_sheet("v,w\n\"1,234\",1\n", "[1234,1]", "", {.decimal = plan::Decimal::kPoint});
  check_sheet("v;w\n1.234;1\n", "[1234,1]", "", {.decimal = plan::Decimal::kComma});
  check_sheet("v,w\n12 kg,1\n", R"(["12 kg",1])", "is no number");
  check_sheet("v,w\n1,\"1,234\"\n", R"([1,"1,234"])");
}

TEST_CASE("numbers of other countries, and what only looks like one") {
  check_sheet("v;w\n\u22121\u00A0234,5;1'000\n1.234.567;1,5E+03\n", "[-1234.5,1000][1234567,1500]");
  check_sheet("v;w\n1,5;192.168.100.200\n2;=\"007\"\n", R"([1.5,"192.168.100.200"][2,"007"])");
  check_sheet("v,w\nNA,\"NA\"\n#DIV/0!,NA\n", R"([null,"NA"][null,null])");
}

TEST_CASE("the order of day and month comes from the file, or must be given") {
  check_sheet("at,v\n01/02/2026 10:00,1\n13/02/2026,2\n",
              R"(["2026-02-01T10:00:00",1]["2026-02-13",2])");
  check_sheet("at,v\n1/2/26 1:00 PM,1\n1/13/26,2\n",
              R"(["2026-01-02T13:00:00",1]["2026-01-13",2])");
  check_sheet("at,v\n01/02/2026,1\n", "refused", "`date_order`");
  check_sheet("at,v\n13/02/2026,1\n02/14/2026,1\n", R"(["2026-02-13",1]refused)", "day first");
  check_sheet("at,v\n01/02/2026,1\n", R"(["2026-01-02",1])", "",
              {.date_order = DateOrder::kMonthFirst});
  check_sheet("at,v\n1,01/02/2026\n", R"([1,"01/02/2026"])", "`date_order`");
  check_sheet("at,v\n1,10/11/12\n", R"([1,"10/11/12"])");
}

TEST_CASE("the header is found, and what is no data is left out") {
  const std::string rows = "[1,2][3,4]";
  check_sheet("Report; March,\n,\n\nAT ,V (°C)\n1,2\n,\n# pause\nAT ,V (°C)\n3,4\n", rows);
  check_sheet("Logger 7\nx;y\n1;2\n3;4\n", rows);
  check_sheet("Logger,7\nat,v\n1,2\n3,4\n", rows, "line 2 is taken for the header");
  check_sheet("x, in, C;y\n1;2\n3;4\n", rows);
  check_sheet("sep=|\nx|y\n1|2\n3|4\n", rows);
  check_sheet("\"at\" \"v\"\n\"1\" 1 2\n\"2\" 3 4\n", rows);
  check_sheet("at,v\ns,°C\n1,2\n3,4\n", rows, "units");
  check_sheet("at,v\n1,2\n3,4\nTotal,6\n", rows, "totals");
  check_sheet("w,v\ntotal,1\na,2\ntotal,3\n", R"(["total",1]["a",2]["total",3])");
  check_sheet("at,v\n1,2\n3\n", "[1,2]bad", "this row has 1");
  check_sheet("# nothing\n\n", "");
}

TEST_CASE("text converts the same in pieces of any size") {
  using namespace std::string_literals;
  struct Saved {
    std::string bytes;
    std::string encoding;
    std::string text = "a\n😀\nb\n";
  };
  const std::vector<Saved> files = {{"\xEF\xBB\xBF"
                                     "a\r\n😀\rb\n",
                                     "windows-1252"},
                                    {"\xFF\xFE"
                                     "a\0\r\0\n\0\x3D\xD8\0\xDE\r\0b\0\n\0"s},
                                    {"\0a\0\n\xD8\x3D\xDE\0\0\r\0\n\0b\0\r"s, "utf-16be"},
                                    {"\xFF\xFE\0\0"
                                     "a\0\0\0\n\0\0\0\0\xF6\x01\0\n\0\0\0b\0\0\0\n\0\0\0"s},
                                    {"\x1B$B29EY\x1B(B\r\n", "iso-2022-jp", "温度\n"},
                                    {"\xE0\n\xE1", "windows-1255", "א\nב"}};
  std::mt19937 random(5);
  for (int round = 0; round < 200; ++round) {
    const Saved& file = files[round % files.size()];
    TextConverter converter({file.encoding});
    std::string text;
    for (std::string_view rest = file.bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + (random() % 5));
      REQUIRE(converter.append(text, piece));
      rest.remove_prefix(piece.size());
    }
    REQUIRE(converter.append(text, {}));
    REQUIRE(text == file.text);
  }
}

TEST_CASE("bytes that are not in the file's encoding are refused by their line") {
  using namespace std::string_literals;
  const auto check_refused = [](const std::string& bytes, const char* encoding, const char* start) {
    LineReader lines(bytes, {encoding});
    lines.require_text();
    while (lines.next()) {
    }
    REQUIRE(!lines.status());
    CHECK(lines.status().error().message.starts_with(start));
    CHECK(decode_text(bytes, {encoding}).error().message == lines.status().error().message);
  };
  check_refused("°\r\n\xB0\n", "", "line 2 is not UTF-8; save");
  check_refused("a\0\n\0"s, "", "line 1 is not UTF-8; save");
  check_refused("\xEF\xBB\xBF\xB0", "latin1", "line 1 is not UTF-8, although");
  check_refused("\xFF\xFE\n\0a"s, "", "line 2 is not UTF-16LE, although");
  check_refused(std::string(70'000, '\n') + "\x81", "cp1252", "line 70001 is not cp1252");
  check_refused("a\n", "klingon", "this machine knows no encoding `klingon`");
}

}  // namespace
}  // namespace weir::textfile
