// Flags that outlast a process, but not the machine's present boot. They need no writable disk.
#pragma once

#include <string_view>

namespace weir::os {

// A flag that cannot be set stays unset.
void set_boot_flag(std::string_view name, bool value);
bool has_boot_flag(std::string_view name);

}  // namespace weir::os
