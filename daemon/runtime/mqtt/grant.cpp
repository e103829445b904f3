#include "mqtt/grant.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/time_text.h"

namespace weir::mqtt {

std::string Grant::describe_expiry() const {
  return fmt::format("grants a session expiry of only {}, so a longer outage loses messages",
                     format_duration(shorter_expiry.value_or(0)));
}

std::string Grant::describe_qos() const {
  return fmt::format("grants only QoS 0 for {}, so any outage loses messages",
                     printable(fmt::format("{}", fmt::join(at_qos_0, ", "))));
}

}  // namespace weir::mqtt
