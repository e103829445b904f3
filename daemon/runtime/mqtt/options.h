// What the two sides say to each other when they connect.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "base/result.h"
#include "mqtt/paho.h"
#include "plan/settings.h"

namespace weir::mqtt {

inline constexpr std::chrono::seconds kConnectPatience{15};

// `password`, or the content of `password_file` less its line end.
Result<std::string> read_password(const plan::Broker& broker);

// How the broker is to publish `offline` on the `status_topic`.
struct Will {
  int qos = 1;
  bool retain = true;
};

struct Dial {
  const plan::Broker& broker;
  const plan::Endpoint& endpoint;
  std::string client_id;
  std::string password;
  bool five = true;
  bool session_lasts = true;
  Will will;
};

void describe_connection(const Dial& dial, paho::connect_options& options);

// What a broker will take. The defaults stand for one that does not say.
struct BrokerLimits {
  std::size_t window = 64;                 // Paho queues no more than 100.
  std::size_t packet_bytes = 268'435'455;  // The most that MQTT can frame.
  int qos = 1;
  bool retain = true;
  std::optional<Duration> shorter_expiry;  // As in Grant.

  static BrokerLimits from(const paho::properties& connack);
};

// The words for a reason code of MQTT 5, or a return code of 3.1.1's CONNACK or SUBACK.
std::string reason_text(int code);

}  // namespace weir::mqtt
