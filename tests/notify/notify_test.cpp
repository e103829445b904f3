#include <fmt/format.h>

#include "engine/notifications.h"
#include "notify/message.h"
#include "support/harness.h"

namespace weir::test {
namespace {

constexpr std::string_view kPlainAlert = "{when: value > 8, message: '{value} C'}";

std::string site(std::string_view policies, std::string_view alerts = kPlainAlert) {
  return fmt::format(R"(
sources: {{cases: {{topic: "case/{{device}}"}}}}
pipelines: {{warm: {{from: cases, steps: [alert: {}]}}}}
schedules:
  day: {{timezone: UTC, times: [07:00-20:00]}}
  week: {{timezone: UTC, times: [mon-fri]}}
contacts: {{store: store, night: night, boss: boss}}
notify: {}
)",
                     alerts, policies);
}

std::string counts_said(Harness& run) {
  return run.said({"new_count", "cleared_count", "open_count"});
}

std::string complaints(const std::string& yaml) {
  return config::format_diagnostics(config::load_text(yaml).diagnostics);
}

std::string explained(Harness& run, std::string_view key) {
  return fmt::format("{}", fmt::join(run.engine().notifications().explain("warm", key), "\n"));
}

TEST_CASE("a message words each alarm on a line of its own, and links to a lone one") {
  Harness run(site("{cold: {to: store, link: 'http://gw:8080/', repeat: 1h}}",
                   "{when: value > 8, missing: 10m, message: '{value} C{note}'}"));
  run.send(0, "case/a b", R"({"value": 9, "note": "\nBcc: x"})");
  run.tick(kMinute);
  const Published first = run.take().at(0);
  CHECK(first["title"] == "Warning: warm a b: 9 C Bcc: x");
  CHECK(first["text"] == first["title"]);
  CHECK(first["link"] == "http://gw:8080/#/alarm/warm/a%20b");
  CHECK_FALSE(first.retain);

  run.send(10 * kMinute, "case/c", R"({"value": 12, "note": ""})");
  run.tick(11 * kMinute);
  const Published second = run.take().at(0);
  CHECK(second["title"] == "Warning: 2 new, 2 open in warm");
  CHECK(second["text"] == "Warning: warm a b: no data\nWarning: warm c: 12 C");
  CHECK(second["link"] == "http://gw:8080/#/");

  run.command(12 * kMinute, {.verb = engine::Command::Verb::kForget, .target = "warm", .key = "c"});
  run.tick(80 * kMinute);
  CHECK(run.said({"text", "reminder"}) ==
        "15m30s store Cleared (forgotten): warm c\nStill warning: warm a b: no data null; "
        "1h15m30s store Still warning: warm a b: no data 1");
}

TEST_CASE("a large group costs one message, with true counts and bounded lists") {
  Harness run(site("{cold: {to: store}}"), 1000);
  for (int device = 0; device < 300; ++device) {
    run.send(0, fmt::format("case/d{}", device), "9");
  }
  run.tick(kHour);
  const std::vector<Published> messages = run.take();
  REQUIRE(messages.size() == 1);
  CHECK(messages[0]["new_count"] == "300");
  CHECK(messages[0]["new.99.device"] == "d99");
  CHECK(messages[0]["new.100"] == "null");
  const std::string text = messages[0]["text"];
  CHECK(text.size() <= 1000);
  CHECK(text.ends_with(fmt::format("\nand {} more", 300 - std::ranges::count(text, '\n'))));
}

TEST_CASE("an alarm that `unless` holds back neither escalates nor reminds until it is let go") {
  Harness run(site("{cold: {to: [store, {contact: boss, after: 20m}], repeat: 30m}}",
                   "[{name: warm, when: temp > 8, repeat: 7m, unless: [defrost]},"
                   " {name: defrost, when: defrost, internal: true}]"));
  run.send(0, "case/a", R"({"temp": 9})");
  run.send(5 * kMinute, "case/a", R"({"defrost": true})");
  run.send(kHour, "case/a", R"({"defrost": false})");
  run.tick(kHour + kMinute);
  CHECK(run.said({"reminder"}) == "30s store null; 1h store 1; 1h30s boss null");
}

TEST_CASE("an alert's timer at the change of shift tells only the new shift") {
  Harness run(
      site("{cold: {to: [{contact: store, during: day}, {contact: night, except: day}],"
           " group: {wait: 0}}}",
           "{when: value > 8, for: 10m}"));
  run.send((20 * kHour) - (10 * kMinute), "case/a", "9");
  run.send((20 * kHour) - (10 * kMinute), "case/b", "9");
  run.tick(21 * kHour);
  CHECK(counts_said(run) == "20h night 2 0 2");
}

TEST_CASE("a step of the wall clock moves duty, and no wait") {
  Harness run(site("{cold: {to: [{contact: store, during: day}, {contact: boss, after: 20m}]}}"));
  run.send(0, "case/a", "9");
  run.step_wall_clock(kMinute, 8 * kHour);
  run.tick(kHour);
  CHECK(counts_said(run) == "1m30s store 1 0 1; 20m30s boss 1 0 1");
}

TEST_CASE("an alarm that was critical with nobody on duty is told, though it eased first") {
  Harness run(site("{cold: {to: {contact: store, during: day, where: severity = 'critical'}}}",
                   "{levels: [{severity: warning, when: value > 8},"
                   " {severity: critical, when: value > 15}]}"));
  run.send(0, "case/a", "20");
  run.send(kHour, "case/a", "9");
  run.send(2 * kHour, "case/a", "1");
  run.send(4 * kHour, "case/a", "9");
  run.send(5 * kHour, "case/a", "1");
  run.tick(kDay);
  CHECK(counts_said(run) == "7h30s store 1 1 0");
}

TEST_CASE("a `where` that reads a schedule is judged again when that begins or is edited") {
  Harness run(site("{cold: {to: store, where: during('day')}}"));
  run.send(0, "case/a", "9");
  SUBCASE("it begins") {
    run.send(7 * kHour, "case/b", "1");
    run.tick(kDay);
    CHECK(counts_said(run) == "7h30s store 1 0 1");
  }
  SUBCASE("it is edited") {
    std::string edited = site("{cold: {to: store, where: during('day')}}");
    edited.replace(edited.find("07:00"), 2, "00");
    run.reload(kHour, edited);
    run.tick(kDay);
    CHECK(counts_said(run) == "1h30s store 1 0 1");
  }
}

TEST_CASE("a reload keeps what contacts know by name") {
  Harness run(site("{cold: {to: [store, night]}}"));
  run.send(0, "case/a", "9");
  run.tick(kMinute);
  CHECK(counts_said(run) == "30s store 1 0 1; 30s night 1 0 1");
  SUBCASE("a new contact is told, and the others are not told again") {
    run.reload(kHour, site("{cold: {to: [boss, night], group: {by: device}}}"));
    run.send(2 * kHour, "case/a", "1");
    run.tick(kDay);
    CHECK(counts_said(run) == "1h30s boss 1 0 1; 2h30s boss 0 1 0; 2h30s night 0 1 0");
  }
  SUBCASE("a renamed policy starts afresh, from the alarms that are raised") {
    run.reload(kHour, site("{cool: {to: store}}"));
    run.tick(kDay);
    CHECK(run.said({"notify", "new.0.message"}) == "1h30s store cool 9 C");
  }
  SUBCASE("a told alarm is followed to its clear when the policy no longer takes it") {
    run.reload(kHour, site("{cold: {alerts: [$weir], to: store}}"));
    run.send(2 * kHour, "case/a", "1");
    run.send(5 * kHour, "case/a", "9");
    run.tick(kDay);
    CHECK(counts_said(run) == "2h30s store 0 1 0");
  }
  SUBCASE("an alert that is taken away clears") {
    run.reload(kHour, site("{cold: {to: store}}", "{name: other, when: value > 99}"));
    run.tick(kDay);
    CHECK(run.said({"text"}) == "1h30s store Cleared (reloaded): warm a");
  }
}

TEST_CASE("the time of a stop brings no burst of messages") {
  Harness run(site("{cold: {to: store, repeat: 1h}}"));
  run.send(0, "case/a", "9");
  run.tick(kMinute);
  run.take();
  run.input(kMinute, [](engine::Engine& engine, Stamp /*now*/) { engine.hold_messages(); });
  run.tick(2 * kDay);
  CHECK(run.said({"reminder"}) == "2d store 1");
}

TEST_CASE("after a loss of state, the policies are put right from the alerts") {
  const auto plan = load_plan(site("{cold: {to: store}}"));
  Harness run(site("{cold: {to: store}}"));
  run.send(0, "case/a", "9");
  run.tick(kMinute);
  const auto text_without = [&](char kind) {
    Recorder sink;
    engine::Engine engine(plan, sink);
    for (const auto& [name, bytes] : run.saved().rows) {
      REQUIRE((name.front() == kind || engine.restore(name, bytes)));
    }
    REQUIRE(engine.restored());
    engine.doubt_retained();
    engine.tick({kHour, kStart + kHour});
    return sink.published.at(0)["text"];
  };
  CHECK(text_without('m') == "Warning: warm a: 9 C");
  CHECK(text_without('k') == "Cleared (forgotten): warm a");
}

TEST_CASE("a row that is cut short is refused") {
  const auto plan = load_plan(site("{cold: {to: store}}"));
  Harness run(site("{cold: {to: store}}"));
  run.send(0, "case/a", "9");
  run.tick(kMinute);
  Recorder sink;
  engine::Engine engine(plan, sink);
  for (const auto& [name, bytes] : run.saved().rows) {
    for (std::size_t size = 0; name.front() == 'm' && size < bytes.size(); ++size) {
      REQUIRE_FALSE(engine.restore(name, bytes.substr(0, size)));
    }
  }
}

TEST_CASE("it says who was told, who is next, and why somebody is not") {
  Harness run(
      site("{cold: {to: [{contact: night, except: day}, {contact: store, during: day},"
           " {contact: boss, after: 20m}]}}"));
  run.send(0, "case/a", "9");
  run.tick(kMinute);
  CHECK(explained(run, "a") ==
        "Policy cold: night was told at 2026-01-01T00:00:30Z that it was raised.\n"
        "Policy cold: store is next at 2026-01-01T07:00:00Z, when it is on duty.\n"
        "Policy cold: boss is next at 2026-01-01T00:20:00Z.");
  std::string text;
  JsonWriter json(text);
  run.engine().notifications().describe(json);
  CHECK(json_field(text, "0.contacts.1") ==
        R"({"contact":"store","on_duty":false,"until":"2026-01-01T07:00:00Z","failing":false})");
  CHECK(json_field(text, "0.waiting.1") ==
        R"({"what":"escalation","contact":"boss","group":{"alert":"warm"},"alarms":1,)"
        R"("until":"2026-01-01T00:20:00Z","obstacle":null})");
  run.command(2 * kMinute, {.target = "warm", .key = "a"});
  CHECK(explained(run, "a").ends_with("boss is not told, as the alarm is acknowledged."));
  CHECK(explained(run, "b").starts_with("Nobody was told"));
}

TEST_CASE("it promises no reminder without `repeat`, and no delivery to a failing contact") {
  Harness run(site("{cold: {to: store}}"));
  run.send(0, "case/a", "9");
  run.send(kMinute, "case/b", "9");
  const std::string told =
      "Policy cold: store was told at 2026-01-01T00:00:30Z that it was raised.";
  CHECK(explained(run, "a") == told);
  run.engine().set_failing(run.engine().now(), 0, true);
  CHECK(explained(run, "a") ==
        told + "\nPolicy cold: store may not have got that yet, as all its outputs are failing.");
}

struct NobodyHome final : notify::Surroundings {
  Stamp now() const override { return {time, time}; }
  const plan::Timetable& timetable(std::size_t /*schedule*/) const override { return never; }
  bool is_failing(std::size_t /*contact*/) const override { return false; }
  bool send(const notify::Message& /*message*/) override {
    FAIL("nobody is on duty");
    return false;
  }
  void warn(std::string_view /*text*/) override { ++warnings; }

