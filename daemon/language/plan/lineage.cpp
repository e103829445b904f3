#include "plan/lineage.h"

#include <fmt/format.h>

#include <utility>

#include "expr/during.h"
#include "expr/grammar.h"
#include "expr/trees.h"

namespace weir::plan {
namespace {

// Whether the node has an answer of its own for a null in that operand.
bool stands_in_for_null(const expr::Node& node, std::size_t operand) {
  if (expr::is_call(node, "coalesce")) {
    return operand + 1 < node.operands.size();
  }
  return expr::is_call(node, expr::kDuring) ||
         (node.kind == expr::Node::Kind::kOperator && node.name.starts_with("is "));
}

bool changes_with_time(const expr::Node& node) {
  return expr::is_call(node, "latest") && node.operands.size() > 1;
}

}  // namespace

void Dependence::include(const Dependence& other) {
  readings.insert(other.readings.begin(), other.readings.end());
  row_keys.insert(other.row_keys.begin(), other.row_keys.end());
  tables.insert(other.tables.begin(), other.tables.end());
  cells.insert(other.cells.begin(), other.cells.end());
  schedules.insert(other.schedules.begin(), other.schedules.end());
  timed_call = timed_call.empty() ? other.timed_call : timed_call;
  out_of_reach = out_of_reach.empty() ? other.out_of_reach : out_of_reach;
}

Dependence Lineage::of(const expr::Node& expression) const {
  if (expr::path_of(expression)) {
    std::vector<FieldPath> spellings;
    append_paths_read(expression, spellings);
    return of_paths(spellings);
  }
  Dependence all;
  if (changes_with_time(expression)) {
    all.timed_call = expr::to_text(expression);
  }
  if (expr::is_call(expression, expr::kDuring) && expression.operands.size() == 1) {
    const Value name = expression.operands.front().value.get();
    all.schedules.emplace(name.is(Type::kText) ? name.as_text() : "");
  }
  for (std::size_t i = 0; i < expression.operands.size(); ++i) {
    Dependence part = of(expression.operands[i]);
    if (stands_in_for_null(expression, i)) {
      part.cells.clear();
    }
    all.include(part);
  }
  return all;
}

Dependence Lineage::of_paths(std::span<const FieldPath> spellings) const {
  for (const FieldPath& path : spellings) {
    const auto found = derived_.find(path.front());
    if (found == derived_.end()) {
      continue;
    }
    Dependence dependence = found->second.dependence;
    if (std::optional<NeededCell> cell = found->second.row) {
      cell->column = path.size() > 1 ? path[1] : "";
      dependence.cells.insert(std::move(*cell));
    }
    return dependence;
  }
  Dependence reading{.readings = {spellings.begin(), spellings.end()}};
  for (const FieldPath& path : spellings) {
    if (const auto found = nested_causes_.find(path.front()); found != nested_causes_.end()) {
      reading.out_of_reach = found->second;
    }
  }
  return reading;
}

void Lineage::inherit(const Lineage& upstream) {
  Lineage ended = upstream;
  ended.end_reach();
  derived_.merge(ended.derived_);
  nested_causes_.merge(ended.nested_causes_);
}

void Lineage::inherit_nested(const std::string& name, const Lineage& side) {
  Lineage ended = side;
  ended.end_reach();
  for (const auto& [field, derived] : ended.derived_) {
    nested_causes_[fmt::format("{}.{}", name, field)] = derived.dependence.out_of_reach;
  }
}

void Lineage::pass(std::shared_ptr<Layout> input, bool in_reach) {
  if (in_reach) {
    reach_.push_back(std::move(input));
  } else {
    end_reach();
  }
  ++steps_;
}

void Lineage::assign(const draft::Fields& fields) {
  for (const draft::Field& field : fields) {
    if (expr::is_field(field.value.tree, field.name.text)) {
      continue;
    }
    std::vector<FieldPath> paths;
    append_paths_read(field.value.tree, paths);
    read_in_reach_.insert(paths.begin(), paths.end());
    Derived derived{of(field.value.tree)};
    derived_[field.name.text] = std::move(derived);
  }
}

void Lineage::look_up(const draft::Lookup& written, const Lookup& compiled) {
  std::vector<expr::Expression> expressions = compiled.key;
  if (compiled.where) {
    expressions.push_back(*compiled.where);
  }
  Dependence row{.tables = {compiled.table}};
  for (const expr::Expression& expression : expressions) {
    for (const std::string& field : expression.fields()) {
      read_in_reach_.insert({field});
      if (field != written.name) {
        row.include(of(expr::Node::field(field)));
      }
    }
  }
  row.row_keys.merge(row.readings);
  row.readings.clear();
  table_names_[compiled.table] = written.table.text;
  derived_[written.name] = {std::move(row), NeededCell{steps_, compiled.slot, written.table.text}};
}

void Lineage::end_reach() {
  std::map<std::string, Derived> still_changing;
  for (const auto& [name, derived] : derived_) {
    const Dependence& was = derived.dependence;
    std::string cause = was.out_of_reach;
    if (!was.tables.empty()) {
      cause = fmt::format("the table `{}` changes", table_names_.at(*was.tables.begin()));
    } else if (!was.timed_call.empty()) {
      cause = fmt::format("`{}` runs out", was.timed_call);
    } else if (!was.schedules.empty()) {
      cause = "a schedule begins or ends";
    }
    if (!cause.empty()) {
      still_changing[name].dependence = {.readings = {{name}}, .out_of_reach = std::move(cause)};
    }
  }
  derived_ = std::move(still_changing);
  reach_.clear();
  read_in_reach_.clear();
}

void Lineage::replace_fields(const draft::Fields& fields) {
  std::map<std::string, Derived> made;
  for (const draft::Field& field : fields) {
    made[field.name.text].dependence = of(field.value.tree);
  }
  derived_ = std::move(made);
}

}  // namespace weir::plan
