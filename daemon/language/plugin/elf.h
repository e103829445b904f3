// Just enough of ELF to vet a shared object before the dynamic linker, which crashes on one that is
// cut short, sees it.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "plugin/file.h"

namespace weir::plugin {

// The bytes that the file holds for `symbol`; any pointers among them mean nothing yet. Refuses a
// file that is no whole shared object for this machine.
Result<std::string> read_exported_constant(const File& file, std::string_view symbol);

}  // namespace weir::plugin
