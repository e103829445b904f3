#include "loading.h"

namespace weir::config {

TEST_CASE("all problems come at once, in order, and none follows from another") {
  expect_at_marks(R"(sources:
  s:
    §topik: in/{device}
    qos: §3
pipelines:
  p:
    from: §ss
    steps:
      - §agregate: {window: §60, fields: {n: count()}}
      - §frobnicate: 1
      - where: anything > §rond(1)
      - alert: {§wehn: n > 1, watch: [a], missing: 1m}
    to: out/{device}/{whatever}
  q:
    from: p
    steps:
      - alert: {when: x > 1, unless: [p], severity: §critcal}
)",
                  {"did you mean `topic`?", "0, 1, 2", "did you mean `s`?", "`aggregate`?",
                   "needs a unit", "unknown key", "`round`?", "`when`?", "`critical`?"});
}

TEST_CASE("a diagnostic shows its place, its line, a caret and the mend") {
  const Loaded loaded = load_text("sources:\n  é: {topic: a, qso: 1}\n", "a.yaml");
  CHECK(format_diagnostics(loaded.diagnostics) ==
        "a.yaml:2:17: error: unknown key `qso` in a source\n"
        "  2 |   é: {topic: a, qso: 1}\n"
        "    |                 ^\n"
        "  help: did you mean `qos`?\n");
}

TEST_CASE("the column points inside a scalar of any style") {
  const Variable limit("WEIR_LIMIT", "1 + 2 + 3 + 4 + 5 + 6 + 7");
  const Variable wrong("WEIR_WRONG", "1 + nope(2)");
  for (const char* value : {
           "a > 1 and §nope(b)",
           "&anchor a > §nope(b)",
           R"yaml("a = \"x\\\\\" or b = '\u00e9' or §nope(b)")yaml",
           "'a = ''°C'' or §nope(b)'",
           "a > 1\n          and §nope(b)",
           ">-  # nope\n          a > 1\n\n          and §nope(b)",
           "|\n          §nope(b)",
           "a > ${WEIR_LIMIT} and §nope(${WEIR_LIMIT})",
           "a > §${WEIR_WRONG}",
       }) {
    refused(with_steps({std::string("where: ") + value}), "unknown function `nope`");
  }
  refused(with_pipeline("to: out/{device}/{§nope(1)}"), "unknown function");
  refused(with_pipeline("to: out/§+/x"), "cannot hold");
}

TEST_CASE("the traps of YAML are named") {
  refused(with_steps({"where: §! closed"}), "`not`");
  refused(with_steps({"where: §!closed"}), "`not`");
  refused(with_steps({"where: state = §on"}), "on");
  refused(with_pipeline("to: §{device}/out"), "unquoted {");
  refused(with_pipeline("to: §{device}"), "unquoted {");
  refused(with_pipeline("to: {topic: out/§{device}}"), "unquoted {");
  refused(with_steps({"alert:\n          when: a\n          message: §{device} is warm"}),
          "unquoted {");
  refused(with_steps({"alert:\n          when: a\n          message: §{t:.1f}"}), "unquoted {");
  refused(with_steps({"alert:\n          when: a\n          message: warm§: yes"}), "colon");
  refused(with_steps({"where: §`a-b` > 1"}), "quotes");
  refused(with_steps({"where: §'a' = b"}), "closing quote");
  refused(with_pipeline("to: §\"out"), "never closed");
  refused(with_pipeline("§to: #/x"), "needs `topic`");
  refused(with_pipeline("§from: s"), "repeated");
  refused("sources:\n§\ts: {topic: a}\n", "tabs");
  refused("sources: {}\n---\n§pipelines: {}\n", "second YAML document");
  refused("sources: §[a]\npipelines: {p: {from: a}}\n", "expected a map");
  refused("x-a: &a [§*a]\n", "its own anchor");
  refused("sources: {s: {§<<: 1, topic: a}}\n", "takes a map");
  refused("a: §\x01", "control character");
  refused(with_pipeline("to: a/§${WEIR_UNSET}"), "WEIR_UNSET is not set");
  refused(with_pipeline("to: a/§${1}"), "$${");
}

