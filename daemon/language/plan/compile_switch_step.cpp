#include <fmt/format.h>

#include <algorithm>

#include "plan/compile_reach.h"

namespace weir::plan {
namespace {

void check_place_of_switch(const StepContext& context) {
  if (std::ranges::any_of(context.earlier, [](const Step& step) {
        return std::holds_alternative<Switch>(step.work);
      })) {
    context.compiler.error(context.origin, "a pipeline has at most one switch",
                           "give this one a pipeline of its own");
  }
  if (context.flow.notices) {
    context.compiler.warn(context.origin,
                          "this switch follows an alert, so shelving or editing that would move it",
                          "let the switch read the readings themselves");
  }
}

void place_condition(const draft::Code& written, const ReachCompiler& reach, const Stream& input,
                     SwitchCondition& condition) {
  condition.readings = reach.readings_of(written.tree);
  condition.meaning = input.meaning.with(condition.readings.meaning);
  for (const Readings::Field& field : condition.readings.fields) {
    const std::string& name = input.layout->fields()[field.slot].name;
    condition.meaning = condition.meaning.with(input.layout->meaning(name));
  }
}

void compile_switch_refresh(const draft::Switch& written, Switch& step,
                            const StepContext& context) {
  const Flow& flow = context.flow;
  Layout& input = *flow.stream.layout;
  std::vector<const draft::Code*> conditions = {&written.on_when};
  if (written.off_when) {
    conditions.push_back(&*written.off_when);
  }
  step.causes = find_causes(conditions, "the switch", flow, context.compiler);
  const ReachCompiler reach(context.earlier, input, flow, step.causes.any());
  step.reach = reach.reach();
  if (step.reach.reworks) {
    step.needed.insert(flow.lineage.read_in_reach().begin(), flow.lineage.read_in_reach().end());
  }
  place_condition(written.on_when, reach, flow.stream, step.on_when);
  if (written.off_when) {
    place_condition(*written.off_when, reach, flow.stream, *step.off_when);
  }
  for (const std::string& name : step.memory.keep_answers(input)) {
    step.answers.push_back(input.reserve(name));
  }
}

// Turns the flow of the switch's input into that of its commands.
void pass_switch(Switch& step, Flow& flow) {
  Stream& stream = flow.stream;
  stream.meaning = stream.meaning.with("commands");
  stream.reshape();
  for (const std::string_view name : kCommandFields) {
    stream.layout->write(name, stream.meaning.with(name));
  }
  step.output = stream.layout;
  flow.filters.clear();
  flow.notices = flow.after_alert = false;
  flow.alarm_fields = {stream.key.begin(), stream.key.end()};
  flow.lineage.replace_fields({});
}

}  // namespace

std::optional<Switch> compile_switch_step(const draft::Switch& draft, const StepContext& context) {
  Flow& flow = context.flow;
  Compiler& compiler = context.compiler;
  check_place_of_switch(context);
  const std::size_t earlier_reads = compiler.reads().size();
  Switch step = draft.settings;
  step.on_when.test = compiler.condition(draft.on_when, flow.stream, step.memory);
  if (draft.off_when) {
    step.off_when = {.test = compiler.condition(*draft.off_when, flow.stream, step.memory)};
  }
  step.watch = compile_watch(draft.watch, flow, compiler);
  if (draft.watched_table) {
    step.watched_table = compile_watched_table(*draft.watched_table, flow, compiler);
  }
  const auto clash = std::ranges::find_first_of(flow.stream.key, kCommandFields);
  if (clash != flow.stream.key.end()) {
    compiler.error(context.origin,
                   fmt::format("a command's own `{}` would overwrite the key field", *clash),
                   fmt::format("rename the key field, as in `by: {{my_{0}: {0}}}`", *clash));
    return std::nullopt;
  }
  const std::span<const FieldPath> reads = compiler.reads().subspan(earlier_reads);
  step.needed.insert(reads.begin(), reads.end());
  for (const std::string& field : flow.stream.key) {
    step.needed.insert({field});
    step.key_slots.push_back(flow.stream.layout->read(field).value_or(0));
  }
  compile_switch_refresh(draft, step, context);
  pass_switch(step, flow);
  return step;
}

}  // namespace weir::plan
