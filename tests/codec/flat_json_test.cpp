#include "codec/flat_json.h"

#include <doctest/doctest.h>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace weir::codec {
namespace {

// Says whether the quick way took it. If so, it must agree with the general parser in every bit.
bool is_taken_flat(const std::string& text) {
  static JsonParser general(8);
  const std::vector<Pick> picks = {{"t", 0}, {"on", 1}, {"name", 2}};
  const std::vector<char> unpadded(text.begin(), text.end());
  std::array<Value, 3> quick = {Value::absent(), Value::absent(), Value::absent()};
  std::array<Value, 3> expected = quick;
  if (!pick_flat({unpadded.data(), unpadded.size()}, picks, quick)) {
    return false;
  }
  CAPTURE(text);
  Arena arena;
  const auto strict = general.pick(text, picks, expected, arena);
  REQUIRE(strict);
  REQUIRE(*strict == text);
  std::array<std::string, 2> bits;
  ByteWriter(bits[0]).value(Value::list(quick));
  ByteWriter(bits[1]).value(Value::list(expected));
  REQUIRE(bits[0] == bits[1]);
  return true;
}

TEST_CASE("flat objects take the quick way, and nothing doubtful does") {
  for (const char* text : {R"({"t":-0.0,"on":true,"name":"a b"})", R"({"t":-0,"on":null})",
                           R"({ "t" : 1, "t": 0.1 })", R"({"x":0.12345678901234567,"":""})"}) {
    CHECK_MESSAGE(is_taken_flat(text), text);
  }
  for (const char* text :
       {"{", "{}", R"({"t":01})", R"({"t":1.})", R"({"t":-})", R"({"t":.5})", R"({"t":1,})",
        R"({"t":1}})", R"({"t":1}{"t":2})", R"({"t":"})", R"({"t":tru})", R"({"t":nan})",
        R"({"x":99999999999999999999})", R"({"t":0.92345678901234567})", "{\"x\":\"\xff\"}"}) {
    CHECK_FALSE_MESSAGE(is_taken_flat(text), text);
  }
}

TEST_CASE("whatever the quick way takes, the general parser reads the same") {
  constexpr std::string_view kLikely = "0123456789.-+eE\"\\:,{}[] \ttfn\x7f\x80";
  std::mt19937_64 random(1);
  const auto digits = [&] { return std::to_string(random() >> (random() % 64)); };
  int taken = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text = R"({"t":)" + digits() + "." + digits() +
                       R"(,"x": null,"on":false,"name":-)" + digits() + R"(,"y":"z"})";
    for (std::uint64_t flaws = random() % 3; flaws > 0; --flaws) {
      const auto at = static_cast<std::size_t>(1 + (random() % (text.size() - 1)));
      text.replace(at, random() % 2 == 0 ? 0 : 1, random() % 2 == 0 ? 0 : 1,
                   kLikely[static_cast<std::size_t>(random() % kLikely.size())]);
    }
    taken += is_taken_flat(text) ? 1 : 0;
  }
  CHECK(taken > 2000);
}

}  // namespace
}  // namespace weir::codec
