#include <fmt/core.h>

#include "support/harness.h"

namespace weir::test {
namespace {

TEST_CASE("a reject quotes a lone record's payload, and of a batch only the record") {
  Harness run(R"(
sources: {s: {topic: in, each: r, time: ts}}
pipelines: {p: {from: s, steps: [alert: {when: t > 5}], rejects: rejects}}
)");
  run.send(0, "in", R"({"r": [{"ts":1767225600,"t":1}]})");
  run.send(0, "in", R"({"r": [{"ts":1767225500,"t":2}, {"ts":1767225501,"t":3}]})");
  run.send(0, "in", R"({"r": [{"ts":1767225502,"t":4}]})");
  CHECK(run.said({"payload"}) == R"(0s rejects {"ts":1767225500,"t":2}; )"
                                 R"(0s rejects {"ts":1767225501,"t":3}; )"
                                 R"(0s rejects {"r": [{"ts":1767225502,"t":4}]})");
}

TEST_CASE("a value that multiplies from step to step is refused, and counted where that happens") {
  std::string steps;
  for (int i = 0; i < 20; ++i) {
    steps += "set: {a: '[a, a, a, a]'}, ";
  }
  Harness run(fmt::format(R"yaml(
sources: {{s: {{topic: in, fields: {{long: "repeat(a, n)"}}}}}}
pipelines:
  first: {{from: s}}
  grows: {{from: first, steps: [{} alert: {{when: t > 5}}], to: out}}
)yaml",
                          steps));
  run.send(0, "in", R"({"a":1,"n":1e9,"t":9})");
  CHECK(run.said({"state"}) == "0s out raised");
  const engine::Stats stats = run.engine().stats();
  CHECK(stats.sources[0].drops[Drop::kTooCostly] == 1);
  CHECK(stats.pipelines[0].drops[Drop::kTooCostly] == 0);
  CHECK(stats.pipelines[1].drops[Drop::kTooCostly] == 2);
  CHECK(run.sink().warnings.back().starts_with("pipeline grows: too_costly (1 so far) on in: "));
}

}  // namespace
}  // namespace weir::test
