#include "engine/watch.h"

#include <algorithm>

#include "base/value_text.h"

namespace weir::engine {
namespace {

std::span<const Value> watched_key(const plan::WatchedTable& watch, Value row, Arena& arena) {
  const std::span<Value> key = arena.allocate<Value>(watch.parts.size());
  std::ranges::transform(watch.parts, key.begin(), [&](const plan::WatchedTable::Part& part) {
    const Value cell = row.member(part.column);
    return part.as_text ? Value::text(arena.copy(to_text(cell))) : cell;
  });
  return key;
}

}  // namespace

void Watch::visit(World& world, const std::function<bool(std::span<const Value>)>& visitor) const {
  for (const KeptValues& values : keys) {
    visitor(values.values());
  }
  const plan::TableRows* rows = table ? world.tables.rows(table->table).get() : nullptr;
  for (std::size_t index = 0; rows != nullptr && index < rows->size(); ++index) {
    const Arena::Scope scope(world.arena);
    if (!visitor(watched_key(*table, rows->row(index, world.arena), world.arena))) {
      return;
    }
  }
}

std::optional<absl::flat_hash_set<const Key*>> Watch::bring_in(
    Pipeline& pipeline, const std::function<void(Key&)>& expect) const {
  if (table && !pipeline.world().tables.rows(table->table)) {
    return std::nullopt;
  }
  absl::flat_hash_set<const Key*> watched;
  visit(pipeline.world(), [&](std::span<const Value> values) {
    if (table && watched.size() >= pipeline.plan().max_keys) {
      pipeline.outlet().warn("`watch` leaves out the table's rows beyond max_keys");
      return false;
    }
    Key& key = pipeline.find_or_add(values);
    watched.insert(&key);
    expect(key);
    return true;
  });
  return watched;
}

}  // namespace weir::engine
