// For a value that must outlast what it borrows from, but not the input at hand.
#pragma once

#include "base/arena.h"
#include "base/value.h"

namespace weir {

// The result borrows only from `arena`.
Value copy_into(Arena& arena, Value value);

}  // namespace weir
