// What a worker can be asked for. Each takes a JSON object and gives one.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"

namespace weir::console {

bool is_job(std::string_view name);
Result<std::string> do_job(std::string_view name, Value request, const std::string& state_folder);

}  // namespace weir::console
