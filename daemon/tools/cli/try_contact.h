// `weir notify test`: sends a made-up message through a contact's outputs. It needs no daemon, and
// disturbs none that runs.
#pragma once

#include <string_view>

#include "cli/command.h"

namespace weir::cli {

// Prints what each output's far side answered. It fails unless all took the message.
Exit try_contact(const Arguments& arguments, std::string_view name);

}  // namespace weir::cli
