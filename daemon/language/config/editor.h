// Configurations from the console's editor, whose user may use the engine but not the machine. They
// can reach no file, environment variable, plugin or network: only keys marked `safe` are accepted.
#pragma once

#include <string>
#include <string_view>

#include "config/load.h"
#include "config/node.h"
#include "config/report.h"

namespace weir::config {

Loaded load_from_editor(std::string_view yaml);

// Writes a plan as YAML for the editor. A comment names the parts that are left out because they
// are not safe. A table's present rows stand in for its file.
std::string text_for_editor(const plan::Plan& plan);

// Reports each key of the file that is not safe, and says whether there was none.
bool check_keys_are_safe(const Node& file, Report& report);

}  // namespace weir::config
