// What an alert's conditions depend on, and how it is refreshed when that changes.
#include <fmt/format.h>

#include <algorithm>

#include "plan/compile_reach.h"

namespace weir::plan {
namespace {

std::vector<const draft::Code*> expressions_in(const draft::Alert& alert) {
  std::vector<const draft::Code*> all;
  for (const draft::AlertLevel& level : alert.levels) {
    all.push_back(&level.when);
    if (level.clear) {
      all.push_back(&*level.clear);
    }
  }
  for (const draft::AlertSetting& setting : alert.computed) {
    all.push_back(&setting.code);
  }
  return all;
}

// Conditions that read the same fields share one kept record.
std::size_t place_of(Readings readings, Alert& alert) {
  const auto found = std::ranges::find(alert.readings, readings.meaning, &Readings::meaning);
  const auto place = static_cast<std::size_t>(found - alert.readings.begin());
  if (found == alert.readings.end()) {
    alert.readings.push_back(std::move(readings));
  }
  return place;
}

void place_conditions(const draft::Alert& written, const ReachCompiler& reach, const Flow& flow,
                      Alert& alert) {
  const auto payload_fields = [&](const draft::Code& code) {
    FieldPaths paths = flow.lineage.of(code.tree).readings;
    std::erase_if(paths, [&](const FieldPath& path) { return flow.keyed_by(path.front()); });
    return paths;
  };
  for (std::size_t i = 0; i < alert.levels.size(); ++i) {
    const draft::Code& when = written.levels[i].when;
    const draft::Code& clear = written.levels[i].clear ? *written.levels[i].clear : when;
    AlertLevel& level = alert.levels[i];
    level.when_readings = place_of(reach.readings_of(when.tree), alert);
    level.clear_readings = place_of(reach.readings_of(clear.tree), alert);
    level.has_band = payload_fields(when) == payload_fields(clear);
    const std::set<NeededCell> cells = flow.lineage.of(when.tree).cells;
    alert.cells.insert(alert.cells.end(), cells.begin(), cells.end());
  }
}

std::vector<std::string> fields_needed(const draft::Alerts& step, const Reach& reach,
                                       const Flow& flow) {
  FieldPaths paths;
  for (const draft::Alert& alert : step.alerts) {
    for (const draft::Code* code : expressions_in(alert)) {
      Dependence dependence = (reach.reworks ? flow.lineage : Lineage()).of(code->tree);
      paths.merge(dependence.readings);
      paths.merge(dependence.row_keys);
    }
  }
  std::vector<std::string> names;
  for (const FieldPath& path : paths) {
    names.push_back(path.front());
  }
  return names;
}

}  // namespace

void compile_alert_refresh(const draft::Alerts& written, Alerts& step, Layout& input,
                           const StepContext& context) {
  const Flow& flow = context.flow;
  bool has_causes = false;
  for (std::size_t i = 0; i < step.alerts.size(); ++i) {
    Alert& alert = step.alerts[i];
    alert.causes = find_causes(expressions_in(written.alerts[i]),
                               fmt::format("the alert `{}`", alert.name), flow, context.compiler);
    has_causes = has_causes || alert.causes.any();
  }
  const ReachCompiler reach(context.earlier, input, flow, has_causes);
  step.reach = reach.reach();
  step.reach.needs = fields_needed(written, step.reach, flow);
  if (step.reach.reworks) {
    step.needed.insert(flow.lineage.read_in_reach().begin(), flow.lineage.read_in_reach().end());
  }
  for (std::size_t i = 0; i < step.alerts.size(); ++i) {
    Alert& alert = step.alerts[i];
    place_conditions(written.alerts[i], reach, flow, alert);
    for (const std::string& name : alert.memory.keep_answers(input)) {
      alert.answers.push_back(input.reserve(name));
    }
  }
}

}  // namespace weir::plan
