#include <fmt/format.h>

#include <algorithm>

#include "plan/compiler.h"
#include "plan/search.h"

namespace weir::plan {
namespace {

constexpr auto kResultMarks = std::to_array<std::string_view>({"revision", "partial"});

bool is_alert_step(const draft::Step& step) {
  return std::holds_alternative<draft::Alerts>(step.work);
}

// Compiles one step, and moves the flow past it.
class StepCompiler {
 public:
  using Work = std::optional<decltype(Step::work)>;

  StepCompiler(draft::Origin origin, bool feeds_alert, Flow& flow, Compiler& compiler)
      : origin_(origin), feeds_alert_(feeds_alert), flow_(flow), compiler_(compiler) {}

  Work operator()(const draft::Unreadable& /*step*/) const {
    flow_.forget_fields();
    return std::nullopt;
  }

  Work operator()(const draft::Where& step) const {
    Stream& stream = flow_.stream;
    Where where;
    where.condition = compiler_.condition(step.condition, stream, where.memory);
    where.meaning = stream.meaning = stream.meaning.with("where").with(where.condition.meaning());
    flow_.filters.push_back(
        {&step.condition, meaning_of_fields(step.condition.tree, *stream.layout), where.meaning});
    return where;
  }

  Work operator()(const draft::Set& step) const {
    Set set = assign_all(step.fields);
    for (const std::string& name : step.dropped) {
      set.dropped.push_back(flow_.stream.layout->write(name, {}));
    }
    return set;
  }

  Work operator()(const draft::Select& step) const {
    Select select{.computed = assign_all(step.fields)};
    Stream& stream = flow_.stream;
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
    select.output = stream.layout;
    return select;
  }

  Work operator()(const draft::Throttle& step) const {
    Throttle throttle{
        .interval = step.interval, .meaning = flow_.stream.meaning, .of_notices = flow_.notices};
    for (const std::string& name : flow_.alarm_fields) {
      if (const std::optional<Slot> slot = flow_.stream.layout->find(name)) {
        throttle.alarm.push_back(*slot);
      }
    }
    if (throttle.alarm.size() < flow_.alarm_fields.size()) {
      throttle.alarm.clear();
    }
    flow_.stream.meaning = throttle.meaning.with("throttle").with(step.interval);
    return throttle;
  }

  Work operator()(const draft::Aggregate& step) const {
    AggregateSpec spec = step.settings;
    spec.feeds_alert = feeds_alert_;
    spec.memory_limit = compiler_.draft().settings.limits.memory;
    for (const draft::Field& field : step.fields) {
      spec.fields.push_back({field.name.text, field.value.tree});
      compiler_.note_reads(field.value.tree, flow_.stream);
    }
    const auto compiled = compile_aggregate(spec, flow_.stream, compiler_.registry());
    flow_.filters.clear();
    flow_.notices = false;
    if (step.doubtful) {
      flow_.forget_fields();
    }
    if (compiled) {
      return *compiled;
    }
    for (const AggregateProblem& problem : compiled.error()) {
      report(step, problem);
    }
    return Aggregate();
  }

  Work operator()(const draft::Alerts& step) const {
    return compile_alert_step(step, origin_, flow_, compiler_);
  }

  Work operator()(const draft::Join& step) const {
    if (flow_.sides.empty()) {
      return (*this)(draft::Unreadable());
    }
    Join join = step.settings;
    Join& side = flow_.sides.front();
    join.input = side.input;
    join.entry = side.entry;
    join.key = side.key;
    Stream& stream = flow_.stream;
    if (flow_.keyed_by(join.name)) {
      compiler_.error(origin_, fmt::format("this would overwrite the key field `{}`", join.name),
                      "nest the other side under another name, with `as`");
    }
    join.slot = stream.layout->write(join.name, side.meaning);
    join.meaning = stream.meaning.with("join").with(join.name).with(side.meaning);
    flow_.sides.erase(flow_.sides.begin());
    stream.meaning = join.meaning.with(join.before).with(join.after).with(join.latest.value_or(0));
    stream.meaning = stream.meaning.with(join.keeps_unmatched ? "keep" : "drop");
    if (step.where) {
      expr::MemoryPlan memory;
      join.where = compiler_.condition(*step.where, stream, memory);
      stream.meaning = stream.meaning.with(join.where->meaning());
      if (!memory.empty()) {
        compiler_.error(step.where->origin, "a join's `where` cannot use a remembering function",
                        "compute it in a `set` before the join");
      }
    }
    return join;
  }

