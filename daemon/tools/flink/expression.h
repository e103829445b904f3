// Weir's expressions in Flink SQL, with Weir's meaning. For flink/ only.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "flink/relation.h"

namespace weir::flink {

using expr::Node;

struct Scope {
  Job& job;
  const Relation& input;
  draft::Origin origin = 0;
  // This is tried first. It translates what only the step knows: aggregates, and a pattern's
  // symbols.
  std::function<std::optional<Sql>(const Node&, const Scope&)> special;

  Sql translate(const Node& node) const;
  // Converted to that type.
  std::string text(const Node& node, SqlType type) const;
  // Converted to the one type that suits them all.
  std::vector<Sql> alike(std::vector<Sql> values) const;
  // Reports that Flink cannot do `what`, and returns a placeholder so that translation goes on.
  Sql refuse(const Node& node, std::string_view what, std::string mend = {}) const;
};

std::string condition_of(const draft::Code& code, const Relation& input, Job& job);
Sql translate_call(const Node& call, const Scope& scope);
Sql translate_template(const draft::Template& text, const Relation& input, Job& job);

// Seconds since 1970, and the way back.
std::string seconds_of(const std::string& time);
std::string time_from_seconds(const std::string& seconds);
// As Weir reads a record's own time: an epoch number, or RFC 3339. `unit` may not be kExcel.
Sql read_time(Sql value, TimeUnit unit, Job& job);

}  // namespace weir::flink
