#include "flink/export.h"

#include <doctest/doctest.h>

#include <string>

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

}  // namespace
}  // namespace weir::flink
