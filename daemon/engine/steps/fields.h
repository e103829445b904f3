// All of a record's fields as one map, for when it leaves the engine. Steps read slots instead.
#pragma once

#include "base/arena.h"
#include "base/layout.h"
#include "base/record.h"

namespace weir::steps {

// A record's `rest`, parsed if need be. Null if there is none.
Value rest_as_map(Value rest, Arena& arena);

// The payload's fields in their order, then those that were added.
Value fields_of(const Record& record, const Layout& layout, Arena& arena);

}  // namespace weir::steps
