// How much a receiver of messages can take. MQTT slows a broker only through acknowledgements that
// do not come, and Paho acknowledges whatever it reads, so Weir slows one by not reading.
#pragma once

#include <cstdint>

namespace weir::mqtt {

enum class Flow : std::uint8_t {
  kOpen,
  // Read only while the broker owes an answer. The messages ahead of that answer still come.
  kAnswersOnly,
  // Read one packet every few seconds, which keeps the connection alive.
  kStopped,
};

}  // namespace weir::mqtt
