#include "plan/compile_reach.h"

#include <fmt/core.h>

#include <algorithm>
#include <variant>

namespace weir::plan {
namespace {

std::string original_of(const std::string& field) { return "$original " + field; }

// The part of a `set` or `select` that computes; null for any other step.
Set* computing_part(Step& step) {
  auto* select = std::get_if<Select>(&step.work);
  return select != nullptr ? &select->computed : std::get_if<Set>(&step.work);
}

bool destroys(Step& step, const std::string& field) {
  if (const auto* lookup = std::get_if<Lookup>(&step.work)) {
    return lookup->name == field;
  }
  const Set* set = computing_part(step);
  if (set == nullptr) {
    return false;
  }
  const auto* select = std::get_if<Select>(&step.work);
  const std::optional<Slot> slot = step.input->find(field);
  return std::ranges::count(set->fields, field, &Assignment::name) > 0 ||
         (slot && std::ranges::count(set->dropped, *slot) > 0) ||
         (select != nullptr && !select->output->find(field));
}

// Whether the step reads the field as it found it. A dotted name counts with its first part.
bool reads_first(Step& step, const std::string& field) {
  const auto reads = [&](const expr::Expression& expression) {
    return std::ranges::any_of(expression.fields(), [&](const std::string& name) {
      return field == name || field.starts_with(name + ".");
    });
  };
  if (const auto* lookup = std::get_if<Lookup>(&step.work)) {
    return std::ranges::any_of(lookup->key, reads) ||
           (lookup->where && !field.starts_with(lookup->name) && reads(*lookup->where));
  }
  if (const Set* set = computing_part(step)) {
    for (const Assignment& assignment : set->fields) {
      if (reads(assignment.value) || assignment.name == field) {
        return reads(assignment.value);
      }
    }
  }
  return false;
}

Causes causes_of(Dependence dependence, const draft::Plan& whole) {
  Causes causes{.time = !dependence.timed_call.empty()};
  for (std::size_t i = 0; i < whole.schedules.size(); ++i) {
    const draft::Schedule& schedule = whole.schedules[i];
    if (!dependence.schedules.contains("") &&
        !dependence.schedules.contains(schedule.settings.name)) {
      continue;
    }
    causes.schedules.push_back(i);
    for (std::size_t table = 0; schedule.table && table < whole.tables.size(); ++table) {
      if (whole.tables[table].settings.name == schedule.table->text) {
        dependence.tables.insert(table);
      }
    }
  }
  causes.tables.assign(dependence.tables.begin(), dependence.tables.end());
  return causes;
}

}  // namespace

ReachCompiler::ReachCompiler(std::span<Step> steps, Layout& input, const Flow& flow,
                             bool has_causes)
    : steps_(steps.last(flow.lineage.reach().size())), input_(input), flow_(flow) {
  reach_.step = steps.size();
  reach_.first_step = steps.size() - steps_.size();
  reach_.head = steps_.empty() ? nullptr : steps_.front().input;
  reach_.looks_up = std::ranges::any_of(
      steps_, [](const Step& step) { return std::holds_alternative<Lookup>(step.work); });
  reach_.reworks = !steps_.empty() && (has_causes || is_repeatable());
  if (reach_.reworks) {
    reserve_slots();
  }
}

bool ReachCompiler::is_repeatable() const {
  for (std::size_t nth = 0; nth < steps_.size(); ++nth) {
    const Set* set = computing_part(steps_[nth]);
    if ((set != nullptr && !set->memory.empty()) || !destroyed_by(nth).empty()) {
      return false;
    }
  }
  return true;
}

std::vector<std::string> ReachCompiler::destroyed_by(std::size_t nth) const {
  std::vector<std::string> destroyed;
  for (const Layout::Field& field : reach_.head->fields()) {
    const auto first_to_destroy =
        std::ranges::find_if(steps_, [&](Step& step) { return destroys(step, field.name); });
    if (first_to_destroy == steps_.begin() + static_cast<std::ptrdiff_t>(nth) &&
        std::ranges::any_of(steps_.first(nth + 1),
                            [&](Step& step) { return reads_first(step, field.name); })) {
      destroyed.push_back(field.name);
    }
  }
  return destroyed;
}

void ReachCompiler::reserve_slots() {
  for (std::size_t nth = 0; nth < steps_.size(); ++nth) {
    Layout& layout = *flow_.lineage.reach()[nth];
    Set* set = computing_part(steps_[nth]);
    auto* lookup = std::get_if<Lookup>(&steps_[nth].work);
    for (const std::string& field : destroyed_by(nth)) {
      const Slot kept = reserve_throughout(original_of(field));
      reach_.originals.push_back({kept, *reach_.head->find(field)});
      (set != nullptr ? set->originals : lookup->originals)
          .push_back({layout.reserve(field), layout.reserve(original_of(field))});
    }
    if (set != nullptr && !set->memory.empty()) {
      set->refreshed_step = reach_.step;
      for (const std::string& name : set->memory.keep_answers(layout)) {
        reserve_throughout(name);
      }
    }
  }
}

Slot ReachCompiler::reserve_throughout(const std::string& name) {
  for (const std::shared_ptr<Layout>& layout : flow_.lineage.reach()) {
    layout->reserve(name);
  }
  return reach_.reserved.emplace_back(input_.reserve(name));
}

FieldPaths ReachCompiler::without(FieldPaths paths, bool also_levels) const {
  std::erase_if(paths, [&](const FieldPath& path) {
    return flow_.keyed_by(path.front()) || (also_levels && flow_.levels.contains(path.front()));
  });
  return paths;
}

Readings ReachCompiler::readings_of(const expr::Node& condition) const {
  Dependence dependence = (reach_.reworks ? flow_.lineage : Lineage()).of(condition);
  FieldPaths paths = without(dependence.readings, true);
  if (paths.empty()) {
    dependence.readings.merge(dependence.row_keys);
    paths = without(dependence.readings, false);
  }
  Readings readings;
  for (const FieldPath& path : paths) {
    const std::optional<Slot> original = input_.find(original_of(path.front()));
    if (const std::optional<Slot> slot = original ? original : input_.find(path.front())) {
      readings.fields.push_back({*slot, {path.begin() + 1, path.end()}});
      for (const std::string& name : path) {
        readings.meaning = readings.meaning.with(name);
      }
    }
  }
  return readings;
}

Causes find_causes(std::span<const draft::Code* const> expressions, std::string_view owner,
                   const Flow& flow, Compiler& compiler) {
  Dependence all;
  for (const draft::Code* code : expressions) {
    const Dependence own = flow.lineage.of(code->tree);
    if (all.out_of_reach.empty() && !own.out_of_reach.empty()) {
      compiler.warn(code->origin,
                    fmt::format("when {}, {} learns of it only from the next record",
                                own.out_of_reach, owner),
                    "compute it in the same pipeline, after any aggregate, join or pattern");
    }
    all.include(own);
  }
  return causes_of(std::move(all), compiler.draft());
}

}  // namespace weir::plan
