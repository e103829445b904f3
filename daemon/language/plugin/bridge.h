// Between Weir's types and those of the C interface. For plugin/ only.
#pragma once

#include <weir/plugin.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/aggregate.h"
#include "base/arena.h"
#include "base/function.h"
#include "base/result.h"
#include "base/value.h"
#include "plugin/guard.h"

namespace weir::plugin {

class Library;

// The result borrows from `value` and `arena`. `numeric` is the flag WEIR_NUMERIC.
WeirValue to_plugin(Value value, bool numeric, Arena& arena);
std::span<const WeirValue> to_plugin(std::span<const Value> values, bool numeric, Arena& arena);
// A copy in `arena`, with null in the place of whatever is no valid value.
Value from_plugin(const WeirValue& value, Arena& arena);

// Calls a plugin for a value, which is null under a ban. The guard covers the copying too, so that
// a wild pointer in the value is blamed on the plugin.
template <typename Function, typename... Arguments>
Value guarded_result(const Guard& guard, Arena& arena, Function function, Arguments... arguments) {
  return guard.call(Work::kCompute, [&] { return from_plugin(function(arguments...), arena); });
}

// Lends a plugin the arena for its result.
struct Call {
  explicit Call(Arena& memory, const Extent& window = {})
      : table{sizeof(WeirCall), allocate, window.start, window.end}, arena(&memory) {}

  static void* allocate(const WeirCall* call, std::size_t bytes);

  WeirCall table;  // First, so that its address is this object's.
  Arena* arena;
};

std::string_view text_of(const WeirError& error);
std::string help_of(const char* help);

// A plugin's struct may be from an older or a newer header. What it lacks is zero.
template <typename Table>
Result<Table> read_definition(const void* definition, std::uint32_t known_flags) {
  if (definition == nullptr) {
    return Error{"has no definition"};
  }
  Table table{};
  const std::uint32_t size = *static_cast<const std::uint32_t*>(definition);
  std::memcpy(&table, definition, std::min<std::size_t>(size, sizeof table));
  if (size == 0) {
    return Error{"does not give its `size`"};
  }
  if ((table.flags & ~known_flags) != 0) {
    return Error{"has flags that this version of Weir does not know"};
  }
  return table;
}

// Each keeps the library loaded. An error reads on from the name: "lacks `lift`".
Result<std::shared_ptr<const ScalarFunction>> adapt(const WeirFunction& table,
                                                    std::shared_ptr<const Library> library);
Result<std::shared_ptr<const AggregateFunction>> adapt(const WeirAggregate& table,
                                                       const std::string& name,
                                                       std::shared_ptr<const Library> library);

}  // namespace weir::plugin
