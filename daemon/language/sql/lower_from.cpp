// FROM: its tables become one stage, and the rest of the SELECT comes to read that stage's records.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "sql/join_terms.h"
#include "sql/raw_times.h"

namespace weir::sql {
namespace {

bool is_lookup(const Join& join, const Builder& builder) {
  const Relation& right = join.right;
  return right.query.empty() && !right.recognize && builder.is_table(right.name.text);
}

Scope open_tables(Select& select, Builder& builder) {
  Scope scope(
      std::ranges::all_of(select.joins,
                          [&](const Join& join) { return join.as_of || is_lookup(join, builder); }),
      builder);
  scope.add({select.from.alias, lower_relation(select.from, builder)});
  for (Join& join : select.joins) {
    if (select.from.window || join.right.window) {
      builder.fail(unsupported(join.offset, "a join on a window table function",
                               "join in a sub-query, or group each side in one"));
    }
    const bool is_table = is_lookup(join, builder);
    scope.add(
        {join.right.alias, is_table ? Stage() : lower_relation(join.right, builder), is_table});
  }
  return scope;
}

// Spells out a `*` whose columns are known. Returns whether it leaves out the joined tables.
bool expand_star(Select& select, Scope& scope, Builder& builder) {
  if (!select.star || (select.star->text.empty() && scope.size() > 1)) {
    return false;
  }
  const Word star = *select.star;
  const std::optional<std::size_t> index = star.text.empty() ? 0 : scope.find(star.text);
  if (!index) {
    builder.fail({star.offset, fmt::format("there is no table `{}` in FROM", star.text), ""});
    return false;
  }
  const std::optional<Names>& columns = scope[*index].stage.columns;
  if (!columns && *index > 0) {
    builder.fail(unsupported(star.offset, "`.*` of a joined table with unknown columns",
                             "name them; a lone `*` gives its whole row as one field"));
  } else if (columns) {
    auto place = select.items.begin() + static_cast<std::ptrdiff_t>(select.star_index);
    for (const std::string& name : *columns) {
      Node value = star.text.empty()
                       ? field_node(name, star.offset)
                       : make_node(Node::Kind::kMember, name, {field_node(star.text, star.offset)});
      place = select.items.insert(place, {std::move(value), {name, star.offset}}) + 1;
    }
    select.star.reset();
  }
  return true;
}

// The value of the column that `node` names, unless it may as well mean a field of the input.
const Node* aliased_value(const Node& node, const Select& select) {
  const auto found = std::ranges::find_if(
      select.items, [&](const Item& item) { return is_field(node, item.name.text); });
  const bool is_alias = found != select.items.end() && !is_bound(node) &&
                        !among(expr::fields_read(found->value), node.name);
  return is_alias ? &found->value : nullptr;
}

// GROUP BY and HAVING may name a column of the result. But where a column needs no grouping of its
// own, its name in GROUP BY is the input's field, as in standard SQL.
void expand_aliases(Select& select, const Builder& builder) {
  Names grouped;
  for (const Node& value : select.group_by) {
    std::ranges::copy(expr::fields_read(value), std::back_inserter(grouped));
  }
  const auto is_grouped = [&](const std::string& name) { return among(grouped, name); };
  for (Node& node : select.group_by) {
    const Node* value = aliased_value(node, select);
    if (value != nullptr && !std::ranges::all_of(expr::fields_read(*value), is_grouped)) {
      node = *value;
    }
  }
  if (select.having) {
    walk(*select.having, [&](Node& node) {
      if (const Node* value = aliased_value(node, select)) {
        node = *value;
        return true;
      }
      return builder.is_aggregate(node) || node.kind == Node::Kind::kMember;
    });
  }
}

void resolve_clauses(Select& select, Scope& scope) {
  const auto resolve = [&](Node& tree) { scope.resolve(tree, scope.size()); };
  std::ranges::for_each(select.group_by, resolve);
  if (select.having) {
    resolve(*select.having);
  }
  for (Item& item : select.items) {
    resolve(item.value);
  }
  if (select.where) {
    resolve(*select.where);
  }
  for (Over& over : select.overs) {
    std::ranges::for_each(over.partition, resolve);
    resolve(over.order);
  }
  if (std::optional<Window>& window = select.from.window) {
    for (Node& value : window->partition) {
      unqualify(value, select.from.name.text);
    }
  }
}

// Rewrites all but the joins' limits, which read the records' own times. Returns the result's.
RawTimes follow_raw_times(Select& select, std::vector<JoinTerms>& joins, Scope& scope,
                          const Builder& builder) {
  RawTimes raw;
  for (std::size_t i = 0; i < scope.size(); ++i) {
    std::ranges::copy(scope[i].stage.raw_times, std::back_inserter(raw));
  }
  const auto rewrite = [&](Node& tree) { match_units(tree, raw, builder); };
  std::ranges::for_each(select.items, rewrite, &Item::value);
  std::ranges::for_each(select.group_by, rewrite);
  for (std::optional<Node>* condition : {&select.where, &select.having}) {
    if (*condition) {
      rewrite(**condition);
    }
  }
  for (JoinTerms& join : joins) {
    std::ranges::for_each(join.rest, rewrite);
  }
  RawTimes result = raw_times_among(select.items, raw);
  if (select.star) {
    std::ranges::copy_if(raw, std::back_inserter(result), [&](const RawTime& time) {
      return std::ranges::none_of(select.items,
                                  [&](const Item& item) { return item.name.text == time.name; });
    });
  }
  return result;
}

// Puts a table's properties in fields, whose names are `prefix` and their own.
void save_properties(const Side& side, const std::string& prefix, Stage& stage,
                     const Builder& builder) {
  std::vector<Item> items;
  for (const std::string& name : side.properties) {
    const std::size_t offset = side.alias.offset;
    items.push_back({{.kind = Node::Kind::kProperty, .name = name.substr(1), .offset = offset},
                     {prefix + name, offset}});
    stage.scratch.push_back(prefix + name);
  }
  if (!items.empty()) {
    builder.add(stage, draft::Set{builder.fields(items)}, side.alias.offset);
  }
}

// Keys the stage, and returns the step.
draft::Join join_stream(JoinTerms terms, Side& other, Stage& stage, Builder& builder) {
  std::optional<Node> none;
  builder.rekey(stage, builder.key(terms.own_key), none);
  draft::Join join{.settings = terms.settings, .by = draft::Fields()};
  for (const draft::Field& field : *stage.by) {
    for (std::size_t i = 0; i < terms.own_key.size(); ++i) {
      if (label_of(terms.own_key[i]) == field.name.text) {
        join.by->push_back(builder.key({terms.other_key[i]}).front());
        break;
      }
    }
  }
  save_properties(other, "", other.stage, builder);
  join.with = builder.input_from(std::move(other.stage), other.alias.offset);
  if (std::optional<Node> where = conjunction(std::move(terms.rest))) {
    join.where = builder.code(std::move(*where));
  }
  return join;
}

draft::Lookup join_table(JoinTerms terms, const Join& join, const Builder& builder) {
  const Node always = literal_node(Value::boolean(true), join.offset);
  return {.table = builder.name(join.right.name),
          .name = terms.settings.name,
          .keeps_unmatched = join.keeps_unmatched,
          .on = builder.code(conjunction(std::move(terms.rest)).value_or(always))};
}

}  // namespace

Stage lower_from(Select& select, Builder& builder) {
  Scope scope = open_tables(select, builder);
  const bool hides_joined = expand_star(select, scope, builder);
  std::vector<JoinTerms> terms;
  if (!select.joins.empty()) {
    JoinReader reader(scope, builder);
    std::vector<Node> where = conjuncts(select.where);
    for (const Join& join : select.joins) {
      terms.push_back(reader.read(join, where));
    }
    select.where = conjunction(std::move(where));
  }
  expand_aliases(select, builder);
  resolve_clauses(select, scope);
  scope[0].stage.raw_times = follow_raw_times(select, terms, scope, builder);

  Stage stage = std::move(scope[0].stage);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Join& join = select.joins[i];
    Side& other = scope[i + 1];
    if (other.is_table) {
      builder.add(stage, join_table(std::move(terms[i]), join, builder), join.offset);
    } else {
      draft::Join step = join_stream(std::move(terms[i]), other, stage, builder);
      save_properties(scope[0], scope[0].alias.text + ".", stage, builder);
      scope[0].properties.clear();
      builder.add(stage, std::move(step), join.offset);
      stage.times.resize(join.as_of ? stage.times.size() : 0);
    }
    if (hides_joined) {
      stage.scratch.push_back(other.alias.text);
    }
  }
  return stage;
}

}  // namespace weir::sql