TEST_CASE("a key in the wrong place, or from another program, is shown its place") {
  refused(with_steps({"alert:\n        §when: a"}), "inside `alert`");
  refused(with_pipeline("§alert: {when: a}"), "list it under `steps`");
  refused(with_pipeline("to: a\n    §retain: true"), "inside `to`");
  refused(with_pipeline("§output: a"), "write `to`");
  refused(with_steps({"§filter: a"}), "write `where`");
  refused("brokers: {b: {§host: a}}\n", "in `url`");
  refused("sources: {s: §a/b}\n", "start with `topic:`");
  refused("sources:\n  §- topic: a\n", "give each one a name");
}

TEST_CASE("alias bombs and deep nesting are refused") {
  const auto only_message = [](const std::string& yaml) {
    const Loaded loaded = load_text(yaml);
    REQUIRE(loaded.diagnostics.size() == 1);
    CHECK(format_diagnostics(loaded.diagnostics).size() < 1000);
    return loaded.diagnostics[0].message;
  };
  std::string bomb = "x-0: &a0 [x, x]\n";
  std::string tower = "x-0: &a0 [x]\n";
  std::string dashes;
  for (int i = 1; i < 200; ++i) {
    const std::string head = "x-" + std::to_string(i) + ": &a" + std::to_string(i);
    const std::string below = "*a" + std::to_string(i - 1);
    bomb.append(head).append(" [").append(below).append(", ").append(below).append("]\n");
    tower.append(head).append(" [").append(below).append("]\n");
    dashes += "- - - - - ";
  }
  CHECK(only_message(bomb) == "the aliases stand for more than 4 MiB of YAML");
  for (const std::string& deep : {tower, dashes, "a: " + std::string(1'000'000, '['),
                                  "a: " + std::string(200, '[') + std::string(200, ']')}) {
    CHECK(only_message(deep) == "the file is nested too deeply");
  }
}

TEST_CASE("no diagnostic shows a password") {
  const Variable url("WEIR_URL", "mqtt://me:hunter2@host:port");
  for (const char* yaml : {
           "brokers: {b: {password: hunter2, rate: x}}",
           "brokers: {b: {rate: x, \"password\": 'a, hunter2'}}",
           "brokers: {b: {password: a,hunter2}}",
           "brokers: {b: {url: 'mqtt://me:hunter2@host', rate: x}}",
           "brokers: {b: 'http://me:a@hunter2@host'}",
           "brokers: {b: 'me:hunter2@host'}",
           "brokers: {b: '${WEIR_URL}'}",
           "brokers:\n  b:\n    pasword: hunter2",
           "brokers:\n  b:\n    credentials: hunter2",
           "brokers:\n  b:\n    password:hunter2\n    rate: 1",
           "brokers:\n  b:\n    rate: 1\n    password hunter2\n    version: 5",
           "brokers:\n  b:\n    rate: 1\n    password:hunter2",
           "brokers:\n  b:\n    password: !hunter2",
           "brokers:\n  b:\n    password: *hunter2",
           "brokers:\n  b:\n    password: \"hunter2",
           "brokers:\n  b:\n    password:\n      @hunter2",
           "brokers:\n  b:\n    password: a\n    password: hunter2",
           "pipelines:\n  p:\n    to:\n      - webhook: 'https://host/hunter2",
           "headers:\n\tAuthorization: Bearer hunter2",
           "wrong: &p hunter2\nbrokers: {b: {password: *p}}",
           "sources: {s: {topic: a, broker: 'mqtt://me:hunter2@host'}}",
       }) {
    const std::string shown = format_diagnostics(load_text(yaml).diagnostics);
    INFO(std::string(yaml), "\n", shown);
    CHECK(shown.find("error") != std::string::npos);
    CHECK(shown.find("hunter2") == std::string::npos);
  }
}

TEST_CASE("wrong settings and sources") {
  refused("brokers: {b: §tcp://host}", "mqtt://");
  refused("brokers: {b: §'mqtt://host:70000'}", "port");
  refused("brokers: {b: {password_file: f, §username: a, url: 'mqtt://b@h'}}", "also in the URL");
  refused("brokers: {b: {§password_file: f, password: a}}", "beside a password");
  refused("brokers: {b: {§key_file: f}}", "`cert_file`");
  refused("brokers: {b: {status_topic: §a/#}}", "cannot hold");
  warned("brokers: {b: {url: §mqtt://h, ca_file: f}}", "not encrypted");
  refused("state: {journal: §true}", "`false`");
  refused("state: {sync: §0}", "`always`");
  refused("limits: {memory: §1 lot}", "not a size");
  refused("limits: {§depth: 5000}", "at most");
  refused("sources: {§s: }", "needs `topic`");
  refused("sources: {s: {topic: §[]}}", "empty list");
  refused("sources: {§$s: {topic: a}}", "Weir's own");
  refused("sources: {s: {topic: §a/#/b}}", "last level");
  refused("sources: {s: {topic: a, broker: §defualt}}", "`default`?");
  refused("sources: {s: {topic: a, each: §a + b}}", "not a path");
  refused("sources: {s: {topic: a, time: t, timezone: §Mars/Olympus}}", "time zone");
  refused("sources: {s: {topic: a, rejects: 'bad/{§device}'}}", "no field `device`");
  warned("sources: {s: {topic: a, §timezone: UTC}}", "without `time`");
  refused("tests: [{until: §60, expect: []}]", "needs a unit");
}

