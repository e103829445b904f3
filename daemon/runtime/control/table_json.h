// The result of `table`: all that a form for a table's cells needs.
#pragma once

#include "control/protocol.h"
#include "engine/engine.h"

namespace weir::control {

// One table's columns and a page of its rows; or, if the request names none, each table's columns.
Outcome table_json(const Document& request, const engine::Engine& engine);

}  // namespace weir::control
