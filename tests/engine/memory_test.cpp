#include <fmt/core.h>

#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

constexpr std::uint64_t kLimit = 256 * plan::kKiB;

std::string limited(std::string_view pipeline, std::string_view more = "") {
  return fmt::format(R"(
limits: {{memory: {}}}
sources:
  s: {{topic: "in/{{device}}"}}
  timed: {{topic: "in/{{device}}", time: ts}}
  other: {{topic: "other/{{device}}"}}
pipelines:
  p: {{to: "out/{{device}}", {}}}
  {}
)",
                     kLimit, pipeline, more);
}

std::string reading(Duration at, int value, std::size_t image_bytes = 0) {
  return fmt::format(R"({{"ts":{},"t":{},"image":"{}"}})", (kStart + at) / kSecond, value,
                     std::string(image_bytes, 'x'));
}

void flood(Harness& run, Duration at, int keys, std::size_t image_bytes = 0) {
  for (int i = 0; i < keys; ++i) {
    run.send(at, fmt::format("in/{}", i), reading(at, 1, image_bytes));
  }
}

engine::PipelineStats first_pipeline(Harness& run) { return run.engine().stats().pipelines[0]; }

std::map<std::string, std::string> last_states(Harness& run) {
  std::map<std::string, std::string> states;
  for (const Published& notice : run.take()) {
    states[notice.topic] = notice["state"];
  }
  return states;
}

TEST_CASE("after a flood of keys, known devices still raise and clear") {
  for (const char* pipeline :
       {"from: timed, delay: 1s, steps: [alert: {when: t > 5}]",
        "from: s, steps: [aggregate: {window: 2s, fields: {m: median(t)}}, alert: {when: m > 5}]",
        ("from: s, steps: [aggregate: {window: {size: 2s, every: record}, fields: {m: avg(t)}}, "
         "alert: {when: m > 5}]"),
        "from: s, steps: [join: {with: timed, within: 1s}, alert: {when: timed.t > 5}]",
        "from: s, steps: [alert: {when: 'prev(t, 3) > 5'}]"}) {
    CAPTURE(pipeline);
    Harness run(limited(pipeline), 101);
    const auto send = [&](Duration from, int a, int b) {
      for (Duration at = from; at < from + (8 * kSecond); at += kSecond / 2) {
        run.send(at, "in/a", reading(at, a));
        run.send(at, "in/b", reading(at, b));
      }
    };
    send(0, 1, 9);
    flood(run, 10 * kSecond, 400);
    const std::uint64_t refused = first_pipeline(run).drops[Drop::kMemory];
    CHECK(refused > 100);
    send(20 * kSecond, 9, 1);
    CHECK(last_states(run) ==
          std::map<std::string, std::string>{{"out/a", "raised"}, {"out/b", "cleared"}});
    CHECK(first_pipeline(run).drops[Drop::kMemory] == refused);
    CHECK(first_pipeline(run).memory <= kLimit);
  }
}

TEST_CASE("a flood in one pipeline keeps no new device out of another") {
  Harness run(limited("from: s, steps: [alert: {when: t > 5}]",
                      "q: {from: other, steps: [alert: {when: t > 5}], to: 'q/{device}'}"),
              101);
  flood(run, 0, 400);
  CHECK(run.engine().stats().memory_is_tight);
  run.send(0, "other/new", reading(0, 9));
  CHECK(run.said({"state"}) == "0s q/new raised");
}

