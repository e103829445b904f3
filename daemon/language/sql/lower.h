// A statement to drafts of pipelines: the same that YAML is read into.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "plan/draft.h"
#include "sql/syntax.h"

namespace weir::sql {

struct Surroundings {
  const plan::draft::Plan& plan;
  std::span<const std::string_view> aggregates;
  // Gives the origin for an offset into the query. The offsets of trees stay the query's own.
  std::function<plan::draft::Origin(std::size_t)> origin_at;
};

// `pipeline` has all but its inputs and key. It comes last in the result, with the query's steps
// before its own. A pipeline has one key, so before it are the parts that need another.
Result<std::vector<plan::draft::Pipeline>, expr::SyntaxError> lower(
    Statement statement, const plan::draft::Pipeline& pipeline, const Surroundings& surroundings);

// The key of a source or pipeline. None if it comes from a query that has yet to be lowered.
std::optional<std::vector<std::string>> key_of(std::string_view name,
                                               const plan::draft::Plan& plan);

// What the query's innermost window or ORDER BY takes for the time, unless that is `$time`.
std::optional<Node> time_column_of(const Query& query);

}  // namespace weir::sql
