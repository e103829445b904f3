#include <fmt/core.h>

#include <random>

#include "engine/recent_table.h"
#include "support/harness.h"

namespace weir::test {
namespace {

std::string passing(std::string_view source, std::string_view pipeline = "",
                    std::string_view limits = "") {
  return fmt::format(R"(
limits: {{{}}}
sources: {{s: {{topic: "in/{{device}}", rejects: bad, {}}}}}
pipelines: {{p: {{from: s, to: "out/{{device}}", rejects: dropped, {}}}}}
)",
                     limits, source, pipeline);
}

TEST_CASE("a stored message is read only if it differs from the last one on its topic") {
  Harness run(passing(""));
  run.send(0, "in/a", "1");
  run.send(0, "in/a", "1", true);
  run.send(0, "in/b", "1", true);
  run.send(0, "in/a", "2", true);
  run.send(0, "in/a", "2");
  CHECK(run.said({"value"}) == "0s out/a 1; 0s out/b 1; 0s out/a 2; 0s out/a 2");
}

TEST_CASE("dedupe equals a naive list") {
  std::mt19937 random(1);
  Harness run(passing("dedupe: value, dedupe_within: 20s"));
  std::map<std::string, Duration> passed;
  for (Duration now = 0; now < 300 * kSecond; now += kSecond) {
    const std::string topic = random() % 2 == 0 ? "in/a" : "in/b";
    const std::string value = std::to_string(random() % 15);
    const auto last = passed.find(topic + value);
    const bool is_new = last == passed.end() || now - last->second >= 20 * kSecond;
    passed[topic + value] = is_new ? now : last->second;
    run.send(now, topic, value);
    REQUIRE(run.take().at(0)["reason"] == (is_new ? "null" : "duplicate"));
  }
  constexpr std::size_t kRowsOfOwnAlert = 3;
  CHECK(run.saved().rows.size() - kRowsOfOwnAlert < 12);
}

TEST_CASE("a full table of recent hashes gives up its oldest") {
  engine::MemoryBudget memory(plan::Limits().memory, 1, 1);
  engine::RecentTable table({engine::RowKind::kSeen, "s"}, memory);
  for (std::uint64_t hash = 0; hash <= engine::RecentTable::kMostEntries; ++hash) {
    table.add(hash, 0);
  }
  CHECK_FALSE(table.find(0));
  CHECK(table.find(1) == 1);
}

TEST_CASE("bad payloads are counted, rejected, logged once, and stop nothing") {
  Harness run(passing("", "", "payload: 1KiB, depth: 3"));
  run.send(0, "in/a", "{broken");
  run.send(0, "in/a", "{broken");
  run.send(0, "in/a", std::string(2000, '1'));
  run.send(0, "in/a", R"({"a":[[[[1]]]]})");
  run.send(0, "in/a", "");
  run.send(0, "other", "1");
  run.send(0, "in/a", "1");
  CHECK(run.sink().published[0].payload ==
        R"({"reason":"unreadable","topic":"in/a","payload":"{broken"})");
  CHECK(run.said({"reason"}) ==
        "0s bad unreadable; 0s bad unreadable; 0s bad too_large; 0s bad too_deep; 0s out/a null");
  CHECK(run.sink().warnings.size() == 3);
  CHECK(run.engine().stats().sources[0].drops[Drop::kUnreadable] == 2);
  CHECK(run.engine().stats().unmatched == 1);
}

TEST_CASE("a message's records are sorted by time, and one without a time is kept") {
  Harness run(passing("time: ts"));
  run.send(kMinute, "in/a", R"([{"ts":1767225602,"n":2},{"n":3},{"ts":1767225601,"n":1}])");
  CHECK(run.said({"n"}) == "1m out/a 1; 1m out/a 2; 1m out/a 3");
  CHECK(run.engine().stats().sources[0].drops[Drop::kBadTime] == 1);
  CHECK(run.engine().stats().pipelines[0].bad_clock_examples == std::vector<std::string>{"a"});
}

TEST_CASE("keys are compared as text, and null is a value of its own") {
  Harness run(R"(
sources: {s: {topic: in}}
pipelines: {p: {from: s, by: [a, b], steps: [set: {n: total(1)}], to: out}}
)");
  for (const char* payload : {R"({"a":1,"b":"x"})", R"({"a":"1","b":"x"})", R"({"a":1})",
                              R"({"a":1,"b":"null"})", R"({"a":"1x","b":""})", R"({"a":1.0})"}) {
    run.send(0, "in", payload);
  }
  CHECK(run.said({"n"}) == "0s out 1; 0s out 2; 0s out 1; 0s out 1; 0s out 1; 0s out 2");
}

TEST_CASE("keys past max_keys are refused, and the others carry on") {
  Harness run(passing("", "max_keys: 2, steps: [set: {n: total(1)}]"));
  for (const char* topic : {"in/a", "in/b", "in/c", "in/a"}) {
    run.send(0, topic, "1");
  }
  CHECK(run.said({"reason"}) ==
        "0s out/a null; 0s out/b null; 0s dropped too_many_keys; 0s out/a null");
}

TEST_CASE("a flood of one-off keys stays within limits.memory, and evicts no raised alert") {
  Harness run(passing("", "steps: [alert: {when: value > 5}]", "memory: 1MiB"), 1500);
  run.send(0, "in/first", "9");
  for (int i = 0; i < 4000; ++i) {
    run.send(0, fmt::format("in/{}", i), "1");
  }
  const engine::PipelineStats stats = run.engine().stats().pipelines[0];
  CHECK(stats.memory < plan::kMiB + 4096);
  CHECK(stats.drops[Drop::kMemory] == 4001 - stats.keys);
  run.take();
  run.send(0, "in/first", "1");
  CHECK(run.said({"state"}) == "0s out/first cleared");
}

TEST_CASE("a key that hoards stops growing before it keeps new keys out") {
  Harness run(passing("", "steps: [aggregate: {window: 1d, fields: {all: collect(value)}}]",
                      "memory: 1MiB"),
              500);
  for (int i = 0; i < 2000; ++i) {
    run.send(0, "in/hoarder", std::string(1000, 'x'));
  }
  CHECK(run.engine().stats().pipelines[0].drops[Drop::kMemory] > 1000);
  run.take();
  run.send(0, "in/new", "1");
  run.tick(kDay);
  CHECK(run.said({}) == "1d out/hoarder; 1d out/new");
}

TEST_CASE("a damaged row is refused, whichever byte is cut") {
  Harness run(passing("time: ts", R"(delay: 1m, steps: [set: {was: prev(v)},
      aggregate: {window: 1m, fields: {top: max(v)}}, alert: {when: top > 5}])"));
  run.send(0, "in/a", R"({"ts":1767225600,"v":9})");
  run.send(3 * kMinute, "in/a", R"({"ts":1767225780,"v":9})");
  const auto key = std::ranges::find_if(run.saved().rows,
                                        [](const auto& row) { return row.first.starts_with('k'); });
  Recorder sink;
  const auto plan = std::make_shared<plan::Plan>(run.engine().plan());
  std::size_t refused = 0;
  for (std::size_t size = 0; size < key->second.size(); ++size) {
    refused += engine::Engine(plan, sink).restore(key->first, key->second.substr(0, size)) ? 0 : 1;
  }
  // A cut between two pieces looks like a row from before a step was added.
  CHECK(refused >= key->second.size() - 10);
}

TEST_CASE("dedupe_by compares within its fields, on whatever topic") {
  const auto reasons = [](std::string_view by) {
    Harness run(passing(fmt::format("dedupe: seq, dedupe_by: {}", by)));
    run.send(0, "in/a", R"({"id":1,"seq":7})");
    run.send(0, "in/b", R"({"id":1,"seq":7})");
    run.send(0, "in/a", R"({"id":2,"seq":7})");
    return run.said({"reason"});
  };
  CHECK(reasons("id") == "0s out/a null; 0s bad duplicate; 0s out/a null");
  CHECK(reasons("[]") == "0s out/a null; 0s bad duplicate; 0s bad duplicate");
}

TEST_CASE("$index is the place in the innermost list, and is not published unasked") {
  Harness run(passing("each: [tanks, levels]", "steps: [set: {place: $index}]"));
  run.send(0, "in/a", R"({"tanks":[{"levels":[5]},{"levels":[6,7]}]})");
  const std::vector<Published> records = run.take();
  REQUIRE(records.size() == 3);
  CHECK(records[1].payload == R"({"value":6,"device":"a","place":0})");
  CHECK(records[2]["place"] == "1");
  CHECK(!config::load_text(passing("", "steps: [select: [value], set: {place: $index}]")).plan);
}

}  // namespace
}  // namespace weir::test
