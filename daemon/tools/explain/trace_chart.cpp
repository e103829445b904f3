#include "explain/trace_chart.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/value_text.h"
#include "explain/narrator.h"
#include "explain/words.h"
#include "expr/trees.h"
#include "plan/search.h"
#include "steps/fields.h"

namespace weir::explain {
namespace {

bool is_part_of_key(const plan::Pipeline& pipeline, const std::string& name) {
  return std::ranges::any_of(pipeline.key, [&](const plan::Assignment& field) {
    return field.name == name || std::ranges::count(field.value.fields(), name) > 0;
  });
}

// Some devices send numbers as text. But a level of the topic is a name, and so is `007`.
Value as_reading(Value value, const Record& record, bool may_be_level) {
  static const RE2 padded(R"(0\d+)");
  if (!value.is(Type::kText)) {
    return value;
  }
  const std::string text(value.as_text());
  const std::vector<std::string> levels = absl::StrSplit(std::string(record.topic), '/');
  const bool is_name = record.header.has(kResult) || RE2::FullMatch(text, padded) ||
                       (may_be_level && std::ranges::count(levels, text) > 0);
  return is_name ? Value() : to_number(value);
}

Value cell_in(const expr::Finding& finding, const Limit::Cell& cell) {
  for (std::size_t i = 0; i < finding.terms.size(); ++i) {
    if (expr::path_of(finding.terms[i]) == cell.row_field + "." + cell.column) {
      return finding.values[i];
    }
  }
  return {};
}

}  // namespace

void TraceChart::add_arrival(const engine::Spot& spot, const Record& record, const Layout& layout) {
  if (record.header.has(kNotice)) {
    return;
  }
  const Arena::Scope scope(arena_);
  const Chart::Kind kind =
      record.header.has(kResult) ? Chart::Kind::kResult : Chart::Kind::kReading;
  for (const Leaf& field : paths_of(steps::fields_of(record, layout, arena_))) {
    const std::optional<Slot> slot = layout.find(field.path);
    const bool is_cell = rows_.contains(field.path.substr(0, field.path.find('.')));
    if (!is_cell && !is_part_of_key(spot.pipeline, field.path)) {
      chart_.add(kind, field.path, slot && layout.fields()[*slot].wanted, record.header.time(),
                 as_reading(field.value, record, slot && layout.fields()[*slot].written));
    }
  }
}

void TraceChart::add_result(const engine::Spot& spot, const Record& record) {
  const std::vector<plan::Step>& steps = spot.pipeline.steps;
  const bool is_final =
      spot.step + 1 == steps.size() || !plan::alerts_of(steps[spot.step + 1]).empty();
  if (spot.pipeline.name != pipeline_ || !is_final || record.header.has(kNotice | kAlertOnly)) {
    return;
  }
  const std::span<const Layout::Field> fields = layout_after(spot).fields();
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    const std::string& name = fields[slot].name;
    if (fields[slot].written && !is_part_of_key(spot.pipeline, name) && name != "revision" &&
        name != "partial") {
      chart_.add(Chart::Kind::kResult, name, true, record.header.time(), record.slots[slot]);
    }
  }
}

void TraceChart::add_limits(const engine::Spot& spot, const expr::Finding& finding, Time time) {
  const Role role = Role::of(spot, finding.condition);
  if (!role.raises || spot.pipeline.name != pipeline_) {
    return;
  }
  const auto [known, is_new] = limits_.try_emplace(finding.condition.text());
  if (is_new) {
    known->second = limits_in(finding.syntax, rows_);
  }
  for (const Limit& limit : known->second) {
    chart_.add_limit(limit_name(*role.alert, *role.level, limit), limit.reading, time,
                     limit.given(limit.cell ? cell_in(finding, *limit.cell) : Value()));
  }
}

void TraceChart::confirm_limit(const AlertLimit& present, Value cell, Time time) {
  const Limit& limit = present.limit;
  chart_.confirm_limit(limit_name(*present.alert, *present.level, limit), limit.reading, time,
                       limit.cell && cell.is_absent() ? Value() : limit.given(cell));
}

}  // namespace weir::explain