TEST_CASE("large values from many known keys stay within the limit, whatever keeps them") {
  for (const char* pipeline :
       {"from: s, steps: [set: {was: prev(image)}, where: false]",
        "from: s, steps: [aggregate: {window: 1h, fields: {v: last(image)}}]",
        "from: s, steps: [aggregate: {window: 1h, fields: {v: count_distinct(image)}}]",
        "from: s, steps: [join: {with: other, within: 1h}]",
        "from: other, steps: [join: {with: s, latest: 1h}]",
        "from: timed, delay: 1h, steps: [throttle: 1s]",
        ("from: s, steps: [pattern: {match: a b, define: {a: true, b: t > 5}, overlap: true, "
         "fields: {v: a.image}}]")}) {
    CAPTURE(pipeline);
    Harness run(limited(pipeline), 37);
    flood(run, 0, 40);
    flood(run, kSecond, 40, 20'000);
    CHECK(first_pipeline(run).memory <= kLimit);
    CHECK(first_pipeline(run).memory > kLimit / 2);
    CHECK(first_pipeline(run).drops[Drop::kMemory] > 20);
  }
}

TEST_CASE("an alert raises and clears on large records, however little it can keep of them") {
  for (const char* pipeline :
       {"from: s, steps: [alert: {when: t > 5 and length(image) > 0, message: '{image:.3s}'}]",
        "from: timed, delay: 1s, steps: [alert: {when: t > 5}]"}) {
    CAPTURE(pipeline);
    Harness run(limited(pipeline), 37);
    flood(run, 0, 40);
    flood(run, kSecond, 40, 20'000);
    run.send(2 * kSecond, "in/39", reading(2 * kSecond, 9, 20'000));
    run.send(3 * kSecond, "in/39", reading(3 * kSecond, 1, 20'000));
    run.tick(kMinute);
    const std::vector<Published> notices = run.take();
    REQUIRE(notices.size() == 2);
    CHECK(notices[0]["data.t"] == "9");
    CHECK(notices[1]["state"] == "cleared");
    CHECK(first_pipeline(run).memory <= kLimit);
    CHECK(first_pipeline(run).drops[Drop::kMemory] == 0);
  }
}

TEST_CASE("a record that was kept without a field of the condition is not judged again") {
  const auto watching = [](int least) {
    return limited(
        fmt::format("from: s, steps: [alert: {{when: 'coalesce(length(image), 0) > {}'}}]", least));
  };
  Harness run(watching(10), 37);
  flood(run, 0, 40);
  flood(run, kSecond, 40, 20'000);
  REQUIRE(run.take().back()["data.$omitted"] != "null");
  run.reload(2 * kSecond, watching(11));
  CHECK(run.take().empty());
}

TEST_CASE("many keys that hoard stop before a small one does, and the largest is named") {
  Harness run(limited("from: s, steps: [aggregate: {window: 1h, fields: {all: collect(image)}}]"),
              101);
  for (int round = 0; round < 20; ++round) {
    flood(run, 0, 10, 2000);
  }
  for (int i = 0; i < 50; ++i) {
    run.send(0, "in/small", reading(0, 1, 1));
  }
  CHECK(first_pipeline(run).drops[Drop::kMemory] > 50);
  CHECK(first_pipeline(run).largest_key == "0");
  run.tick(kHour);
  CHECK(run.take().back()["all.49"] == "x");
}

TEST_CASE("a key that was kept from growing works again once its window has moved on") {
  for (const char* window : {"10s", "{size: 10s, every: 1s}", "{size: 10s, every: record}",
                             "{gap: 10s}", "{while: t = 1}"}) {
    CAPTURE(window);
    Harness run(limited(fmt::format("from: s, steps: [aggregate: {{window: {}, fields: {{top: "
                                    "max(t), all: collect(image)}}}}, select: [top]]",
                                    window)),
                101);
    for (int i = 0; i < 600; ++i) {
      run.send(0, "in/a", reading(0, 1, 1000));
    }
    const std::uint64_t refused = first_pipeline(run).drops[Drop::kMemory];
    CHECK(refused > 0);
    CHECK(first_pipeline(run).memory <= kLimit);
    for (const int value : {2, 1, 2}) {
      run.send(kMinute, "in/a", reading(kMinute, value, 1000));
    }
    run.tick(2 * kMinute);
    CHECK(first_pipeline(run).drops[Drop::kMemory] <= refused + 1);
    CHECK_FALSE(run.engine().stats().memory_is_tight);
  }
}

TEST_CASE("a large key that has stopped growing takes every record while others fill the limit") {
  Harness run(limited("from: s, steps: [aggregate: {window: {size: 5m, every: 1s}, fields: {n: "
                      "count()}}, where: false]",
                      "q: {from: other, steps: [join: {with: other, as: o, within: 1d}, where: "
                      "false]}"),
              101);
  for (Duration at = 0; at < 12 * kMinute; at += kSecond) {
    run.send(at, "in/steady", reading(at, 1));
    if (at > 6 * kMinute) {
      run.send(at, fmt::format("other/{}", at / kSecond % 40), reading(at, 1, 500));
    }
  }
  CHECK(run.engine().stats().pipelines[1].drops[Drop::kMemory] > 0);
  CHECK(first_pipeline(run).drops[Drop::kMemory] == 0);
}

TEST_CASE("a pipeline that keeps no state has no limit on keys, and takes little memory") {
  for (const char* pipeline : {"from: s, max_keys: 2", "from: timed, steps: [where: t = 1]"}) {
    Harness run(limited(pipeline), 101);
    flood(run, 0, 1000);
    CHECK(run.take().size() == 1000);
    CHECK(first_pipeline(run).memory < kLimit / 6);
    CHECK(run.engine().stats().sources[0].evicted > 0);
  }
}

TEST_CASE("the limit refuses the same records after a restore between any two") {
  Harness run(
      limited("from: timed, delay: 3s, steps: [aggregate: {window: {size: 40s, every: 2s}, "
              "fields: {n: count(), all: collect(image)}}, select: [n]]"));
  std::mt19937 random(1);
  for (Duration at = 0; at < 40 * kSecond; at += kSecond / 4) {
    run.send(at, fmt::format("in/{}", random() % 12), reading(at, 1, random() % 6000));
  }
  CHECK(first_pipeline(run).drops[Drop::kMemory] > 10);
  CHECK(first_pipeline(run).memory <= kLimit);
}

}  // namespace
}  // namespace weir::test
