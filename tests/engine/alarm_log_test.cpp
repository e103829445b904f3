#include "support/harness.h"

namespace weir::test {
namespace {

// For each entry, its event and those of these fields that it has.
std::string log_of(const Harness& run, const std::vector<std::string_view>& fields) {
  std::string line;
  for (const std::string& entry : run.sink().logged) {
    line += (line.empty() ? "" : "; ") + json_field(entry, "event");
    for (const std::string_view field : fields) {
      const std::string value = json_field(entry, field);
      line += value == "null" ? "" : " " + value;
    }
  }
  return line;
}

constexpr std::string_view kColdRoom = R"(
sources: {s: {topic: "in/{device}"}}
pipelines:
  p:
    from: s
    steps:
      - alert:
          - {name: defrost, when: heater, internal: true}
          - {name: warm, when: t > 5, missing: 1h, unless: defrost, message: "at {t}"}
    to: "out/{alert}"
)";

TEST_CASE("an occurrence that is held back is logged once, with its end") {
  Harness run(kColdRoom);
  run.send(0, "in/a", R"({"heater": true, "t": 9})");
  run.send(kMinute, "in/a", R"({"heater": true, "t": 10})");
  SUBCASE("if it is never announced") {
    run.send(2 * kMinute, "in/a", R"({"heater": true, "t": 1})");
    CHECK(log_of(run, {"alert", "held_by", "message"}) ==
          "held_back warm unless at 9; held_back_cleared warm at 1");
    CHECK(run.take().empty());
  }
  SUBCASE("or with the raise that follows") {
    run.send(2 * kMinute, "in/a", R"({"heater": false, "t": 9})");
    run.send(3 * kMinute, "in/a", R"({"heater": false, "t": 1})");
    CHECK(log_of(run, {}) == "held_back; raised; cleared");
  }
  CHECK(json_field(run.sink().logged.front(), "alert_id") ==
        json_field(run.sink().logged.back(), "alert_id"));
}

TEST_CASE("a shelve is logged with its reason and its end, and silence keeps its reason") {
  Harness run(kColdRoom);
  run.send(0, "in/a", R"({"heater": false, "t": 1})");
  const std::string why(300, 'x');
  REQUIRE(run.command(0, {.verb = engine::Command::Verb::kShelve,
                          .target = "warm",
                          .length = 2 * kHour,
                          .who = "ann",
                          .why = why}) == "1");
  run.tick(kDay);
  CHECK(log_of(run, {"at", "by", "until", "reason", "held_by"}) ==
        "shelved 2026-01-01T00:00:00Z ann 2026-01-01T02:00:00Z; "
        "held_back 2026-01-01T01:00:00Z no_data shelve; "
        "unshelved 2026-01-01T02:00:00Z expired; raised 2026-01-01T02:00:00Z no_data");
  CHECK(json_field(run.sink().logged.front(), "why") == why);
}

}  // namespace
}  // namespace weir::test
