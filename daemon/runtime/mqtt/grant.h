// What a broker has granted a session. Less than was asked for means that it may not keep messages
// for the client while that is away.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace weir::mqtt {

struct Grant {
  bool holds_filters = false;  // Without any, a session falls short in nothing.
  // How long the session outlasts a connection, if that is less than was asked for.
  std::optional<Duration> shorter_expiry;
  std::vector<std::string> at_qos_0;  // Filters that were asked for at QoS 1.

  // Each shortfall in words, to follow the broker's name. Each requires that there is one.
  std::string describe_expiry() const;
  std::string describe_qos() const;
};

}  // namespace weir::mqtt