  Time time = 0;
  plan::Timetable never;
  int warnings = 0;
};

TEST_CASE("at its limits a policy drops the oldest cleared alarms and data, but no raised alarm") {
  const auto plan = load_plan(site("{cold: {to: {contact: store, during: day}}}"));
  NobodyHome around;
  notify::Dispatcher dispatcher(*plan, plan->policies[0], around,
                                {.cleared = 3, .notice_bytes = 1});
  dispatcher.begin();
  const auto announce = [&](const std::string& key, std::string_view state) {
    const auto notice = std::to_array<Member>({{"alert", Value::text("warm")},
                                               {"state", Value::text(state)},
                                               {"data", Value::text("large")}});
    around.time += kSecond;
    dispatcher.announce({"warm", key, key}, Value::map(notice), {});
  };
  for (const std::string key : {"a", "b", "c", "d", "e", "f"}) {
    announce(key, "raised");
  }
  CHECK(dispatcher.counts().abridged == 5);
  for (const std::string key : {"f", "e", "d", "c", "b"}) {
    announce(key, "cleared");
  }
  std::string kept;
  for (const auto& [id, track] : dispatcher.tracks()) {
    kept += track.label;
  }
  CHECK(kept == "abcd");
  CHECK(dispatcher.counts().dropped == 2);
  CHECK(around.warnings > 0);
}

TEST_CASE("a sample message has every field") {
  Arena arena;
  const notify::Message sample{.record = notify::sample_message("store", kStart, arena)};
  CHECK(sample.field("contact") == Value::text("store"));
  CHECK(sample.field("new").as_list().size() == 1);
  CHECK(sample.field("text").as_text().starts_with("Info: test: This message"));
}

TEST_CASE("check names what is wrong with a policy, and who would not be reached") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{cold: {to: stor}}", "did you mean `store`?"},
      {"{cold: {to: []}}", "cannot be an empty list"},
      {"{cold: {alerts: [], to: store}}", "cannot be an empty list"},
      {"{cold: {alerts: [wram], to: store}}", "unknown alert `wram`"},
      {"{cold: {to: {contact: store, during: dya}}}", "unknown schedule `dya`"},
      {"{cold: {to: store, where: severty = 'critical'}}", "did you mean `severity`?"},
      {"{cold: {to: store, link: 'gw:8080'}}", "must start with http"},
      {"{cold: {alerts: [$weir], to: store}}", "`warm` reaches no topic and no policy"},
      {"{cold: {to: {contact: store, during: week}}}", "policy `cold`: sat 00:00 to mon 00:00"},
      {"{cold: {to: {contact: store, during: day, except: day}}}", "the whole week"}};
  for (const auto& each : cases) {
    const std::string said = complaints(site(each.first));
    CHECK_MESSAGE(said.find(each.second) != std::string::npos, each.first, ": ", said);
  }
  CHECK(complaints(site("{cold: {to: [{contact: store, during: day}, "
                        "{contact: night, except: day}]}}"))
            .empty());
  CHECK(complaints("contacts: {a: {topic: b, expire: 1h}}").find("no `expire`") !=
        std::string::npos);
}

}  // namespace
}  // namespace weir::test
