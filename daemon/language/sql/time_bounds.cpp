#include "sql/time_bounds.h"

#include <cmath>
#include <map>

namespace weir::sql {
namespace {

// A sum of times, each with its sign, and a duration.
class TimeSum {
 public:
  TimeSum(const Scope& scope, const Builder& builder) : scope_(scope), builder_(builder) {}

  // Returns false if `node` is anything else.
  bool add(const Node& node, int sign) {
    if (builder_.is_duration(node)) {
      constant_ += sign * std::llround(node.value.get().number() * kSecond);
      return std::abs(constant_) <= kLongestDuration;
    }
    if (node.kind == Node::Kind::kProperty && node.name == "time") {
      times_[std::nullopt] += sign;
      return true;
    }
    if (const std::optional<std::size_t> side = scope_.time_of(node)) {
      times_[side] += sign;
      return true;
    }
    const bool subtracts = is_operator(node, "-");
    if (!subtracts && !is_operator(node, "+")) {
      return false;
    }
    return (node.operands.size() == 1 || add(node.operands.front(), sign)) &&
           add(node.operands.back(), subtracts ? -sign : sign);
  }

  // What `sum RELATION 0` says.
  std::optional<TimeBounds> bounds(std::string_view relation, std::size_t joined) const {
    if (times_.size() != 2) {
      return std::nullopt;
    }
    const auto& [other, other_sign] = *times_.begin();
    const auto& [last, sign] = *times_.rbegin();
    if (last != joined || std::abs(sign) != 1 || other_sign != -sign) {
      return std::nullopt;
    }
    const Duration limit = -sign * constant_;
    if (relation == "=") {
      return TimeBounds{other, limit, limit};
    }
    const Duration margin = relation.ends_with('=') ? 0 : 1;
    return relation.starts_with('<') == (sign > 0)
               ? TimeBounds{.other = other, .most = limit - margin}
               : TimeBounds{.other = other, .least = limit + margin};
  }

 private:
  const Scope& scope_;
  const Builder& builder_;
  std::map<std::optional<std::size_t>, int> times_;
  Duration constant_ = 0;
};

}  // namespace

std::optional<TimeBounds> read_time_bounds(const Node& condition, std::size_t joined,
                                           const Scope& scope, const Builder& builder) {
  const auto compare = [&](std::string_view relation, std::size_t operand) {
    TimeSum sum(scope, builder);
    return sum.add(condition.operands.front(), 1) && sum.add(condition.operands[operand], -1)
               ? sum.bounds(relation, joined)
               : std::nullopt;
  };
  for (const std::string_view relation : {"=", "<", "<=", ">", ">="}) {
    if (is_operator(condition, relation)) {
      return compare(relation, 1);
    }
  }
  if (!is_operator(condition, "between")) {
    return std::nullopt;
  }
  const std::optional<TimeBounds> low = compare(">=", 1);
  const std::optional<TimeBounds> high = compare("<=", 2);
  if (!low || !high || low->other != high->other) {
    return std::nullopt;
  }
  return TimeBounds{low->other, low->least ? low->least : high->least,
                    low->most ? low->most : high->most};
}

}  // namespace weir::sql
