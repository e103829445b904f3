// The key `sql`. For config/ only.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "config/section.h"
#include "sql/syntax.h"

namespace weir::config {

// The queries of one load. They are lowered once all else has been read, since what a query means
// depends on the sources, tables and pipelines that it names.
class Queries {
 public:
  Queries(const Documents& documents, Report& report) : documents_(documents), report_(report) {}

  // `index` is the pipeline's place in the draft.
  void read(const Section& pipeline, std::size_t index);
  void lower(plan::draft::Plan& draft, const Registry& registry);
  // If the problem lies in a query, gives it that scalar as its origin, and an offset.
  void locate(plan::Problem& problem) const;

 private:
  struct Pending {
    std::size_t pipeline = 0;
    const Node* scalar = nullptr;
    std::optional<sql::Statement> statement;  // None after an error.
  };

  // A place in a query. Their origins follow those of the documents' nodes.
  struct Spot {
    const Node* scalar = nullptr;
    std::size_t offset = 0;
  };

  bool lower_one(Pending& query, plan::draft::Plan& draft, const Registry& registry);

  const Documents& documents_;
  Report& report_;
  std::vector<Pending> pending_;
  std::vector<Spot> spots_;
};

// `root`, with one more pipeline that runs `query`.
const Node& with_query(const Node& root, std::string_view query, Documents& documents);
// YAML that has a source for each name in `query`.
std::string sources_for(std::string_view query, const std::optional<std::string>& time_column);

}  // namespace weir::config
