// The daemon's log: one line an event, on standard error. If that is systemd's journal, lines have
// a priority and no time.
#pragma once

#include <string_view>

#include "host/host.h"

namespace weir::host {

// Any thread.
void write_log(Severity severity, std::string_view line);
// Whole lines that tell their own severity, such as diagnostics.
void write_log_verbatim(Severity severity, std::string_view lines);

}  // namespace weir::host
