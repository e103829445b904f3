#include "flink/export.h"

#include <doctest/doctest.h>

#include <set>
#include <string>
#include <utility>

#include "config/load.h"
#include "support/workspace.h"

namespace weir::flink {
namespace {

config::Loaded exported_with_time_unit(const std::string& unit, const std::string& more = "") {
  const test::Workspace workspace;
  const std::string file =
      workspace.write("weir.yaml", "sources:\n  s: {topic: in, time: ts, time_unit: " + unit +
                                       "}\npipelines:\n  p: {from: s, " + more + "to: out}\n");
  return config::load_and_review(file, [](const plan::draft::Plan& draft, const plan::Plan& plan) {
    return export_job(draft, plan, {}).problems;
  });
}

TEST_CASE("an epoch time is exported, and a spreadsheet's is refused at its line") {
  for (const char* unit : {"auto", "s", "ms", "us", "ns"}) {
    CHECK(exported_with_time_unit(unit).plan);
  }
  const config::Loaded refused = exported_with_time_unit("excel");
  CHECK_FALSE(refused.plan);
  const std::string said = config::format_diagnostics(refused.diagnostics);
  CHECK(said.find("weir.yaml:2:") != std::string::npos);
  CHECK(said.find("`time_unit: excel` cannot be exported") != std::string::npos);
}

TEST_CASE("what only Weir's alerts can do is refused") {
  for (const auto& [steps, refusal] :
       {std::pair("alert: {when: v > 1, for: wait * 60}", "an expression for `for`"),
        std::pair("alert: {when: v > 1, severity: (rank)}", "an expression for `severity`"),
        std::pair("alert: {when: v > 1, internal: true}", "`internal`"),
        std::pair("alert: {when: 'latest(v, 1m) > 1'}", "latest"),
        std::pair("where: v > 1, alert: {when: v > 1}", "could clear an alert")}) {
    CAPTURE(steps);
    const config::Loaded refused =
        exported_with_time_unit("auto", std::string("steps: [") + steps + "], ");
    CHECK_FALSE(refused.plan);
    CHECK(config::format_diagnostics(refused.diagnostics).find(refusal) != std::string::npos);
  }
}

TEST_CASE("max_skew is refused") {
  const config::Loaded refused = exported_with_time_unit("auto", "max_skew: 5m, ");
  CHECK_FALSE(refused.plan);
  CHECK(config::format_diagnostics(refused.diagnostics).find("`max_skew` cannot be exported") !=
        std::string::npos);
}

constexpr const char* kEverySection = R"(
sources:
  s: {topic: 'in/{device}'}
pipelines:
  p:
    from: s
    steps:
      - join: {with: s, as: other, within: 1s}
      - aggregate: {window: {size: 1m}, fields: {n: count()}}
      - pattern: {match: a b, define: {a: n > 1, b: n > 2}, fields: {m: b.n}, strict: true}
      - alert: {levels: [{severity: info, when: m > 3}]}
    to: out
)";

// Gives each written key in turn a name that the export has not heard of, as a new key would have.
std::set<std::string> sections_that_refuse_a_new_key(const plan::draft::Plan& written,
                                                     const plan::Plan& plan) {
  std::set<std::string> sections;
  plan::draft::Plan changed = written;
  for (auto& [owner, keys] : changed.written_keys) {
    for (plan::draft::WrittenKey& key : keys) {
      const std::string name = std::exchange(key.name.text, "novel");
      for (const plan::Problem& problem : export_job(changed, plan, {}).problems) {
        if (!problem.warning) {
          CHECK(problem.message == "`novel` cannot be exported to Flink");
          CHECK(problem.origin == key.name.origin);
          sections.emplace(key.section);
        }
      }
      key.name.text = name;
    }
  }
  return sections;
}

TEST_CASE("a key that the export does not know is refused, in every section") {
  const test::Workspace workspace;
  std::set<std::string> sections;
  const config::Loaded loaded = config::load_and_review(
      workspace.write("weir.yaml", kEverySection), [&](const auto& draft, const auto& plan) {
        sections = sections_that_refuse_a_new_key(draft, plan);
        return export_job(draft, plan, {}).problems;
      });
  CHECK_MESSAGE(loaded.plan, config::format_diagnostics(loaded.diagnostics));
  CHECK(sections == std::set<std::string>{"file", "source", "pipeline", "output", "join",
                                          "aggregate", "window", "pattern", "alert", "level"});
}

TEST_CASE("a step that the export does not know is refused") {
  const config::Loaded refused = exported_with_time_unit("auto", "by: [], steps: [throttle: 1s], ");
  CHECK(config::format_diagnostics(refused.diagnostics).find("this step cannot be exported") !=
        std::string::npos);
}

}  // namespace
}  // namespace weir::flink
