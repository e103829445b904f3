// The step `lookup`.
#include <fmt/format.h>

#include <algorithm>

#include "config/step_kind.h"
#include "expr/grammar.h"
#include "expr/trees.h"

namespace weir::config {
namespace {

constexpr auto kLookupKeys = std::to_array<Key>({
    safe({"table", kText, "", "The table; its key columns must equal the fields of those names"}),
    safe({"as", kText, "", "The field that the row is nested under; by default the table's name"}),
    safe({"where", kExpression, "", "The row counts only if this is true"}),
    safe({"unmatched", kChoice, "keep", "What becomes of a record with no row", "drop keep"}),
});
constexpr Keys kLookupSection{"lookup", "`lookup`", kLookupKeys, "table", "table"};

std::optional<draft::Lookup> read_lookup(const WrittenStep& written) {
  const Section section = written.section();
  const std::optional<std::string> table = section.text("table");
  if (!table) {
    return std::nullopt;
  }
  return draft::Lookup{.table = {*table, section.origin("table")},
                       .name = section.text("as").value_or(*table),
                       .keeps_unmatched = section.quantity("unmatched") != 0,
                       .where = section.code("where")};
}

// Takes `row.column = value` out of `conditions`, and returns the value.
std::optional<expr::Node> take_equality(std::vector<expr::Node>& conditions, const std::string& row,
                                        const std::string& column) {
  for (auto condition = conditions.begin(); condition != conditions.end(); ++condition) {
    for (std::size_t side = 0; side < 2 && expr::is_operator(*condition, "="); ++side) {
      const expr::Node& member = condition->operands[side];
      expr::Node value = condition->operands[1 - side];
      if (member.kind == expr::Node::Kind::kMember && member.name == column &&
          expr::is_field(member.operands.front(), row) &&
          std::ranges::count(expr::fields_read(value), row) == 0) {
        conditions.erase(condition);
        return value;
      }
    }
  }
  return std::nullopt;
}

// What a key column must equal. The condition that says so leaves `conditions`.
draft::Code key_value(const draft::Lookup& step, const std::string& column,
                      std::vector<expr::Node>& conditions, plan::Compiler& compiler) {
  draft::Code value{expr::Node::field(column), step.on ? step.on->origin : step.table.origin};
  if (std::optional<expr::Node> equal = take_equality(conditions, step.name, column)) {
    value.tree = std::move(*equal);
  } else if (step.on) {
    compiler.error(value.origin,
                   expr::SyntaxError{step.on->tree.offset,
                                     fmt::format("this does not give the key column `{}` of `{}`",
                                                 column, step.table.text),
                                     fmt::format("add `and {}.{} = ...`", step.name, column)});
    value.tree = {};
  }
  return value;
}

plan::Lookup resolve_lookup(const draft::Lookup& step, draft::Origin origin, plan::Flow& flow,
                            plan::Compiler& compiler) {
  const std::optional<std::size_t> table = plan::find_table(step.table, compiler);
  if (!table) {
    flow.forget_fields();
    return {};
  }
  plan::Lookup lookup{.table = *table, .name = step.name, .keeps_unmatched = step.keeps_unmatched};
  Stream& stream = flow.stream;
  std::vector<expr::Node> conditions;
  if (step.on) {
    conditions = expr::conjuncts(step.on->tree);
  }
  // A table's rows come and go like records, so they are no part of what it means.
  Fingerprint meaning = Fingerprint().with("lookup").with(step.table.text);
  for (const std::string& column : compiler.draft().tables[*table].settings.key) {
    lookup.key.push_back(
        compiler.expression(key_value(step, column, conditions, compiler), stream));
    meaning = meaning.with(column).with(lookup.key.back().meaning());
  }
  if (flow.keyed_by(step.name)) {
    compiler.error(origin, fmt::format("this would overwrite the key field `{}`", step.name),
                   "nest the row under another name, with `as`");
  }
  lookup.slot = stream.layout->write(step.name, meaning);
  compiler.columns().note_row(meaning, *table);

  if (step.where) {
    conditions.push_back(step.where->tree);
  }
  const draft::Origin written = step.where.value_or(step.on.value_or(draft::Code())).origin;
  if (const std::optional<expr::Node> where = expr::conjunction(std::move(conditions))) {
    expr::MemoryPlan memory;
    lookup.where = compiler.condition({*where, written}, stream, memory);
    meaning = meaning.with(lookup.where->meaning());
    stream.layout->write(step.name, meaning);
    compiler.columns().note_row(meaning, *table);
    if (!memory.empty()) {
      compiler.error(written, "a lookup's condition cannot use a remembering function",
                     "compute it in a `set` before the lookup");
    }
  }
  if (!lookup.keeps_unmatched) {
    stream.meaning = stream.meaning.with(meaning);
  }
  return lookup;
}

std::vector<std::string> describe_lookup(const plan::Lookup& lookup) {
  std::vector<std::string_view> key;
  key.reserve(lookup.key.size());
  for (const expr::Expression& part : lookup.key) {
    key.emplace_back(part.text());
  }
  std::vector<std::string> lines = {
      fmt::format("{} = the row for {}", lookup.name, fmt::join(key, ", "))};
  if (lookup.where) {
    lines.push_back("where " + lookup.where->text());
  }
  if (!lookup.keeps_unmatched) {
    lines.emplace_back("drops records with no row");
  }
  return lines;
}

std::optional<plan::Step> compile_lookup(const draft::Lookup& step,
                                         const plan::StepContext& context) {
  const plan::Lookup lookup = resolve_lookup(step, context.origin, context.flow, context.compiler);
  context.flow.lineage.look_up(step, lookup);
  return plan::Step{.work = lookup,
                    .description = describe_lookup(lookup),
                    .keeps_state = false,
                    .in_reach = true};
}

}  // namespace

constexpr StepKind kLookupStep = step_kind<draft::Lookup, read_lookup, compile_lookup>(
    safe(nested("lookup", kSection, kLookupSection, "Adds a table's row to each record")));

}  // namespace weir::config
