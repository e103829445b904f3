// Home Assistant's entities, and the open windows that `weir query` shows.
#include <fmt/core.h>

#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

std::string announced(std::string_view steps, std::string_view more = "discovery: true") {
  return fmt::format(R"(
sources: {{s: {{topic: "in/{{device}}"}}}}
pipelines: {{p: {{from: s, ttl: 1h, to: {{topic: out, {}}}, steps: [{}]}}}}
)",
                     more, steps);
}

// What a broker would retain, and what Home Assistant would make of it.
struct Dashboard {
  // Each entity as DEVICE.NAME=STATE.
  std::string after(Harness& run) {
    for (const Published& message : run.take()) {
      configs += message.topic.ends_with("/config") ? 1 : 0;
      if (message.retain && message.topic != "out") {
        retained[message.topic] = message.payload;
      }
    }
    std::erase_if(retained, [](const auto& entry) { return entry.second.empty(); });
    std::string shown;
    for (const auto& [topic, config] : retained) {
      if (topic.ends_with("/config")) {
        const std::string name = json_field(config, "name");
        const bool is_alert = json_field(config, "device_class") == "problem";
        shown += fmt::format("{}{}.{}={}", shown.empty() ? "" : " ",
                             json_field(config, "device.name"), name,
                             json_field(retained.at(json_field(config, "state_topic")),
                                        is_alert ? "state" : name.substr(0, name.find(' '))));
      }
    }
    return shown;
  }

  std::map<std::string, std::string> retained;
  int configs = 0;
};

constexpr std::string_view kTwoAlerts =
    "alert: [{name: high, when: t > 5}, {name: low, when: t < 0}], where: state = 'raised'";

TEST_CASE("each alarm is an entity from its key's first record, whatever the output gets") {
  Harness run(announced(kTwoAlerts));
  Dashboard home;
  run.send(0, "in/a", R"({"t": 1})");
  run.send(0, "in/b", R"({"t": 9})");
  CHECK(home.after(run) == "a.high=cleared a.low=cleared b.high=raised b.low=cleared");
  run.send(kSecond, "in/b", R"({"t": -1})");
  CHECK(home.after(run) == "a.high=cleared a.low=cleared b.high=cleared b.low=raised");
  CHECK(home.configs == 4);

  home.retained.clear();
  run.set_connected(2 * kSecond, false);
  run.set_connected(3 * kSecond, true);
  CHECK(home.after(run) == "a.high=cleared a.low=cleared b.high=cleared b.low=raised");

  run.tick(2 * kHour);
  CHECK(home.after(run) == "b.high=cleared b.low=raised");
  CHECK(home.retained.size() == 4);
}

TEST_CASE("a reload announces what is new, and withdraws only what is gone") {
  Harness run(announced(kTwoAlerts, "qos: 1"));
  Dashboard home;
  run.send(0, "in/a", R"({"t": 9})");
  CHECK(home.after(run).empty());
  run.reload(kSecond, announced(kTwoAlerts));
  CHECK(home.after(run) == "a.high=raised a.low=cleared");
  run.reload(2 * kSecond, announced("alert: {name: high, when: t > 6}"));
  CHECK(home.after(run) == "a.high=raised");
  CHECK(home.configs == 3);
  run.reload(3 * kSecond, announced("alert: {name: high, when: t > 6}",
                                    "discovery: true, discovery_prefix: ha"));
  CHECK(home.after(run) == "a.high=raised");
  CHECK(home.retained.begin()->first.starts_with("ha/binary_sensor/weir_a_high_"));
  run.reload(4 * kSecond, announced("", "qos: 1"));
  CHECK(home.after(run).empty());
  CHECK(home.retained.empty());
}

TEST_CASE("each field of each window is a sensor") {
  const auto summed = [](std::string_view fields) {
    return announced(fmt::format(
        "aggregate: {{window: [{{name: m, size: 1m}}, {{name: mm, size: 2m}}], fields: {{{}}}}}",
        fields));
  };
  Harness run(summed("s: sum(t), top: max(t), unknown: max(u)"));
  Dashboard home;
  run.send(0, "in/a", R"({"t": 1})");
  run.tick(kMinute);
  CHECK(home.after(run) == "a.s m=1 a.top m=1");
  run.reload(kMinute, summed("s: sum(t)"));
  CHECK(home.after(run) == "a.s m=1");
  run.send(kMinute, "in/a", R"({"t": 2})");
  run.tick(2 * kMinute);
  const std::string shown = home.after(run);
  CHECK((shown == "a.s m=2 a.s mm=3" || shown == "a.s mm=3 a.s m=2"));
}

