// The steps that pass records on: `where`, `set`, `select` and `join`.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "expr/trees.h"
#include "flink/outer_join.h"
#include "flink/steps.h"

namespace weir::flink {
namespace {

bool reads_any(const Node& tree, const std::vector<std::string>& names) {
  return std::ranges::any_of(expr::fields_read(tree), [&](const std::string& name) {
    return std::ranges::count(names, name) > 0;
  });
}

Relation without(Relation relation, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    relation.drop(name);
  }
  return relation;
}

void remember_in(Node& node, draft::Origin origin, Relation& input, std::vector<std::string>& added,
                 Job& job) {
  for (Node& operand : node.operands) {
    remember_in(operand, origin, input, added, job);
  }
  if (node.kind != Node::Kind::kCall || node.operands.size() != 1 ||
      (node.name != "prev" && node.name != "latest")) {
    return;
  }
  const std::string name = fmt::format("{} {}", node.name, added.size() + 1);
  const std::string now = name + " now";
  added.insert(added.end(), {name, now});
  Sql value = Scope{job, input, origin}.translate(node.operands[0]);
  input.put({now, value});
  // LAST_VALUE passes over nulls as both of these do, and LAG does not.
  value.text = fmt::format("LAST_VALUE({}) {}", value.text, over(input));
  input.put({name, value});
  input = job.settle(input);
  if (node.name == "prev") {
    value.text = fmt::format("CASE WHEN {} IS NOT NULL THEN LAG({}) {} END", name_of(now),
                             name_of(name), over(input));
    input.put({name, value});
    input = job.settle(input);
  }
  node = {.kind = Node::Kind::kField, .name = name, .offset = node.offset};
}

void assign(const draft::Field& field, const Node& tree, Relation& input, Job& job) {
  const std::string& name = field.name.text;
  const std::optional<std::string> path = expr::path_of(tree);
  if (path && input.find(*path) == nullptr && !input.field(*path).empty()) {
    const std::vector<Column> members = input.field(*path);
    input.drop(name);
    for (const Column& member : members) {
      input.put({name + member.name.substr(path->size()), member.value});
    }
    return;
  }
  input.put({name, Scope{job, input, field.value.origin}.translate(tree)});
}

Relation qualified(Relation relation, std::string_view alias) {
  for (Column& column : relation.columns) {
    column.value.text = fmt::format("{}.{}", alias, name_of(column.name));
  }
  relation.from = fmt::format("{} AS {}", relation.from, alias);
  relation.time = fmt::format("{}.{}", alias, kTime);
  return relation;
}

}  // namespace

std::string over(const Relation& input, std::string_view frame) {
  return fmt::format("OVER ({}ORDER BY {}{}{})", input.key_list("PARTITION BY ", " "), input.time,
                     frame.empty() ? "" : " ", frame);
}

void remember(draft::Code& code, Relation& input, std::vector<std::string>& added, Job& job) {
  remember_in(code.tree, code.origin, input, added, job);
}

Relation export_where(const draft::Where& step, Relation input, Job& job) {
  draft::Code condition = step.condition;
  std::vector<std::string> added;
  remember(condition, input, added, job);
  const std::string text = condition_of(condition, input, job);
  return job.settle(without(input, added), "WHERE " + text);
}

Relation export_set(const draft::Fields& fields, Relation input, Job& job) {
  std::vector<std::string> added;
  std::vector<std::string> unsettled;
  for (const draft::Field& field : fields) {
    draft::Code value = field.value;
    if (reads_any(value.tree, unsettled)) {
      input = job.settle(input);
      unsettled.clear();
    }
    remember(value, input, added, job);
    assign(field, value.tree, input, job);
    if (expr::path_of(value.tree) != field.name.text) {
      unsettled.push_back(field.name.text);
    }
  }
  return unsettled.empty() && added.empty() ? input : job.settle(without(input, added));
}

Relation export_select(const draft::Select& step, Relation input, Job& job) {
  input = export_set(step.fields, std::move(input), job);
  Relation output = input;
  output.columns.clear();
  output.openings.clear();
  std::vector<std::string> names = input.key;
  for (const draft::Field& field : step.fields) {
    names.push_back(field.name.text);
  }
  for (const std::string& name : names) {
    for (Column& column : input.field(name)) {
      output.put(std::move(column));
    }
  }
  return output;
}

Relation export_join(const draft::Join& step, draft::Origin origin, Relation input, Relation other,
                     Job& job) {
  const plan::Join& join = step.settings;
  if (join.latest || input.key.empty()) {
    job.refuse(origin, join.latest ? "a join with `latest`" : "a join with no key");
  }
  if (join.keeps_unmatched) {
    input = outer_side(std::move(input), job);
    other = outer_side(std::move(other), job);
  }
  Relation pairs = qualified(std::move(input), "l");
  other = qualified(std::move(other), "r");
  std::vector<std::string> terms;
  for (std::size_t at = 0; at < std::min(pairs.key.size(), other.key.size()); ++at) {
    const Scope scope{job, pairs, origin};
    const std::vector<Sql> sides = scope.alike({job.read(pairs, pairs.key[at]).value_or(Sql()),
                                                job.read(other, other.key[at]).value_or(Sql())});
    terms.push_back(fmt::format("{} = {}", sides[0].text, sides[1].text));
  }
  const Duration lag = pairs.time_lag - other.time_lag;
  const Duration from = lag - join.before;
  const Duration to = lag + join.after;
  terms.push_back(join.keeps_unmatched
                      ? outer_interval(from, to)
                      : fmt::format("{} BETWEEN {} AND {}", other.time, moved(pairs.time, from),
                                    moved(pairs.time, to)));

  pairs.drop(join.name);
  for (const Column& column : other.columns) {
    pairs.put({join.name + "." + column.name, column.value});
  }
  for (Relation::Opening opening : other.openings) {
    opening.prefix = join.name + "." + opening.prefix;
    pairs.openings.push_back(std::move(opening));
  }
  pairs.needs.insert(other.needs.begin(), other.needs.end());
  if (step.where) {
    terms.push_back(condition_of(*step.where, pairs, job));
  }
  return job.settle(pairs, fmt::format("{}JOIN {} ON {}", join.keeps_unmatched ? "LEFT " : "",
                                       other.from, fmt::join(terms, "\n    AND ")));
}

}  // namespace weir::flink