TEST_CASE("remembering functions need a step") {
  for (const std::string& yaml : {
           std::string("sources: {s: {topic: a, fields: {d: §prev(v)}}}"),
           with_pipeline("by: {k: §latest(v)}"),
           with_pipeline("to: out/{§prev(v)}"),
           with_steps({"alert: {when: v > 1, message: '{§rate(v)}'}"}),
       }) {
    refused(yaml, "`set`");
  }
}

TEST_CASE("wrong graphs") {
  refused("sources: {a: {topic: a}}\npipelines: {§a: {from: a}}", "one name space");
  refused("pipelines: {a: {from: §a}}", "a -> a");
  refused("pipelines: {a: {from: c}, b: {from: §a}, c: {from: b}}", "a -> b -> c -> a");
  refused("pipelines: {a: {from: [$health, §$health]}}", "repeated");
  refused(with_steps({"select: [v]"}) + "  q: {from: p, by: §room}", "no field `room`");
  refused(with_steps({"select: [temp]"}) + "  q: {from: p, to: 'a/{§tmep}'}", "`temp`?");
}

TEST_CASE("an output may not feed its own pipeline") {
  refused(with_pipeline("to: §in/{device}"), "would feed `p` again");
  refused(with_pipeline("rejects: §in/bad"), "would feed `p` again");
  refused("sources: {s: {topic: 'a/#', rejects: §a/bad}}", "would feed `s` again");
  refused("sources: {s: {topic: 'a/#'}}\npipelines: {p: {from: s, to: §'{$topic...}/b'}}", "feed");
  const std::string two =
      "sources: {a: {topic: a}, b: {topic: b}}\npipelines:\n"
      "  p: {from: a, to: b}\n  q: {from: b}\n  r: {from: q, to: ";
  refused(two + "§a}", "would feed `r` again");
  valid(two + "c}");
  valid(with_pipeline("to: '{device}/x'"));
  valid(with_pipeline("to: {topic: in/a, broker: two}") + "brokers: {one: , two: }");
  valid("sources: {s: {topic: 'a/#', exclude: a/+/b}}\npipelines: {p: {from: s, to: 'a/{v}/b'}}");
}

TEST_CASE("state needs a key that tells devices apart") {
  const std::string sources =
      "sources: {any: {topic: a/+}, keyed: {topic: a/+, by: id}, d: {topic: 'd/{d}'},\n"
      "  de: {topic: 'de/{d}/{e}'}, ed: {topic: 'ed/{e}/{d}'}}\npipelines:\n";
  refused(
      sources + "  §p: {from: any, steps: [throttle: 1s]}\n  q: {from: p, steps: [throttle: 1s]}",
      "unnamed wildcard");
  refused(sources + "  p: {from: any}\n  §q: {from: p, steps: [set: {d: prev(v)}]}", "a/+");
  refused(sources + "  §p: {from: [d, de], steps: [alert: {when: v}], to: 'o/{e}'}",
          "[d] and [d, e]");
  valid(sources + "  p: {from: [any, d], steps: [where: v > 1]}");
  valid(sources + "  p: {from: any, by: [], steps: [throttle: 1s]}");
  valid(sources + "  p: {from: keyed, steps: [throttle: 1s]}");
  valid(sources + "  p: {from: [de, ed], steps: [throttle: 1s]}");
}

TEST_CASE("an unquoted comma inside braces") {
  const std::string hint = "put a value that holds a comma in quotes";
  expect_at_marks(with_steps({"alert: {when: latest(v§, §1m) > 5}"}), {hint, hint});
  const Loaded in_fields = load_text(with_steps({"set: {a: concat(v , 'x'), b: 1}"}));
  CHECK(in_fields.diagnostics.at(0).mend.ends_with(hint));
  CHECK(load_text(with_steps({"select: [round(v, 1)]"})).diagnostics.at(0).mend.ends_with(hint));
  refused(with_steps({"where: \"round(v§\""}), "expected");
}

