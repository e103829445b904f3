// The limits that alerts hold readings to, as far as they can be drawn as lines.
//
// `temp > 8`, `temp < limits.low or temp > coalesce(limits.high, 8)` and `temp not between 2 and 8`
// all have such limits. `temp > outside + 5` has none.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "expr/syntax.h"
#include "plan/plan.h"

namespace weir::explain {

// The tables whose rows a pipeline's records carry, by the field that each is nested under.
using RowFields = std::map<std::string, std::size_t, std::less<>>;

RowFields row_fields_of(const plan::Plan& plan, const plan::Pipeline& pipeline);

struct Limit {
  struct Cell {
    std::size_t table = 0;  // In the plan's `tables`.
    std::string row_field;
    std::string column;

    bool operator==(const Cell&) const = default;
  };

  std::string reading;   // As written, such as `temp` or `ENERGY.Power`.
  bool is_upper = true;  // The condition is met above it.
  // It has one of these at least. With both, the number stands in for an empty cell.
  std::optional<Cell> cell;
  std::optional<double> number;

  // The limit when its cell holds that. Null if it then has none.
  Value given(Value held) const;
  bool operator==(const Limit&) const = default;
};

std::vector<Limit> limits_in(const expr::Node& condition, const RowFields& rows);

struct AlertLimit {
  const plan::Alert* alert = nullptr;
  const plan::AlertLevel* level = nullptr;
  std::size_t step = 0;
  Limit limit;
};

// Those of each `when` in the pipeline, from which they borrow.
std::vector<AlertLimit> limits_of(const plan::Plan& plan, const plan::Pipeline& pipeline);

// Tells an alert's limits apart in a legend, as in `too_warm, critical, above`.
std::string limit_name(const plan::Alert& alert, const plan::AlertLevel& level, const Limit& limit);

// What a field measures, as it reaches that step: `temp` for `avg(temp)`, `max(temp)` and `temp`
// itself, but `count(temp)` for that. Fields of one quantity can share an axis and a limit.
std::string quantity_of(const plan::Plan& plan, const plan::Pipeline& pipeline, std::size_t step,
                        const std::string& field);

}  // namespace weir::explain
