// A message in words, for a phone. Whatever a device has sent stays on its one line.
#pragma once

#include <string>

#include "notify/message.h"

namespace weir::notify {

// One line: that of the only alarm, or else the counts.
std::string message_title(const Group& group, const Contents& contents);
// A line for each alarm, in at most 1,000 characters.
std::string message_text(const Contents& contents);
// Such as `p1/too_warm`.
std::string group_label(const Group& group);

}  // namespace weir::notify
