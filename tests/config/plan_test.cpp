#include <filesystem>
#include <random>

#include "base/json_writer.h"
#include "config/keys.h"
#include "config/plugins.h"
#include "loading.h"
#include "plan/describe.h"
#include "support/workspace.h"

namespace weir::config {
namespace {

using Names = std::vector<std::string>;

// Its name must not be taken for a glob.
class ConfigFolder {
 public:
  std::filesystem::path write(const std::string& name, const std::string& text) const {
    return workspace_.write("weir [x]/" + name, text);
  }

 private:
  test::Workspace workspace_;
};

Names pipeline_names(const plan::Plan& plan) {
  Names names;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    names.push_back(pipeline.name);
  }
  return names;
}

Names field_names(const Layout& layout) {
  Names names;
  for (const Layout::Field& field : layout.fields()) {
    names.push_back(field.name);
  }
  return names;
}

const plan::Alert& last_alert(const plan::Plan& plan) {
  return std::get<plan::Alerts>(plan.pipelines.back().steps.back().work).alerts.back();
}

// Every fingerprint of a plan, and what its steps say of themselves.
Names essence(const plan::Plan& plan) {
  Names parts;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    parts.push_back(pipeline.name + std::to_string(pipeline.key_meaning.bits()));
    for (const plan::Step& step : pipeline.steps) {
      parts.push_back(std::to_string(step.input_meaning.bits()));
      std::ranges::copy(step.description, std::back_inserter(parts));
      for (const Layout::Field& field : step.input->fields()) {
        parts.push_back(field.name + std::to_string(field.meaning.bits()));
      }
    }
  }
  return parts;
}

constexpr std::string_view kEditable = R"(sources:
  a: {topic: "a/{device}", time: ts, fields: {t: raw / 10, other: 1}}
  b: {topic: "b/{device}", time: ts}
pipelines:
  merged: {from: [a, b], steps: [where: ok]}
  p:
    from: merged
    steps:
      - set: {u: t + 1, spare: 2}
      - throttle: 1s
      - select: [u]
      - alert: {when: u > 8, for: 1m}
    to: out/{device}
)";

}  // namespace

TEST_CASE("an empty file is a plan") {
  for (const char* yaml : {"", "# Nothing\n", "---\nsources:\npipelines:\ninclude:\n---\n"}) {
    const auto plan = valid(yaml);
    CHECK(plan->brokers == std::vector<plan::Broker>(1));
    CHECK(plan->pipelines.empty());
  }
}

TEST_CASE("the defaults in the tables are the real ones") {
  const auto spelt_out = [](std::string_view name) {
    const std::vector<const Keys*> sections = all_sections();
    std::string text;
    for (const Key& key : (*std::ranges::find(sections, name, &Keys::name))->keys) {
      // The default format takes no `historical` or `rebirth`.
      if (!key.fallback.empty() && key.name != "historical" && key.name != "rebirth") {
        text.append(key.name).append(": ").append(key.fallback).append(", ");
      }
    }
    return text;
  };
  const auto plan = valid(
      "brokers: {default: {" + spelt_out("broker") + "}}\nstate: {" + spelt_out("state") +
      "}\nlimits: {" + spelt_out("limits") + "}\nsources: {s: {" + spelt_out("source") +
      "topic: a, time: t, dedupe: d}}\npipelines: {p: {" + spelt_out("pipeline") + "from: s}}");
  CHECK(plan->brokers[0] == plan::Broker());
  CHECK(plan->state == plan::State());
  CHECK(plan->limits == plan::Limits());
  const auto of_source = [](const plan::Source& s) {
    return std::tuple(s.qos, s.format, s.time_unit, s.max_ahead, s.max_behind, s.retained,
                      s.dedupe_within);
  };
  CHECK(of_source(plan->sources[0]) == of_source({}));
  const auto of_pipeline = [](const plan::Pipeline& p) {
    return std::tuple(p.delay, p.ttl, p.max_keys);
  };
  CHECK(of_pipeline(plan->pipelines[0]) == of_pipeline({}));
}

