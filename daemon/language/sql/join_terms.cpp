#include "sql/join_terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "expr/operators.h"
#include "sql/time_bounds.h"

namespace weir::sql {
namespace {

Node column_of(const Side& side, std::string name, std::size_t offset) {
  return make_node(Node::Kind::kMember, std::move(name), {field_node(side.alias.text, offset)});
}

}  // namespace

JoinTerms JoinReader::read(const Join& join, std::vector<Node>& where) {
  Side& side = scope_[joined()];
  terms_ = {.settings = {.name = side.alias.text, .keeps_unmatched = join.keeps_unmatched}};
  least_ = most_ = std::nullopt;
  const auto take = [&](const Node& condition) {
    return take_bounds(condition) || take_key(condition);
  };
  for (Node& condition : conditions_of(join)) {
    if (!take(condition)) {
      scope_.resolve(condition, joined() + 1);
      terms_.rest.push_back(std::move(condition));
    }
  }
  if (!join.keeps_unmatched && !join.as_of) {
    std::erase_if(where, take);
  }
  for (std::size_t i = 0; i < terms_.own_key.size(); ++i) {
    const Node& own = terms_.own_key[i];
    const bool is_listed = std::ranges::count(join.shared, own.name, &Word::text) > 0;
    if (own.kind == Node::Kind::kField && same_tree(own, terms_.other_key[i]) &&
        (!join.keeps_unmatched || is_listed)) {
      (join.keeps_unmatched ? scope_[0] : side).shared.push_back(own.name);
    }
  }
  check_as_of(join);
  settle_times(join);
  return std::move(terms_);
}

std::vector<Node> JoinReader::conditions_of(const Join& join) const {
  std::vector<Node> conditions = conjuncts(join.on);
  for (const Word& column : join.shared) {
    conditions.push_back(
        operator_node("=", {field_node(column.text, column.offset),
                            column_of(scope_[joined()], column.text, column.offset)}));
  }
  return conditions;
}

bool JoinReader::take_key(const Node& condition) {
  for (std::size_t i = 0; i < 2 && is_operator(condition, "="); ++i) {
    Node own = condition.operands[i];
    Node other = condition.operands[1 - i];
    const Scope::Reach near = scope_.reach(own);
    const Scope::Reach far = scope_.reach(other);
    const bool is_near = near.sides.empty() ? near.vague : *near.sides.rbegin() < joined();
    if (!is_near || far.vague || far.sides != std::set{joined()}) {
      continue;
    }
    Node checked = other;
    scope_.resolve(checked, joined() + 1);
    scope_.resolve(own, joined());
    unqualify(other, scope_[joined()].alias.text);
    // A key for each window would keep its clock and state long after the window.
    const auto is_own = [&](const Node& known) { return same_tree(known, own); };
    const bool is_key = !is_bound(own) && std::ranges::none_of(terms_.own_key, is_own);
    if (is_key) {
      terms_.own_key.push_back(own);
      terms_.other_key.push_back(std::move(other));
    }
    // Null is a key like any other, but in SQL it equals nothing.
    terms_.rest.push_back(is_key && !scope_[joined()].is_table
                              ? operator_node("not", {operator_node("is null", {own})})
                              : operator_node("=", {own, checked}));
    return true;
  }
  return false;
}

bool JoinReader::take_bounds(const Node& condition) {
  const std::optional<TimeBounds> bounds =
      scope_[joined()].is_table ? std::nullopt
                                : read_time_bounds(condition, joined(), scope_, builder_);
  if (!bounds) {
    return false;
  }
  const Duration lag = bounds->other ? lags_[*bounds->other] : 0;
  if (bounds->least) {
    least_ = std::max(least_, std::optional(*bounds->least - lag));
  }
  if (bounds->most) {
    most_ = std::min(most_.value_or(kNever), *bounds->most);
  }
  if (bounds->other.value_or(0) == 0 && lag == 0) {
    return true;
  }
  // The step goes by the record's time, which is no longer that table's.
  Node apart = operator_node("-", {column_of(scope_[joined()], "$time", condition.offset),
                                   column_of(scope_[*bounds->other], "$time", condition.offset)});
  scope_.resolve(apart, joined() + 1);
  for (const auto& [relation, limit] : {std::pair(">=", bounds->least), {"<=", bounds->most}}) {
    if (limit) {
      terms_.rest.push_back(operator_node(
          relation, {apart, literal_node(expr::seconds_of(*limit), condition.offset)}));
    }
  }
  return true;
}

void JoinReader::check_as_of(const Join& join) {
  if (!join.as_of) {
    return;
  }
  Node moment = *join.as_of;
  const std::optional<std::size_t> side = scope_.time_of(moment);
  unqualify(moment, scope_[0].alias.text);
  const bool is_table = scope_[joined()].is_table;
  const bool is_property = moment.kind == Node::Kind::kProperty;
  const bool is_now = is_table && ((is_property && moment.name == "arrival") ||
                                   is_field(moment, "proctime") || is_field(moment, "proc_time"));
  const bool is_records = side ? *side < joined() && (is_table || lags_[*side] == 0)
                               : is_property && moment.name == "time";
  if (!is_now && !is_records) {
    builder_.fail(unsupported(start_of(moment), "AS OF any time but the record's own",
                              "write FOR SYSTEM_TIME AS OF $time"));
  }
}

void JoinReader::settle_times(const Join& join) {
  plan::Join& settings = terms_.settings;
  const std::string& name = scope_[joined()].alias.text;
  if (scope_[joined()].is_table) {
    lags_.push_back(0);
    return;
  }
  settings.before = std::min(-least_.value_or(-kLongestDuration), kLongestDuration);
  settings.after = most_.value_or(0);
  if (join.as_of && (settings.after < 0 || settings.before < 0)) {
    builder_.fail(unsupported(join.offset, "AS OF with a limit that leaves out the present",
                              "only limit the row's age"));
  } else if (join.as_of) {
    settings.latest = settings.before + 1;
    settings.after = 0;
  } else if (!least_ || !most_) {
    builder_.fail(unsupported(
        join.offset, "a join of streams without a limit in time both ways",
        fmt::format("add: AND {0}.$time BETWEEN $time - INTERVAL '5' SECOND AND $time + INTERVAL "
                    "'5' SECOND; or after the name of `{0}`: FOR SYSTEM_TIME AS OF $time",
                    name)));
  } else if (*least_ > *most_) {
    builder_.fail({join.offset, "no two records can meet this join's limits in time",
                   "put the earlier limit first"});
  }
  for (Duration& lag : lags_) {
    lag = std::min(lag + std::max<Duration>(settings.after, 0), kLongestDuration);
  }
  lags_.push_back(std::max<Duration>(settings.before, 0));
  settings.before = settings.latest ? 0 : settings.before;
}

}  // namespace weir::sql
