// Queries, their columns, and UNION ALL.
#include "sql/lower.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/plural.h"
#include "sql/builder.h"
#include "sql/scope.h"

namespace weir::sql {
namespace {

// A column with no name has its field's, or else its text.
void name_columns(Select& select) {
  for (Item& item : select.items) {
    if (!item.name.text.empty()) {
      continue;
    }
    Node shown = item.value;
    walk(shown, [](Node& node) {
      if (is_call(node, kOverCall)) {
        node = Node(node.operands.front());
      }
      return false;
    });
    item.name.text = shown.kind == Node::Kind::kMember ? shown.name : label_of(shown);
  }
}

void rename_columns(Select& select, const Names& names, Builder& builder) {
  if (select.star || select.items.size() != names.size()) {
    builder.fail({select.offset,
                  "each part of this UNION ALL must select " + counted(names.size(), "column"),
                  "they are matched by position"});
    return;
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    select.items[i].name.text = names[i];
  }
}

void check_columns(const Select& select, Builder& builder) {
  Names seen;
  for (const Item& item : select.items) {
    if (among(seen, item.name.text)) {
      builder.fail({item.name.offset, fmt::format("there are two columns `{}`", item.name.text),
                    "give one another name, with AS"});
    }
    seen.push_back(item.name.text);
  }
}

void refuse_aggregates(const Node& tree, std::string_view place, std::string_view mend,
                       Builder& builder) {
  walk(tree, [&](const Node& node) {
    if (builder.is_aggregate(node)) {
      builder.fail(unsupported(start_of(node), fmt::format("an aggregate {}", place), mend));
    }
    return false;
  });
}

// SQL computes all columns from the input, but a step's fields each see those before them. So a
// column that would hide a field from a later one is first computed under another name.
draft::Fields simultaneous(const std::vector<Item>& items, Stage& stage, const Builder& builder) {
  draft::Fields fields;
  std::vector<Item> aside;
  draft::Fields last;
  for (auto item = items.begin(); item != items.end(); ++item) {
    const std::string& name = item->name.text;
    const bool hides =
        !is_field(item->value, name) && std::any_of(item + 1, items.end(), [&](const Item& later) {
          return among(expr::fields_read(later.value), name);
        });
    if (hides) {
      const Word other{"new " + name, item->name.offset};
      aside.push_back({item->value, other});
      stage.scratch.push_back(other.text);
      last.push_back(builder.field({field_node(other.text, other.offset), item->name}));
    } else {
      fields.push_back(builder.field(*item));
    }
  }
  if (!aside.empty()) {
    builder.add(stage, draft::Set{builder.fields(aside)}, aside.front().name.offset);
  }
  std::ranges::move(last, std::back_inserter(fields));
  return fields;
}

void project(const Select& select, Stage& stage, Builder& builder) {
  Names times = select.star ? stage.times : Names();
  Names columns;
  for (const Item& item : select.items) {
    refuse_aggregates(item.value, "with no window", "add WINDOW 1m after any GROUP BY, or OVER",
                      builder);
    const std::string text = expr::to_text(Node::field(item.name.text));
    std::erase(times, text);
    if (stage.tells_time(item.value)) {
      times.push_back(text);
    }
    columns.push_back(item.name.text);
  }
  stage.times = std::move(times);
  draft::Fields fields = simultaneous(select.items, stage, builder);
  Names scratch = std::exchange(stage.scratch, {});
  if (!select.star) {
    builder.add(stage, draft::Select{std::move(fields)}, select.offset);
    stage.columns = std::move(columns);
    return;
  }
  std::erase_if(scratch, [&](const std::string& name) { return among(columns, name); });
  if (!fields.empty() || !scratch.empty()) {
    builder.add(stage, draft::Set{std::move(fields), std::move(scratch)}, select.offset);
  }
  stage.columns.reset();
}

// `names` replace those of the columns, by position.
Stage lower_select(Select& select, Builder& builder, const Names* names) {
  name_columns(select);
  Stage stage = lower_from(select, builder);
  if (select.where) {
    refuse_aggregates(*select.where, "in WHERE", "test it in HAVING", builder);
  }
  if (select.grouped_at || select.from.window) {
    check_columns(select, builder);
    lower_grouping(select, stage, builder);
  } else {
    lower_overs(select, stage, builder);
  }
  if (names != nullptr) {
    rename_columns(select, *names, builder);
  }
  check_columns(select, builder);
  project(select, stage, builder);
  return stage;
}

}  // namespace

Stage lower_relation(Relation& relation, Builder& builder) {
  Stage stage =
      relation.query.empty() ? builder.open(relation.name) : lower_query(relation.query, builder);
  if (relation.recognize) {
    lower_recognize(*relation.recognize, relation.name, stage, builder);
  }
  return stage;
}

Stage lower_query(Query& query, Builder& builder) {
  Stage first = lower_select(query.front(), builder, nullptr);
  if (query.size() == 1) {
    return first;
  }
  Stage all{.key = first.key,
            .columns = first.columns,
            .times = first.times,
            .raw_times = first.raw_times};
  all.from.push_back(builder.input_from(std::move(first), query.front().offset));
  for (Select& select : std::span(query).subspan(1)) {
    Stage part = lower_select(select, builder, all.columns ? &*all.columns : nullptr);
    if (!all.columns && part.columns) {
      builder.fail({select.offset,
                    "the first part of this UNION ALL selects `*`, and this does not",
                    "name the columns in each part, or in none"});
    }
    std::erase_if(all.times, [&](const std::string& time) { return !among(part.times, time); });
    if (all.key && !(part.key && std::ranges::is_permutation(*all.key, *part.key))) {
      all.key.reset();
    }
    // A pipeline reads each input once.
    const bool repeated =
        std::ranges::count(all.from, part.from.front().text, &draft::Name::text) > 0;
    all.from.push_back(repeated ? builder.close(std::move(part), select.offset)
                                : builder.input_from(std::move(part), select.offset));
  }
  return all;
}

Result<std::vector<draft::Pipeline>, expr::SyntaxError> lower(Statement statement,
                                                              const draft::Pipeline& pipeline,
                                                              const Surroundings& surroundings) {
  Builder builder(statement, pipeline, surroundings);
  return builder.finish(lower_query(statement.query, builder));
}

std::optional<Node> time_column_of(const Query& query) {
  const Select& select = query.front();
  const Relation& from = select.from;
  std::optional<Node> time = from.query.empty() ? std::nullopt : time_column_of(from.query);
  if (time) {
    return time;
  }
  if (from.recognize) {
    time = from.recognize->order;
  } else if (from.window) {
    time = from.window->time;
  } else if (!select.overs.empty()) {
    time = select.overs.front().order;
  } else {
    return std::nullopt;
  }
  unqualify(*time, from.alias.text);
  for (const Query* inner = &from.query; !inner->empty(); inner = &inner->front().from.query) {
    const std::vector<Item>& items = inner->front().items;
    const auto renamed = std::ranges::find_if(
        items, [&](const Item& item) { return is_field(*time, item.name.text); });
    if (renamed != items.end()) {
      time = renamed->value;
      unqualify(*time, inner->front().from.alias.text);
    }
  }
  return time->kind == Node::Kind::kProperty || is_bound(*time) ? std::nullopt : time;
}

}  // namespace weir::sql
