// The keys that the `watch` of an alert or a switch names.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <functional>
#include <optional>
#include <span>

#include "engine/pipeline.h"

namespace weir::engine {

struct Watch {
  std::span<const KeptValues> keys;
  const std::optional<plan::WatchedTable>& table;

  // Calls `visitor` with the values of each key, for as long as it returns true.
  void visit(World& world, const std::function<bool(std::span<const Value>)>& visitor) const;
  // Adds each key to the pipeline, and calls `expect` with it. Gives them all, or nothing while the
  // table's rows are still to come.
  std::optional<absl::flat_hash_set<const Key*>> bring_in(
      Pipeline& pipeline, const std::function<void(Key&)>& expect) const;
};

}  // namespace weir::engine
