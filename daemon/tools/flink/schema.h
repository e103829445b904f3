// The columns of a source's table, which a sample shows and the pipelines' expressions imply.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "flink/words.h"
#include "plan/plan.h"

namespace weir::flink {

struct Schema {
  // A member of a map is a column of its own, named by its path: `ENERGY.Power`.
  std::map<std::string, SqlType> columns;
  std::set<std::string> left_out;  // Lists, and names with a dot.
  bool sampled = false;

  bool has_members(const std::string& path) const;
};

// One for each of the plan's sources, from the messages of a capture.
Result<std::vector<Schema>> read_sample(const plan::Plan& plan, const std::string& capture,
                                        const std::string& encoding = {});

}  // namespace weir::flink
