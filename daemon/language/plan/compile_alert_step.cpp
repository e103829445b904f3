#include <fmt/format.h>

#include <algorithm>

#include "base/check.h"
#include "base/value_text.h"
#include "plan/compiler.h"

namespace weir::plan {
namespace {

// A message is rendered from the record that its notice shows as `data`, so `data.x` is its `x`,
// unless the record has a `data` of its own.
void unwrap_data(expr::Node& node, const Layout& layout) {
  using Kind = expr::Node::Kind;
  if (node.kind != Kind::kMember || node.operands.front().kind != Kind::kField ||
      node.operands.front().name != "data") {
    for (expr::Node& operand : node.operands) {
      unwrap_data(operand, layout);
    }
    return;
  }
  expr::Node field = expr::Node::field(node.name);
  field.offset = node.offset;
  if (layout.is_open()) {
    node = {
        .kind = Kind::kCall, .name = "coalesce", .operands = {node, field}, .offset = node.offset};
  } else if (layout.find(node.name) || !layout.find("data")) {
    node = field;
  }
}

AlertSetting compile_setting(const draft::AlertSetting& draft, const Flow& flow, Alert& alert,
                             Compiler& compiler) {
  AlertSetting setting{draft.kind, draft.level,
                       compiler.expression(draft.code, flow.stream, &alert.memory)};
  // What fails to compile is null, and has been reported.
  const Value constant = setting.value.as_constant().value_or(Value());
  if (!constant.is_null() && !read_setting(draft.kind, constant)) {
    compiler.error(
        draft.code.origin,
        fmt::format("`{}` cannot be `{}`",
                    kAlertSettingKeys.at(static_cast<std::size_t>(draft.kind)), to_text(constant)));
  }
  return setting;
}

Alert compile_one_alert(const draft::Alert& draft, const Flow& flow, Compiler& compiler) {
  Alert alert = draft.settings;
  for (const draft::AlertLevel& written : draft.levels) {
    AlertLevel& level = alert.levels.emplace_back(written.settings);
    level.when = compiler.condition(written.when, flow.stream, alert.memory);
    if (written.clear) {
      level.clear = compiler.condition(*written.clear, flow.stream, alert.memory);
    }
  }
  for (const draft::AlertSetting& setting : draft.computed) {
    alert.computed.push_back(compile_setting(setting, flow, alert, compiler));
  }
  alert.watch = compile_watch(draft.watch, flow, compiler);
  if (draft.watched_table) {
    alert.watched_table = compile_watched_table(*draft.watched_table, flow, compiler);
  }
  for (const draft::Name& other : draft.unless) {
    const std::vector<std::string>& schedules = compiler.registry().schedules;
    if (const auto found = std::ranges::find(schedules, other.text); found != schedules.end()) {
      alert.unless_during.push_back(static_cast<std::size_t>(found - schedules.begin()));
    } else {
      alert.unless.push_back(other.text);
    }
  }
  if (draft.message) {
    draft::Template message = *draft.message;
    for (expr::TemplateSyntax::Hole& hole : message.syntax.holes) {
      unwrap_data(hole.value, *flow.stream.layout);
    }
    alert.message = compiler.text(message, flow.stream);
  }
  alert.starved_by = find_starving_filters(draft, flow, compiler.registry());
  return alert;
}

// Covers the fields that the alert reads, but not its thresholds or waits, so that a raised alert
// stays raised when those are edited.
Fingerprint meaning_of_alert(const Alert& alert, const Stream& stream) {
  std::set<std::string> fields;
  for (const AlertLevel& level : alert.levels) {
    fields.insert(level.when.fields().begin(), level.when.fields().end());
  }
  Fingerprint meaning = stream.meaning.with("alert").with(alert.name);
  for (const std::string& field : fields) {
    meaning = meaning.with(stream.layout->meaning(field));
  }
  return meaning;
}

// Turns `stream`, which the alerts were compiled against, into the stream of their notices.
Alerts step_of_alerts(std::vector<Alert> alerts, Stream& stream) {
  Alerts step{.alerts = std::move(alerts)};
  for (Alert& alert : step.alerts) {
    alert.meaning = meaning_of_alert(alert, stream);
  }
  for (const std::string& name : stream.key) {
    const std::optional<Slot> slot = stream.layout->read(name);
    check(slot.has_value(), "a stream lacks a field of its key");
    step.key_slots.push_back(*slot);
  }
  stream.meaning = stream.meaning.with("notices");
  stream.reshape();
  for (const std::string_view name : kNoticeFields) {
    stream.layout->write(name, stream.meaning.with(name));
  }
  step.output = stream.layout;
  return step;
}

}  // namespace

Alerts compile_alert_step(const draft::Alerts& draft, const StepContext& context) {
  Flow& flow = context.flow;
  Compiler& compiler = context.compiler;
  const std::shared_ptr<Layout> input = flow.stream.layout;
  const std::size_t earlier_reads = compiler.reads().size();
  std::vector<Alert> alerts;
  alerts.reserve(draft.alerts.size());
  for (const draft::Alert& alert : draft.alerts) {
    alerts.push_back(compile_one_alert(alert, flow, compiler));
  }
  flow.filters.clear();
  flow.notices = flow.after_alert = true;
  flow.alarm_fields = {flow.stream.key.begin(), flow.stream.key.end()};
  flow.alarm_fields.emplace("alert");

  const auto clash = std::ranges::find_first_of(flow.stream.key, kNoticeFields);
  if (clash != flow.stream.key.end()) {
    compiler.error(context.origin,
                   fmt::format("a notice's own `{}` would overwrite the key field", *clash),
                   fmt::format("rename the key field, as in `by: {{my_{0}: {0}}}`", *clash));
    flow.forget_fields();
    flow.lineage.replace_fields({});
    return {};
  }
  Alerts step = step_of_alerts(std::move(alerts), flow.stream);
  const std::span<const FieldPath> reads = compiler.reads().subspan(earlier_reads);
  step.needed.insert(reads.begin(), reads.end());
  for (const std::string& field : flow.stream.key) {
    step.needed.insert({field});
  }
  compile_alert_refresh(draft, step, *input, context);
  flow.lineage.replace_fields({});
  return step;
}

}  // namespace weir::plan
