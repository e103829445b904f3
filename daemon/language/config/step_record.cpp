// The steps `where`, `set` and `select`.
#include <fmt/format.h>

#include "config/step_kind.h"
#include "plan/describe.h"

namespace weir::config {
namespace {

constexpr auto kResultMarks = std::to_array<std::string_view>({"revision", "partial"});

std::optional<draft::Where> read_where(const WrittenStep& written) {
  return draft::Where{*written.item.code(written.key)};
}

template <typename Draft>
std::optional<Draft> read_assignments(const WrittenStep& written) {
  std::optional<draft::Fields> fields = written.item.fields(written.key);
  return fields ? std::optional(Draft{std::move(*fields)}) : std::nullopt;
}

std::optional<plan::Step> compile_where(const draft::Where& step,
                                        const plan::StepContext& context) {
  Stream& stream = context.flow.stream;
  plan::Where where;
  where.condition = context.compiler.condition(step.condition, stream, where.memory);
  where.meaning = stream.meaning = stream.meaning.with("where").with(where.condition.meaning());
  context.flow.filters.push_back({&step.condition,
                                  plan::meaning_of_fields(step.condition.tree, *stream.layout),
                                  where.meaning});
  return plan::Step{.work = where,
                    .description = {where.condition.text()},
                    .keeps_state = !where.memory.empty(),
                    .in_reach = true};
}

plan::Set assign_all(const draft::Fields& fields, const plan::StepContext& context) {
  plan::Flow& flow = context.flow;
  plan::Set set;
  for (const draft::Field& field : fields) {
    plan::Assignment assignment = context.compiler.assign(field, flow.stream, &set.memory);
    if (plan::is_passed_on(field)) {
      continue;
    }
    if (flow.keyed_by(assignment.name) && !flow.doubtful) {
      context.compiler.error(
          field.name.origin,
          fmt::format("this would overwrite the key field `{}`", assignment.name),
          "use another name, or compute the key in `by`");
    }
    set.fields.push_back(std::move(assignment));
    if (!flow.filters.empty()) {
      flow.filters.back().then_set.push_back(&field);
    }
  }
  flow.lineage.assign(fields);
  return set;
}

plan::Step step_that_assigns(const plan::Set& set) {
  plan::Step step{.work = set, .keeps_state = !set.memory.empty(), .in_reach = true};
  for (const plan::Assignment& field : set.fields) {
    step.description.push_back(plan::describe(field));
  }
  if (!set.dropped.empty()) {
    step.description.emplace_back("drops the fields that only the query needed");
  }
  return step;
}

std::optional<plan::Step> compile_set(const draft::Set& step, const plan::StepContext& context) {
  plan::Set set = assign_all(step.fields, context);
  for (const std::string& name : step.dropped) {
    set.dropped.push_back(context.flow.stream.layout->write(name, {}));
  }
  return step_that_assigns(set);
}

std::optional<plan::Step> compile_select(const draft::Select& step,
                                         const plan::StepContext& context) {
  const plan::Set computed = assign_all(step.fields, context);
  Stream& stream = context.flow.stream;
  const std::shared_ptr<Layout> input = stream.layout;
  for (const std::string& name : stream.key) {
    input->read(name);
  }
  stream.reshape();
  for (const draft::Field& field : step.fields) {
    stream.layout->write(field.name.text, input->meaning(field.name.text));
  }
  for (const std::string_view name : kResultMarks) {
    if (const std::optional<Slot> slot = input->find(name);
        slot && input->fields()[*slot].written) {
      stream.layout->write(name, input->meaning(name));
    }
  }
  plan::Step compiled = step_that_assigns(computed);
  compiled.work = plan::Select{computed, stream.layout};
  compiled.description.emplace_back("drops the fields that it does not name, except the key");
  return compiled;
}

}  // namespace

constexpr StepKind kWhereStep = step_kind<draft::Where, read_where, compile_where>(
    safe({"where", kExpression, "", "Keeps the records for which this is true"}));
constexpr StepKind kSetStep = step_kind<draft::Set, read_assignments<draft::Set>, compile_set>(
    safe({"set", kFields, "", "Adds or replaces fields, in order"}));
constexpr StepKind kSelectStep =
    step_kind<draft::Select, read_assignments<draft::Select>, compile_select>(
        safe({"select", kFieldList, "", "Keeps only these fields, and the key"}));

}  // namespace weir::config
