#include <fmt/format.h>

#include <algorithm>

#include "expr/grammar.h"
#include "expr/trees.h"
#include "plan/compiler.h"

namespace weir::plan {
namespace {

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
draft::Code key_value(const draft::Lookup& draft, const std::string& column,
                      std::vector<expr::Node>& conditions, Compiler& compiler) {
  draft::Code value{expr::Node::field(column), draft.on ? draft.on->origin : draft.table.origin};
  if (std::optional<expr::Node> equal = take_equality(conditions, draft.name, column)) {
    value.tree = std::move(*equal);
  } else if (draft.on) {
    compiler.error(value.origin,
                   expr::SyntaxError{draft.on->tree.offset,
                                     fmt::format("this does not give the key column `{}` of `{}`",
                                                 column, draft.table.text),
                                     fmt::format("add `and {}.{} = ...`", draft.name, column)});
    value.tree = {};
  }
  return value;
}

}  // namespace

std::optional<std::size_t> find_table(const draft::Name& name, Compiler& compiler) {
  std::vector<std::string_view> known;
  for (const draft::Table& table : compiler.draft().tables) {
    if (table.settings.name == name.text) {
      return known.size();
    }
    known.emplace_back(table.settings.name);
  }
  if (!compiler.draft().doubtful) {
    compiler.error(name.origin, fmt::format("unknown table `{}`", name.text),
                   known.empty() ? "define it under `tables`" : suggest_among(name.text, known));
  }
  return std::nullopt;
}

Lookup compile_lookup(const draft::Lookup& draft, draft::Origin origin, Flow& flow,
                      Compiler& compiler) {
  const std::optional<std::size_t> table = find_table(draft.table, compiler);
  if (!table) {
    flow.forget_fields();
    return {};
  }
  Lookup lookup{.table = *table, .name = draft.name, .keeps_unmatched = draft.keeps_unmatched};
  Stream& stream = flow.stream;
  std::vector<expr::Node> conditions;
  if (draft.on) {
    conditions = expr::conjuncts(draft.on->tree);
  }
  // A table's rows come and go like records, so they are no part of what it means.
  Fingerprint meaning = Fingerprint().with("lookup").with(draft.table.text);
  for (const std::string& column : compiler.draft().tables[*table].settings.key) {
    lookup.key.push_back(
        compiler.expression(key_value(draft, column, conditions, compiler), stream));
    meaning = meaning.with(column).with(lookup.key.back().meaning());
  }
  if (flow.keyed_by(draft.name)) {
    compiler.error(origin, fmt::format("this would overwrite the key field `{}`", draft.name),
                   "nest the row under another name, with `as`");
  }
  lookup.slot = stream.layout->write(draft.name, meaning);
  compiler.columns().note_row(meaning, *table);

  if (draft.where) {
    conditions.push_back(draft.where->tree);
  }
  const draft::Origin written = draft.where.value_or(draft.on.value_or(draft::Code())).origin;
  if (const std::optional<expr::Node> where = expr::conjunction(std::move(conditions))) {
    expr::MemoryPlan memory;
    lookup.where = compiler.condition({*where, written}, stream, memory);
    meaning = meaning.with(lookup.where->meaning());
    stream.layout->write(draft.name, meaning);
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

}  // namespace weir::plan
