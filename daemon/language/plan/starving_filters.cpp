// After `where: temp > 8`, an alert on `temp > 8` would never see a record that clears it. Such a
// filter *starves* the alert, and so hands it what it rejects, for clearing only.
//
// They are found by trying records on both, with values on and around each constant that they
// mention. That settles any mix of comparisons without knowing the operators.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "expr/compiler.h"
#include "expr/trees.h"
#include "plan/compiler.h"
#include "plan/search.h"

namespace weir::plan {
namespace {

constexpr std::size_t kMostTrials = 20'000;

void add_trial_values(const expr::Node& node, std::vector<Value>& values) {
  const Value constant = node.value.get();
  if (constant.is_number()) {
    const double nudge = std::max(std::abs(constant.number()), 1.0) * 1e-6;
    for (const double near : {constant.number(), -constant.number()}) {
      values.insert(values.end(),
                    {Value::real(near - nudge), Value::real(near), Value::real(near + nudge)});
    }
  } else if (!constant.is_null()) {
    values.push_back(constant);
  }
  for (const expr::Node& operand : node.operands) {
    add_trial_values(operand, values);
  }
}

// Whether some record clears the level, and the filter is false for all that do. Fields that only
// the filter reads are left unknown, which gives it the benefit of the doubt.
bool starves(const expr::Node& filter, const draft::AlertLevel& level, const Registry& registry) {
  const Stream stream{.layout = std::make_shared<Layout>(Layout::Kind::kOpen)};
  const expr::Scope scope{stream, registry};
  const expr::Node& clear_tree = level.clear ? level.clear->tree : level.when.tree;
  const auto when = expr::compile(level.when.tree, scope);
  const auto clear = expr::compile(clear_tree, scope);
  const std::size_t varied = stream.layout->size();
  const auto passes = expr::compile(filter, scope);
  if (!when || !clear || !passes) {
    return false;  // One of them remembers, so no single record tells.
  }

  std::vector<Value> values = {Value::boolean(false), Value::boolean(true), Value::integer(0),
                               Value::integer(1), Value::text("other")};
  for (const expr::Node* tree : {&filter, &level.when.tree, &clear_tree}) {
    add_trial_values(*tree, values);
  }
  if (std::pow(values.size(), varied) > kMostTrials) {
    return false;
  }

  std::vector<Value> slots(stream.layout->size());
  const Record record{.slots = slots};
  Arena arena;
  const expr::Frame frame{record, arena};
  const expr::Truth clearing = level.clear ? expr::Truth::kTrue : expr::Truth::kFalse;
  bool clearable = false;
  for (std::size_t trial = 0;; ++trial) {
    std::size_t digits = trial;
    for (std::size_t slot = 0; slot < varied; ++slot, digits /= values.size()) {
      slots[slot] = values[digits % values.size()];
    }
    if (digits > 0) {
      return clearable;
    }
    const Arena::Scope scratch(arena);
    if (when->test(frame) != expr::Truth::kTrue && clear->test(frame) == clearing) {
      if (passes->test(frame) != expr::Truth::kFalse) {
        return false;
      }
      clearable = true;
    }
  }
}

// Puts the field's expression wherever the field is read. Each one uses up some of `budget`, so
// that a chain of fields which read each other twice cannot grow the tree without end.
void substitute(const draft::Field& field, expr::Node& node, std::size_t& budget) {
  if (!expr::is_field(node, field.name.text)) {
    for (expr::Node& operand : node.operands) {
      substitute(field, operand, budget);
    }
  } else if (budget > 0) {
    --budget;
    node = field.value.tree;
  }
}

}  // namespace

Fingerprint meaning_of_fields(const expr::Node& condition, const Layout& layout) {
  Fingerprint meaning;
  for (const std::string& field : expr::fields_read(condition)) {
    meaning = meaning.with(layout.meaning(field));
  }
  return meaning;
}

std::vector<Fingerprint> find_starving_filters(const draft::Alert& alert, const Flow& flow,
                                               const Registry& registry) {
  std::vector<Fingerprint> found;
  if (alert.levels.empty() || alert.settings.clear_after) {
    return found;
  }
  constexpr std::size_t kMostSubstitutions = 16;
  std::size_t budget = kMostSubstitutions;
  draft::AlertLevel at_filter = alert.levels.front();  // In the fields that the filter saw.
  for (const Filter& filter : std::views::reverse(flow.filters)) {
    for (const draft::Field* field : std::views::reverse(filter.then_set)) {
      substitute(*field, at_filter.when.tree, budget);
      if (at_filter.clear) {
        substitute(*field, at_filter.clear->tree, budget);
      }
    }
    const expr::Node& condition = filter.condition->tree;
    const bool keeps_fields = meaning_of_fields(condition, *flow.stream.layout) == filter.meaning;
    const bool is_rewritten = budget > 0 && budget < kMostSubstitutions;
    if ((keeps_fields && starves(condition, alert.levels.front(), registry)) ||
        (is_rewritten && starves(condition, at_filter, registry))) {
      found.push_back(filter.passed);
    }
  }
  return found;
}

void mark_starving_filters(Plan& plan) {
  std::set<std::uint64_t> starving;
  for (Pipeline& pipeline : std::views::reverse(plan.pipelines)) {
    for (Step& step : std::views::reverse(pipeline.steps)) {
      for (const Alert& alert : alerts_of(step)) {
        for (const Fingerprint filter : alert.starved_by) {
          starving.insert(filter.bits());
        }
      }
      if (auto* where = std::get_if<Where>(&step.work)) {
        where->starves_alert = starving.contains(where->meaning.bits());
      }
    }
  }
}

}  // namespace weir::plan