  Work operator()(const draft::Pattern& step) const {
    for (const draft::Fields* fields : {&step.define, &step.fields}) {
      for (const draft::Field& field : *fields) {
        compiler_.note_reads(field.value.tree, flow_.stream);
      }
    }
    return compile_pattern_step(step, origin_, flow_, compiler_);
  }

  Work operator()(const draft::Lookup& step) const {
    return compile_lookup(step, origin_, flow_, compiler_);
  }

 private:
  Set assign_all(const draft::Fields& fields) const {
    Set set;
    for (const draft::Field& field : fields) {
      Assignment assignment = compiler_.assign(field, flow_.stream, &set.memory);
      if (is_passed_on(field)) {
        continue;
      }
      if (flow_.keyed_by(assignment.name) && !flow_.doubtful) {
        compiler_.error(field.name.origin,
                        fmt::format("this would overwrite the key field `{}`", assignment.name),
                        "use another name, or compute the key in `by`");
      }
      set.fields.push_back(std::move(assignment));
    }
    return set;
  }

  void report(const draft::Aggregate& step, const AggregateProblem& problem) const {
    using Part = AggregateProblem::Part;
    const auto at = [&](draft::Origin origin) {
      compiler_.error(origin, problem.error.message, problem.error.mend);
    };
    if (problem.part == Part::kFieldValue) {
      compiler_.error(step.fields[problem.index].value.origin, problem.error);
    } else if (problem.part == Part::kFieldName) {
      at(step.fields[problem.index].name.origin);
    } else if (step.doubtful) {
      return;
    } else if (problem.part == Part::kWindow) {
      compiler_.error(step.windows[problem.index], problem.error);
    } else if (problem.part == Part::kLateness) {
      at(step.lateness);
    } else if (problem.part == Part::kEarly) {
      at(step.early);
    } else {
      at(problem.part == Part::kEmpty ? step.empty : step.hold);
    }
  }

  draft::Origin origin_;
  bool feeds_alert_;
  Flow& flow_;
  Compiler& compiler_;
};

}  // namespace

std::vector<Step> compile_steps(std::span<const draft::Step> drafts, Flow& flow,
                                Compiler& compiler) {
  std::vector<Step> steps;
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    const draft::Step& written = drafts[i];
    if (i > 0 && is_alert_step(written) && is_alert_step(drafts[i - 1])) {
      compiler.error(written.origin,
                     "an alert right after an alert would see only its notices, not the readings",
                     "put both in one list under `alert`, each with a `name`");
      flow.forget_fields();
    }
    const std::shared_ptr<Layout> input = flow.stream.layout;
    Step step{.input = input, .input_meaning = flow.stream.meaning};
    const bool feeds_alert =
        flow.read_by_alert || std::ranges::any_of(drafts.subspan(i + 1), is_alert_step);
    if (auto work =
            std::visit(StepCompiler(written.origin, feeds_alert, flow, compiler), written.work)) {
      step.work = std::move(*work);
      steps.push_back(std::move(step));
      if (const auto* alerts = std::get_if<draft::Alerts>(&written.work)) {
        compile_alert_refresh(*alerts, steps, *input, flow, compiler);
      }
      flow.lineage.pass(written, steps.back(), input);
      // The key is in error, so the step's results may lack fields that the user counts on.
      if (flow.doubtful || (!flow.mixed_devices.empty() && keeps_state(steps.back()))) {
        flow.forget_fields();
      }
    }
  }
  return steps;
}

}  // namespace weir::plan
