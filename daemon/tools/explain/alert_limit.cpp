#include "explain/alert_limit.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/value_text.h"
#include "expr/parse.h"
#include "expr/trees.h"
#include "plan/aggregate_program.h"
#include "plan/search.h"

namespace weir::explain {
namespace {

using NodeKind = expr::Node::Kind;

// These give a value in the unit of their first argument.
constexpr auto kUnitKeepers = std::to_array<std::string_view>(
    {"avg", "min", "max", "first", "last", "min_by", "max_by", "median", "percentile",
     "approx_percentile", "time_avg", "held_min", "held_max", "held_last", "round", "coalesce"});

// Fills in the cell and the number, if the node is no more than those.
bool read_limit(const expr::Node& node, const RowFields& rows, Limit& limit) {
  if (const Value number = parse_number(expr::to_text(node)); number.is_number()) {
    limit.number = number.number();
    return true;
  }
  if (expr::is_call(node, "coalesce") && node.operands.size() == 2) {
    return read_limit(node.operands[0], rows, limit) && !limit.number &&
           parse_number(expr::to_text(node.operands[1])).is_number() &&
           read_limit(node.operands[1], rows, limit);
  }
  if (node.kind != NodeKind::kMember || node.operands[0].kind != NodeKind::kField) {
    return false;
  }
  const auto row = rows.find(node.operands[0].name);
  if (row != rows.end()) {
    limit.cell = Limit::Cell{row->second, row->first, node.name};
  }
  return row != rows.end();
}

bool add_limit(const expr::Node& reading, const expr::Node& bound, bool is_upper,
               const RowFields& rows, std::vector<Limit>& found) {
  Limit limit{.reading = expr::path_of(reading).value_or(""), .is_upper = is_upper};
  Limit other;
  if (limit.reading.empty() || read_limit(reading, rows, other) ||
      !read_limit(bound, rows, limit)) {
    return false;
  }
  found.push_back(std::move(limit));
  return true;
}

void gather_limits(const expr::Node& node, bool is_negated, const RowFields& rows,
                   std::vector<Limit>& found) {
  if (node.kind != NodeKind::kOperator) {
    return;
  }
  const std::vector<expr::Node>& operands = node.operands;
  if (node.name == "and" || node.name == "or" || node.name == "not") {
    for (const expr::Node& operand : operands) {
      gather_limits(operand, is_negated != (node.name == "not"), rows, found);
    }
  } else if (node.name == "between") {
    add_limit(operands[0], operands[1], !is_negated, rows, found);
    add_limit(operands[0], operands[2], is_negated, rows, found);
  } else if (node.name.starts_with('<') || node.name.starts_with('>')) {
    const bool is_upper = node.name.starts_with('>') != is_negated;
    if (!add_limit(operands[0], operands[1], is_upper, rows, found)) {
      add_limit(operands[1], operands[0], !is_upper, rows, found);
    }
  }
}

std::span<const plan::Assignment> assignments_of(const plan::Step& step) {
  if (const auto* set = std::get_if<plan::Set>(&step.work)) {
    return set->fields;
  }
  if (const auto* select = std::get_if<plan::Select>(&step.work)) {
    return select->computed.fields;
  }
  if (const auto* aggregate = std::get_if<plan::Aggregate>(&step.work)) {
    return aggregate->program->fields;
  }
  return {};
}

// The part of an expression whose unit it has. A compiled aggregate reads each of its calls as a
// field that is named by the call's text.
std::string measured_part(const std::string& text) {
  const auto node = expr::parse_expression(text);
  if (!node) {
    return text;
  }
  if (node->kind == NodeKind::kField) {
    return node->name != text && node->name.ends_with(')') ? measured_part(node->name) : node->name;
  }
  const bool keeps_unit =
      node->kind == NodeKind::kFilter ||
      (node->kind == NodeKind::kCall && std::ranges::count(kUnitKeepers, node->name) > 0);
  return keeps_unit && !node->operands.empty() ? measured_part(expr::to_text(node->operands[0]))
                                               : text;
}

}  // namespace

Value Limit::given(Value held) const {
  const Value own = cell ? to_number(held) : Value();
  return own.is_null() && number ? Value::real(*number) : own;
}

RowFields row_fields_of(const plan::Plan& plan, const plan::Pipeline& pipeline) {
  RowFields rows;
  for (const plan::Step& step : pipeline.steps) {
    if (const auto* lookup = std::get_if<plan::Lookup>(&step.work)) {
      rows[lookup->name] = lookup->table;
    }
  }
  for (const plan::Input& input : pipeline.inputs) {
    if (input.kind == plan::Input::Kind::kPipeline && !input.joined) {
      rows.merge(row_fields_of(plan, plan.pipelines[input.index]));
    }
  }
  return rows;
}

std::vector<Limit> limits_in(const expr::Node& condition, const RowFields& rows) {
  std::vector<Limit> found;
  gather_limits(condition, false, rows, found);
  return found;
}

std::vector<AlertLimit> limits_of(const plan::Plan& plan, const plan::Pipeline& pipeline) {
  const RowFields rows = row_fields_of(plan, pipeline);
  std::vector<AlertLimit> found;
  for (std::size_t step = 0; step < pipeline.steps.size(); ++step) {
    for (const plan::Alert& alert : plan::alerts_of(pipeline.steps[step])) {
      for (const plan::AlertLevel& level : alert.levels) {
        const auto when = expr::parse_expression(level.when.text());
        for (Limit& limit : limits_in(when ? *when : expr::Node(), rows)) {
          found.push_back({&alert, &level, step, std::move(limit)});
        }
      }
    }
  }
  return found;
}

std::string limit_name(const plan::Alert& alert, const plan::AlertLevel& level,
                       const Limit& limit) {
  std::string name = alert.name;
  if (alert.levels.size() > 1) {
    name.append(", ").append(plan::kSeverityNames.at(static_cast<std::size_t>(level.severity)));
  }
  return name + (limit.is_upper ? ", above" : ", below");
}

std::string quantity_of(const plan::Plan& plan, const plan::Pipeline& pipeline, std::size_t step,
                        const std::string& field) {
  std::string quantity = field;
  while (step-- > 0) {
    const std::span<const plan::Assignment> written = assignments_of(pipeline.steps[step]);
    const auto own = std::ranges::find(written, quantity, &plan::Assignment::name);
    if (own != written.end()) {
      quantity = measured_part(own->value.text());
    }
  }
  const plan::Input& first = pipeline.inputs.front();
  if (first.kind == plan::Input::Kind::kSource) {
    return quantity;
  }
  const plan::Pipeline& upstream = plan.pipelines[first.index];
  return quantity_of(plan, upstream, upstream.steps.size(), quantity);
}

}  // namespace weir::explain