std::string announced_after(Harness& run, Dashboard& home, std::string_view payload,
                            std::string_view field) {
  run.send(0, "in/a", payload);
  home.after(run);
  const auto config = std::ranges::find_if(
      home.retained, [](const auto& entry) { return entry.first.ends_with("/config"); });
  return json_field(config->second, field);
}

TEST_CASE("text that a number would show otherwise makes a text sensor") {
  Harness run(announced(""));
  Dashboard home;
  SUBCASE("from the start") {
    CHECK(announced_after(run, home, R"({"t": "0012"})", "state_class") == "null");
  }
  SUBCASE("also after text that looked like a number") {
    CHECK(announced_after(run, home, R"({"t": "1.9"})", "state_class") == "measurement");
    CHECK(announced_after(run, home, R"({"t": "1.10"})", "state_class") == "null");
    CHECK(announced_after(run, home, R"({"t": "1.11"})", "state_class") == "null");
  }
}

TEST_CASE("a unit makes a measurement, and is announced when it changes") {
  Harness run(announced("", "discovery: true, units: {t: °C}"));
  Dashboard home;
  const auto unit = [&] {
    return announced_after(run, home, R"({"t": "21.50"})", "unit_of_measurement");
  };
  CHECK(unit() == "°C");
  run.reload(0, announced("", "discovery: true, units: {t: °C}"));
  CHECK(unit() == "°C");
  CHECK(home.configs == 1);
  run.reload(0, announced("", "discovery: true, units: {t: K}"));
  CHECK(unit() == "K");
  run.reload(0, announced(""));
  CHECK(unit() == "null");
}

TEST_CASE("a word among numbers makes no text sensor of them") {
  Harness run(announced(""));
  Dashboard home;
  const auto state_class_after = [&](std::string_view payload) {
    return announced_after(run, home, payload, "state_class");
  };
  CHECK(state_class_after(R"({"t": "unavailable"})") == "null");
  CHECK(state_class_after(R"({"t": 1})") == "measurement");
  run.set_connected(0, true);
  CHECK(state_class_after(R"({"t": "unavailable"})") == "measurement");
}

TEST_CASE("a payload of endless fields makes a bounded number of sensors") {
  Harness run(announced(""));
  Dashboard home;
  for (int i = 0; i < 70; ++i) {
    run.send(0, "in/a", fmt::format(R"({{"f{}": 1}})", i));
  }
  home.after(run);
  CHECK(home.configs == 64);
  CHECK(run.engine().stats().pipelines[0].drops[Drop::kTooManySensors] == 6);
  CHECK(run.sink().warnings.size() == 1);
}

std::string open_windows(const engine::Engine& engine) {
  std::string shown;
  engine.preview_windows([&](const engine::OpenWindow& window) {
    shown += to_json(window.fields);
    return true;
  });
  return shown;
}

TEST_CASE("an open window shows what it would give if it closed now, and looking changes nothing") {
  const std::string yaml = R"(
sources: {s: {topic: "in/{device}"}}
pipelines:
  p:
    from: s
    steps:
      - aggregate: {window: 1m, fields: {n: count(), ever: total(sum(t)), mid: median(t)}}
      - where: n > 1
      - select: {twice: 2 * n, ever: ever, mid: mid}
    to: {table: t}
)";
  Harness run(yaml);
  std::mt19937 random(1);
  std::size_t results = 0;
  for (int minute = 0; minute < 30; ++minute) {
    for (auto left = random() % 4; left > 0; --left) {
      run.send(minute * kMinute, "in/a", fmt::format(R"({{"t": {}}})", random() % 100));
      open_windows(run.engine());
    }
    const std::string foreseen = open_windows(run.engine());
    run.tick((minute + 1) * kMinute);
    const std::vector<Published> closed = run.take();
    CHECK(foreseen == (closed.empty() ? "" : closed.front().payload));
    results += closed.size();
  }
  CHECK(results > 5);
}

}  // namespace
}  // namespace weir::test