TEST_CASE("wrong steps") {
  refused(with_steps({"set: {§device: 1}"}), "overwrite the key field");
  refused(with_steps({"select: {§device: v}"}), "overwrite the key field");
  refused(with_steps({"select: [§a + 1]"}), "name it in a map");
  refused(with_steps({"select: [a.v, §b.v]"}), "repeated");
  refused(with_steps({"where: a\n        §set: {b: 1}"}), "a step of its own");
  refused(with_steps({"alert:\n        §when: a"}), "unknown key `when`");
  refused(with_steps({"throttle: §0"}), "more than 0");
  refused(with_pipeline("steps:\n      §where: a"), "a list");
}

TEST_CASE("wrong aggregates") {
  const auto window = [](const std::string& text) {
    return with_steps({"aggregate: {window: " + text + ", fields: {n: count()}}"});
  };
  refused(window("{size: 1m, §gap: 1s}"), "does not go with `size`");
  refused(window("{count: 3, §offset: 1s}"), "needs a duration");
  refused(window("{size: 1m, every: §5}"), "needs a unit");
  refused(window("{count: §1.5}"), "whole number");
  refused(window("{calendar: §dya}"), "`day`?");
  refused(window("{while: §nope(1)}"), "unknown function");
  refused(window("[{name: a, size: 1m}, §2m]"), "needs a `name`");
  refused(window("[{name: a, size: 1m}, {§name: a, size: 2m}]"), "another window");
  refused(with_steps({"aggregate: {§window: {every: 1s}, fields: {n: count()}}"}), "needs one of");
  refused(with_steps({"§aggregate: {window: 1m}", "where: n > 1"}), "needs `fields`");
  refused(with_steps({"aggregate: {window: 1m, fields: {n: §[]}}", "where: n > 1"}), "expression");
  refused(with_steps({"aggregate: {window: 1m, fields: {§device: count()}}"}), "key");
  refused(with_steps({"aggregate: {window: 1m, fields: {n: §agv(v)}}", "where: n > 1"}), "avg");
  refused(with_steps({"aggregate: {window: 1m, hold: §1, fields: {n: time_avg(v)}}"}), "unit");
  refused(
      with_pipeline("by: window_end\n    steps: [aggregate: {§window: 1m, fields: {n: count()}}]"),
      "window_end");
}

TEST_CASE("wrong alerts") {
  const auto alert = [](const std::string& text) { return with_steps({"alert: " + text}); };
  refused(with_steps({"§alert: {message: a}"}), "`when`, `levels` or `missing`");
  refused(alert("{missing: 1m, §for: 1m}"), "needs `when`");
  refused(alert("{when: a, §watch: [a]}"), "needs `missing`");
  refused(alert("{missing: 1m, watch: [§{room: a}]}"), "{device: ...}");
  refused(alert("{§when: a, levels: [{severity: info, when: a}]}"), "beside `levels`");
  refused(alert("{levels: [{severity: warning, when: a}, {§severity: info, when: b}]}"), "higher");
  refused(alert("[{name: a, when: a}, §{when: b}]"), "needs a `name`");
  refused(alert("[{name: a, when: a}, {name: §a, when: b}]"), "already has an alert");
  refused(alert("[{name: door, when: a}, {name: b, when: b, unless: §doro}]"), "`door`?");
  refused(alert("{when: a, unless: §p}"), "cycle");
  refused(alert("[{name: a, when: a, unless: b}, {name: b, when: b, unless: §a}]"), "cycle");
  refused(alert("{when: a}") + "  q: {from: s, by: [], steps: [alert: {when: a, unless: §p}]}",
          "keyed by [device]");
  valid(alert("{when: a, unless: q}") +
        "  q: {from: s, by: [], steps: [alert: {when: a, internal: true}]}");
  refused(with_steps({"alert: {when: a}", "§alert: {when: b}"}), "right after an alert");
  refused(with_pipeline("by: state\n    steps: [§alert: {when: a}]"), "`state`");
  refused(with_steps({"select: [v]", "alert: {when: v, message: '{data.§w}'}"}), "no field `w`");
  valid(with_steps({"alert: {when: a}", "throttle: 1m"}));
}

}  // namespace weir::config
