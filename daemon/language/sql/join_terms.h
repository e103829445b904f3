// A join's conditions, sorted by the use that the step makes of them. For sql/ only.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "sql/scope.h"

namespace weir::sql {

struct JoinTerms {
  // Equal by position: over the record so far, and over the other side's own.
  std::vector<Node> own_key;
  std::vector<Node> other_key;
  plan::Join settings;
  std::vector<Node> rest;  // Over the pair.
};

// Reads the joins of one FROM, in their order.
class JoinReader {
 public:
  JoinReader(Scope& scope, Builder& builder) : scope_(scope), builder_(builder) {}

  // An inner join also takes from `where` what it can use.
  JoinTerms read(const Join& join, std::vector<Node>& where);

 private:
  std::size_t joined() const { return lags_.size(); }
  std::vector<Node> conditions_of(const Join& join) const;
  bool take_key(const Node& condition);
  bool take_bounds(const Node& condition);
  void check_as_of(const Join& join);
  void settle_times(const Join& join);

  Scope& scope_;
  Builder& builder_;
  // For each table so far, how much later than its own time a joined record's may be.
  std::vector<Duration> lags_ = {0};

  // Of the join at hand.
  JoinTerms terms_;
  std::optional<Duration> least_;
  std::optional<Duration> most_;
};

}  // namespace weir::sql
