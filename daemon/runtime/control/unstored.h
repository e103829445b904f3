// The request `unstored`: what `weir query` cannot find in the history file yet.
#pragma once

#include <string>

#include "engine/engine.h"
#include "store/outbox.h"

namespace weir::control {

// An object of `tables`, the rows that are `queued`, those of `open` windows if asked for, and
// whether that is `complete`.
std::string unstored_json(const engine::Engine& engine, const store::Outbox& outbox,
                          bool with_open);

}  // namespace weir::control
