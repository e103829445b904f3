#include "sql/raw_times.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weir::sql {
namespace {

// Calls that give one of the values of their first argument.
constexpr auto kChoosers = std::to_array<std::string_view>(
    {"coalesce", "first", "first_value", "greatest", "lag", "last", "last_value", "latest", "least",
     "max", "min", "prev", "time_if_text", kOverCall});
constexpr auto kOnLikeValues =
    std::to_array<std::string_view>({"+", "-", "%", "=", "!=", "<", "<=", ">", ">=", "between"});

bool is_column(const Node& node) {
  return node.kind == Node::Kind::kField || node.kind == Node::Kind::kMember;
}

bool is_binary(const Node& node, std::string_view sign) {
  return is_operator(node, sign) && node.operands.size() == 2;
}

// The column of `raw` whose kind of value `node` has, whichever table or symbol it is read through.
const RawTime* raw_time_in(const Node& node, const RawTimes& raw) {
  if (is_column(node)) {
    const auto found = std::ranges::find(raw, node.name, &RawTime::name);
    return found == raw.end() ? nullptr : &*found;
  }
  if (is_binary(node, "+") || is_binary(node, "-")) {
    // A time moved by something is a time, and the difference of two is not.
    const RawTime* left = raw_time_in(node.operands[0], raw);
    const RawTime* right = raw_time_in(node.operands[1], raw);
    if (right == nullptr) {
      return left;
    }
    return left == nullptr && node.name == "+" ? right : nullptr;
  }
  const bool chooses =
      node.kind == Node::Kind::kFilter ||
      (node.kind == Node::Kind::kCall && std::ranges::count(kChoosers, node.name) > 0);
  return chooses && !node.operands.empty() ? raw_time_in(node.operands.front(), raw) : nullptr;
}

// A duration, or a multiple or share of one.
bool is_span(const Node& node, const Builder& builder) {
  if (is_binary(node, "*") || is_binary(node, "/")) {
    const bool left = is_span(node.operands[0], builder);
    const bool right = is_span(node.operands[1], builder);
    return left != right && (left || node.name == "*");
  }
  // Zero passes for a duration, and is the same in every unit.
  return builder.is_duration(node) && node.value.get().number() != 0;
}

// The operands of `tree`, and of theirs, that must all be of one unit.
void collect_terms(Node& tree, std::vector<Node*>& terms) {
  walk(tree, [&](Node& node) {
    const bool combines =
        is_call(node, "abs") ||
        (node.kind == Node::Kind::kOperator && std::ranges::count(kOnLikeValues, node.name) > 0);
    if (!combines) {
      terms.push_back(&node);
    }
    return !combines;
  });
}

void wrap(Node& node, std::string function, std::vector<Node> further) {
  further.insert(further.begin(), std::move(node));
  node = make_node(Node::Kind::kCall, std::move(function), std::move(further));
}

// The arguments by which `in_unit_of` tells the unit of `time`.
std::vector<Node> unit_arguments(const Node& time, TimeUnit unit) {
  std::vector<Node> arguments{time};
  if (unit != TimeUnit::kAuto) {
    constexpr auto kNames = std::to_array<std::string_view>({"", "s", "ms", "us", "ns", "excel"});
    arguments.push_back(
        literal_node(Value::text(kNames.at(static_cast<std::size_t>(unit))), time.offset));
  }
  return arguments;
}

// Reads text as a time before `min` or `max` gets it, since those give null for text.
void read_as_time(Node& time, const RawTime& column) {
  Node* value = &time;
  for (Node* inner = &time; !is_column(*inner) && inner->kind != Node::Kind::kOperator;
       inner = &inner->operands.front()) {
    value = is_call(*inner, "min") || is_call(*inner, "max") ? &inner->operands.front() : value;
  }
  constexpr auto kOrders =
      std::to_array<std::string_view>({"auto", "day_first", "month_first", "year_first"});
  std::vector<Node> rules;
  if (column.zone || column.date_order != DateOrder::kAuto) {
    const std::string_view order = kOrders.at(static_cast<std::size_t>(column.date_order));
    rules.push_back(literal_node(Value::text(order), time.offset));
  }
  if (column.zone) {
    rules.push_back(literal_node(Value::text(column.zone->name()), time.offset));
  }
  wrap(*value, "time_if_text", std::move(rules));
}

void match_terms(const std::vector<Node*>& terms, const RawTimes& raw, const Builder& builder) {
  const auto time =
      std::ranges::find_if(terms, [&](Node* term) { return raw_time_in(*term, raw) != nullptr; });
  if (time == terms.end() ||
      std::ranges::none_of(terms, [&](Node* term) { return is_span(*term, builder); })) {
    return;
  }
  const TimeUnit unit = raw_time_in(**time, raw)->unit;
  for (Node* term : terms) {
    if (const RawTime* column = raw_time_in(*term, raw)) {
      read_as_time(*term, *column);
    }
  }
  for (Node* term : terms) {
    if (is_span(*term, builder)) {
      wrap(*term, "in_unit_of", unit_arguments(**time, unit));
    }
  }
}

}  // namespace

RawTimes raw_times_of(const draft::Source& source) {
  const plan::Source& settings = source.settings;
  if (!source.time || !is_column(source.time->tree) || settings.time_unit == TimeUnit::kSeconds) {
    return {};
  }
  return {{source.time->tree.name, settings.time_unit, settings.timezone,
           settings.notation.date_order}};
}

RawTimes raw_times_among(const std::vector<Item>& items, const RawTimes& raw) {
  RawTimes handed_on;
  for (const Item& item : items) {
    if (const RawTime* column = raw_time_in(item.value, raw)) {
      handed_on.push_back({item.name.text, column->unit, column->zone, column->date_order});
    }
  }
  return handed_on;
}

void match_units(Node& tree, const RawTimes& raw, const Builder& builder) {
  std::vector<Node*> terms;
  if (is_binary(tree, "/") && is_span(tree.operands[1], builder)) {
    collect_terms(tree.operands[0], terms);
    terms.push_back(&tree.operands[1]);
  } else {
    collect_terms(tree, terms);
  }
  for (Node* term : terms) {
    if (term != &tree) {
      match_units(*term, raw, builder);
      continue;
    }
    for (Node& operand : tree.operands) {
      match_units(operand, raw, builder);
    }
  }
  match_terms(terms, raw, builder);
}

}  // namespace weir::sql
