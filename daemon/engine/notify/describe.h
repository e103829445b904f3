// A policy's state for people: `weir notify`, and the end of `weir why`. Nothing here changes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "notify/dispatcher.h"

namespace weir::notify {

// Writes an object: who is on duty, what waits for whom and until when, and the counters.
void describe(const Dispatcher& dispatcher, JsonWriter& json);

// Adds sentences on one alarm: who was told and when, who is next, or why somebody is not.
void explain(const Dispatcher& dispatcher, std::string_view alert, std::string_view label,
             std::vector<std::string>& sentences);

}  // namespace weir::notify