TEST_CASE("settings") {
  const Variable password("WEIR_PASSWORD", "a: [b] #${c}");
  const auto plan = valid(load_text(R"(brokers:
  one: MQTTS://me%40x:p@ss%2F@[::1]:8883/
  two:
    url: ${WEIR_UNSET:-wss://host/path}
    username: ${WEIR_UNSET:-}
    password: ${WEIR_PASSWORD}
    ca_file: ca.pem
    version: 3.1.1
    rate: 0.5
state: {journal: false, sync: always, write_budget: 1.5GB, snapshot_every: 10 minutes}
limits: {payload: 4KiB, depth: 8, memory: 8GiB}
)",
                                    "/etc/weir/weir.yaml"));
  CHECK(plan->brokers[0] ==
        plan::Broker{
            .name = "one", .url = "mqtts://[::1]:8883", .username = "me@x", .password = "p@ss/"});
  CHECK(plan->brokers[1] == plan::Broker{.name = "two",
                                         .url = "wss://host/path",
                                         .password = "a: [b] #${c}",
                                         .ca_file = "/etc/weir/ca.pem",
                                         .version = plan::MqttVersion::kThreeOneOne,
                                         .rate = 0.5});
  CHECK(plan->state == plan::State{0, 0, 2 * kSecond, 1'500'000'000, 10 * kMinute});
  CHECK(plan->limits == plan::Limits{4096, 8, 64 * plan::kMiB, 8192 * plan::kMiB});
}

TEST_CASE("sources, anchors, a byte order mark and CRLF") {
  const auto plan = valid(
      "\xef\xbb\xbfx-a: &a {qos: 0, time: t, time_unit: ms}\r\nx-b: &b {qos: 2, format: json}\r\n"
      "sources:\r\n  s:\r\n    time_unit: us\r\n    <<: [*a, *b]\r\n    retained: skip\r\n"
      "    topic: ${WEIR_UNSET:-a/{b...}/c}\r\n    each: [$, '$.a[2]', '`x-y`.z']\r\n");
  const plan::Source& source = plan->sources[0];
  CHECK(source.topics[0].text() == "a/{b...}/c");
  CHECK(source.qos == 0);
  CHECK(source.format == plan::Format::kJson);
  CHECK(source.time_unit == TimeUnit::kMicros);
  CHECK(source.retained == plan::Retained::kSkip);
  CHECK(source.each == std::vector<plan::Path>{{}, {"a", std::size_t{2}}, {"x-y", "z"}});
}

TEST_CASE("a folder's files of both endings are read, in the order of their names") {
  const ConfigFolder folder;
  folder.write("d/1.yml", with_pipeline("to: out"));
  folder.write("d/2.yaml", "pipelines: {two: {from: s}}");
  folder.write("d/3.yml", "pipelines: {three: {from: s}}");
  folder.write("d/4.yaml.bak", "no: configuration");
  folder.write("compose.yml", "services: {}");
  for (const std::string include : {"d/*.yaml", "d/*.yml", "d", "d/", "d/*.yaml, d/*.yml"}) {
    CAPTURE(include);
    const auto main = folder.write("weir.yaml", "include: [" + include + ", '*.yaml']");
    CHECK(pipeline_names(*valid(load_file(main))) == Names{"p", "two", "three"});
  }
}

TEST_CASE("includes") {
  const ConfigFolder folder;
  const auto main = folder.write(
      "weir.yaml", "include: [d/*.yaml, none/*.yaml, '*.yaml']\n" + with_pipeline("to: out"));
  folder.write("d/2.yaml", "pipelines: {two: {from: s}}\nlimits: {depth: 3}");
  const auto first =
      folder.write("d/1.yaml",
                   "include: ../weir.yaml\npipelines: {one: {from: s}}\nlimits: {queue: 1KiB}\n"
                   "brokers: {b: {password_file: secret}}");
  const auto plan = valid(load_file(main));
  CHECK(pipeline_names(*plan) == Names{"p", "one", "two"});
  CHECK(plan->limits.depth == 3);
  CHECK(plan->limits.queue == 1024);
  CHECK(plan->brokers[0].password_file == (first.parent_path() / "secret").string());
  CHECK(essence(*valid(plan->expanded)) == essence(*plan));

  const auto third = folder.write("d/3.yaml", "include: gone.yaml\npipelines: {one: {from: s}}");
  const Loaded loaded = load_file(main);
  REQUIRE(loaded.diagnostics.size() == 2);
  CHECK(loaded.diagnostics[0].file == third.string());
  CHECK(loaded.diagnostics[0].message.ends_with("gone.yaml: No such file or directory"));
  CHECK(loaded.diagnostics[1].message.starts_with("`one` is repeated"));
  CHECK(load_file(main.parent_path()).diagnostics.at(0).message.ends_with("Is a directory"));
}

TEST_CASE("pipelines follow their inputs, and wait for them") {
  const auto plan = valid(R"(
sources: {a: {topic: a}, t: {topic: t, time: ts}}
pipelines:
  last: {from: [middle, first]}
  first: {from: t, delay: 10s}
  middle: {from: first, delay: 1s}
  health: {from: $health}
  delayed: {from: a, delay: 2s}
  after: {from: delayed}
  told: {from: t, idle: 0}
)");
  CHECK(pipeline_names(*plan) ==
        Names{"first", "middle", "last", "health", "delayed", "after", "told"});
  std::vector<Duration> idle;
  for (const plan::Pipeline& pipeline : plan->pipelines) {
    idle.push_back(pipeline.idle / kSecond);
  }
  CHECK(idle == std::vector<Duration>{5, 20, 26, 0, 0, 7, 0});
  CHECK(plan->pipelines[2].device_time);
  CHECK(plan::name_of(plan->pipelines[2].inputs[0], *plan) == "middle");
  CHECK(plan->sources.back().name == plan::kHealthSource);
  CHECK(plan->pipelines[3].key.empty());
}

TEST_CASE("a source decodes what its readers need, however far downstream") {
  const auto plan = valid(R"(
sources:
  a: {topic: "a/{device}", fields: {made: raw}}
  b: {topic: "b/{device}"}
pipelines:
  first: {from: a, steps: [set: {own: 1}]}
  second: {from: [first, b], steps: [select: [far, info.name]]}
  third: {from: second, by: name, to: "out/{far}"}
)");
  CHECK(plan::wanted_fields(plan->sources[0]) == Names{"raw", "far", "info", "info.name"});
  CHECK(plan::wanted_fields(plan->sources[1]) == Names{"made", "own", "far", "info", "info.name"});
  CHECK(field_names(*plan->pipelines[2].entry) == Names{"device", "far", "name"});
  CHECK_FALSE(plan->pipelines[2].entry->is_open());
}

TEST_CASE("a per-record window passes on what is read after it") {
  const auto plan =
      valid(with_steps({"aggregate: {window: {size: 1m, every: record}, fields: {n: count()}}"}) +
            "  q: {from: p, steps: [where: far > n]}");
  CHECK(std::ranges::count(plan::wanted_fields(plan->sources[0]), "far") == 1);
}

TEST_CASE("select keeps the marks of a window's results") {
  const auto plan = valid(with_steps(
      {"aggregate: {window: 1m, early: 1s, lateness: 1m, fields: {n: count(), m: max(v)}}",
       "select: [n]"}));
  CHECK(field_names(*plan->pipelines[0].exit) == Names{"device", "n", "revision", "partial"});
}

TEST_CASE("alerts") {
  const auto plan = valid(with_pipeline(R"(by: [device, id]
    to: out
    steps:
      - alert:
          levels:
            - {severity: info, when: v > 1, for: 1m}
            - {severity: critical, when: v > 2, clear: v < 0, clear_for: 2s}
          missing: 1h
          watch: [{id: 7, device: 7}, {device: a, id: 007}, {device: a, id: "8"}]
          message: "{data.v}")"));
  for (const auto& each : {plan, valid(plan->expanded)}) {
    const plan::Alert& alert = last_alert(*each);
    CHECK(alert.name == "p");
    CHECK(alert.levels.at(0).raise_after == kMinute);
    CHECK(alert.levels.at(1).severity == plan::Severity::kCritical);
    CHECK(alert.levels.at(1).clear_for == 2 * kSecond);
    std::string watched;
    for (const KeptValues& key : alert.watch) {
      watched += to_json(Value::list(key.values()));
    }
    CHECK(watched == R"(["7",7]["a","007"]["a","8"])");
    CHECK(alert.message->text() == "{coalesce(data.v, v)}");
  }
  const auto closed = valid(with_steps({"select: [v]", "alert: {when: v, message: '{data.v}'}"}));
  CHECK(last_alert(*closed).message->text() == "{v}");
}

TEST_CASE("an edit changes only the fingerprints of what it changes the meaning of") {
  struct Edit {
    std::string_view from;
    std::string_view to;
    bool keeps_keys;
    bool keeps_alert;
  };
  const auto before = valid(std::string(kEditable));
  for (const Edit& edit : std::vector<Edit>{
           {R"("a/{device}")", R"(["c/{device}", "a/{device}"], qos: 0)", true, true},
           {"other: 1", "other: 2, more: 3", true, true},
           {"[a, b]", "[b, a]", true, true},
           {"from: merged", "from: merged\n    delay: 1s\n    ttl: 1h\n    by: device", true, true},
           {"pipelines:", "pipelines:\n  new: {from: a, steps: [where: x]}", true, true},
           {"- set:", "- set: {more: x}\n      - set:", true, true},
           {"spare: 2", "spare: 3", true, true},
           {"[u]", "[spare, u]", true, true},
           {"u > 8, for: 1m", "u > 9, for: 2m, message: a", true, true},
           {"out/", "elsewhere/", true, true},
           {"raw / 10", "raw / 100", true, false},
           {"t + 1", "t + 2", true, false},
           {"where: ok", "where: not ok", true, false},
           {"throttle: 1s", "throttle: 2s", true, false},
           {"time: ts,", "time: ts, each: list,", true, false},
           {"time: ts,", "time: ts, format: json,", true, false},
           {"[a, b]", "[a]", true, false},
           {"time: ts,", "time: ts, time_unit: s,", false, false},
           {"time: ts,", "time: at,", false, false},
           {"from: merged", "from: merged\n    by: {device: lower(device)}", false, false},
       }) {
    INFO(edit.to);
    const auto after = valid(replaced(std::string(kEditable), edit.from, edit.to));
    CHECK((after->pipelines.back().key_meaning == before->pipelines.back().key_meaning) ==
          edit.keeps_keys);
    CHECK((last_alert(*after).meaning == last_alert(*before).meaning) == edit.keeps_alert);
  }
}

TEST_CASE("the expanded text loads to the same plan anywhere, and holds no secret") {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {"$", "${{", "$${{", "}}", "\"", "\\", "\n", "\t", " ", "#", ": ", "é", "\x7f", "null", "1"});
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::string message;
    for (int i = round % 6; i >= 0; --i) {
      message += kPieces.at(random() % kPieces.size());
    }
    std::shared_ptr<const plan::Plan> plan;
    {
      const Variable variable("WEIR_MESSAGE", message.c_str());
      plan = valid(replaced(std::string(kEditable), "for: 1m", "message: '${WEIR_MESSAGE}'") +
                   "brokers: {a: 'mqtt://me:hunter2@host', b: {password: hunter2}}\n"
                   "limits: {depth: 5}\ntests: [{name: hunter2, expect: []}]");
    }
    const auto again = valid(plan->expanded);
    CHECK(essence(*again) == essence(*plan));
    CHECK(again->expanded == plan->expanded);
    CHECK(again->limits == plan->limits);
    CHECK(again->brokers.at(1).name == "b");
    CHECK(plan->expanded.find("hunter2") == std::string::npos);
  }
}

TEST_CASE("a saved configuration loads whatever bytes the environment put into it") {
  const Variable variable("WEIR_MESSAGE", "\xB0");
  const auto plan =
      valid(replaced(std::string(kEditable), "for: 1m", "message: 'é${WEIR_MESSAGE}'"));
  CHECK(valid(load_saved(plan->expanded))->expanded == plan->expanded);
}

TEST_CASE("tests") {
  const auto plan = valid(R"(tests:
  - start: 1970-01-01T00:01:00Z
    until: 1m
    input:
      - {at: 1s, topic: a, payload: {n: 1.5, t: "1", b: true, z: null, l: [on]}, retain: 1}
      - {topic: a, payload: 1.50}
      - {topic: a, payload_base64: AP8=}
    expect:
      - {topic: b, payload: {n: 2, z: ~}}
      - {at: 0s, topic: b, retain: false}
)");
  const plan::TestCase& test = plan->tests.at(0);
  CHECK(test.place == "weir.yaml:2");
  CHECK(test.until == 2 * kMinute);
  CHECK(test.input[0].payload == R"({"n":1.5,"t":"1","b":true,"z":null,"l":["on"]})");
  CHECK(test.input[0].retain);
  CHECK(test.input[1].at == kSecond);
  CHECK(test.input[1].payload == "1.50");
  CHECK(test.input[2].payload == std::string("\0\xff", 2));
  CHECK(to_json(test.expect[0].payload->get()) == R"({"n":2,"z":null})");
  CHECK_FALSE(test.expect[0].at);
  CHECK(test.expect[1].retain == false);
  CHECK_FALSE(test.expect[1].payload);
}

}  // namespace weir::config
