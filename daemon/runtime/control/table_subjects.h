// What a report must know of a history table beyond its rows: whose rows they are, which devices
// ought to have some, and which alerts are about something else.
#pragma once

#include <string_view>

#include "base/json_writer.h"
#include "engine/engine.h"

namespace weir::control {

// Writes these members of an open object:
// - `key`, the names of the key's fields;
// - `windowed`, whether a row's time is the end of a window;
// - `listed`, the keys that a `watch` or a table of the same sources names, each a map;
// - `unrelated`, the pipelines that share no source with it.
void write_table_subject(const engine::Engine& engine, std::string_view table, JsonWriter& json);

}  // namespace weir::control
