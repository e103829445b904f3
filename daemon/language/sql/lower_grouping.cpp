// GROUP BY and HAVING: an `aggregate` step, and a `where` after it.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/builder.h"

namespace weir::sql {
namespace {

class Grouping {
 public:
  Grouping(Select& select, Builder& builder) : select_(select), builder_(builder) {}

  void lower(const Window& window, Stage& stage) {
    if (window.time) {
      check_table_function(window, stage);
    }
    choose_key();
    builder_.rekey(stage, builder_.fields(key_), select_.where);

    stage.times = {"window_end"};
    for (Item& item : select_.items) {
      const bool is_time = is_field(item.value, "window_time") || stage.tells_time(item.value);
      read_results(item.value);
      if (!is_own_field(item.value)) {
        item.value = computed(item.value, item.name);
      }
      if (is_time) {
        stage.times.push_back(expr::to_text(item.value));
      }
    }
    if (select_.having) {
      read_results(*select_.having);
      walk(*select_.having, [&](Node& node) { return lift(node); });
    }
    draft::Aggregate step{.settings = {.windows = {window.spec}},
                          .fields = builder_.fields(fields_),
                          .windows = {builder_.at(window.offset)}};
    builder_.add(stage, std::move(step), window.offset);
    builder_.filter(stage, select_.having);
  }

 private:
  void check_table_function(const Window& window, const Stage& stage) {
    builder_.require_time(stage, *window.time);
    if (std::ranges::none_of(select_.group_by, is_bound)) {
      builder_.fail(unsupported(select_.grouped_at.value_or(window.offset),
                                "a window table function that is not grouped by its windows",
                                "add GROUP BY window_start, window_end"));
    }
    std::vector<Node> grouped = select_.group_by;
    std::erase_if(grouped, is_bound);
    if (std::holds_alternative<plan::SessionWindow>(window.spec.shape) &&
        !std::ranges::is_permutation(grouped, window.partition, same_tree)) {
      builder_.fail(unsupported(window.offset, "a SESSION whose PARTITION BY differs from GROUP BY",
                                "name the same columns in both"));
    }
    for_input_trees([&](const Node& tree) {
      walk(tree, [&](const Node& node) {
        if (is_bound(node)) {
          builder_.fail(unsupported(node.offset, fmt::format("`{}` before grouping", node.name),
                                    "use it in SELECT or HAVING, outside any aggregate"));
        }
        return false;
      });
    });
  }

  // Those that are computed from the records, rather than from the groups.
  template <typename Visit>
  void for_input_trees(const Visit& visit) const {
    const auto visit_aggregate = [&](const Node& node) {
      const bool found = builder_.is_aggregate(node);
      if (found) {
        visit(node);
      }
      return found;
    };
    for (const Item& item : select_.items) {
      walk(item.value, visit_aggregate);
    }
    if (select_.having) {
      walk(*select_.having, visit_aggregate);
    }
    if (select_.where) {
      visit(*select_.where);
    }
  }

  void choose_key() {
    for (const Node& value : select_.group_by) {
      if (value.kind == Node::Kind::kLiteral) {
        builder_.fail(unsupported(value.offset, "GROUP BY a position or a constant",
                                  "write the column's name"));
      } else if (!is_bound(value) && find(key_, value) == nullptr) {
        key_.push_back({value, {key_name(value), start_of(value)}});
      }
    }
  }

  // A computed key takes its column's name, unless that would hide a field from something.
  std::string key_name(const Node& value) const {
    const Item* column = find(select_.items, value);
    if (column == nullptr || value.kind == Node::Kind::kField) {
      return label_of(value);
    }
    bool hides = false;
    const auto check = [&](const Node& tree) {
      hides = hides || among(expr::fields_read(tree), column->name.text);
    };
    for_input_trees(check);
    for (const Node& other : select_.group_by) {
      if (!same_tree(other, value)) {
        check(other);
      }
    }
    return hides ? label_of(value) : column->name.text;
  }

  static const Item* find(const std::vector<Item>& items, const Node& value) {
    const auto found =
        std::ranges::find_if(items, [&](const Item& item) { return same_tree(item.value, value); });
    return found == items.end() ? nullptr : &*found;
  }

  bool is_own_field(const Node& node) const {
    return is_bound(node) || std::ranges::any_of(key_, [&](const Item& key) {
             return is_field(node, key.name.text);
           });
  }

  // Outside the aggregates, there is only what a window's result has.
  void read_results(Node& tree) {
    walk(tree, [&](Node& node) {
      if (const Item* key = find(key_, node)) {
        node = field_node(key->name.text, start_of(node));
      } else if (is_field(node, "window_time")) {
        node =
            operator_node("-", {field_node("window_end", node.offset),
                                literal_node(Value::real(to_seconds(kMillisecond)), node.offset)});
      } else if (node.kind == Node::Kind::kField && !is_bound(node)) {
        builder_.fail({node.offset, fmt::format("`{}` has no one value for a group", node.name),
                       fmt::format("add it to GROUP BY, or write last({})", expr::to_text(node))});
      } else {
        return builder_.is_aggregate(node);
      }
      return true;
    });
  }

  // Has the step compute `value`, and returns the field that it will be in.
  Node computed(const Node& value, Word name) {
    if (is_own_field(Node::field(name.text))) {
      name.text = "new " + name.text;
    }
    fields_.push_back({value, name});
    return field_node(name.text, start_of(value));
  }

  // HAVING reads a column where there is one, so that the checks of later alerts understand it.
  bool lift(Node& node) {
    if (const Item* field = find(fields_, node);
        field != nullptr && (!node.operands.empty() || builder_.is_aggregate(node))) {
      node = field_node(field->name.text, start_of(node));
    } else if (builder_.is_aggregate(node)) {
      node = computed(node, {"having " + expr::to_text(node), start_of(node)});
    } else {
      return false;
    }
    return true;
  }

  Select& select_;
  Builder& builder_;
  std::vector<Item> key_;
  std::vector<Item> fields_;
};

}  // namespace

void lower_grouping(Select& select, Stage& stage, Builder& builder) {
  const std::optional<Window>& window = select.from.window ? select.from.window : select.window;
  if (!window) {
    builder.fail(unsupported(*select.grouped_at, "grouping with no window",
                             "a stream never ends; add WINDOW 1m after GROUP BY"));
  } else if (select.from.window && select.window) {
    builder.fail({select.window->offset, "FROM has given this query its windows already",
                  "for windows of windows, write a sub-query"});
  } else if (!select.overs.empty()) {
    builder.fail(
        unsupported(select.overs.front().offset, "OVER beside GROUP BY", "group in a sub-query"));
  } else if (select.star) {
    builder.fail(unsupported(select.star->offset, "`*` of a window",
                             "select aggregates, with GROUP BY window_start, window_end"));
  } else {
    Grouping(select, builder).lower(*window, stage);
  }
}

}  // namespace weir::sql
