// Paho's client, and what Weir needs of it that its interface does not offer. paho.cpp holds every
// such workaround with its reason, and tests/mqtt/paho_test.cpp fails if one stops working.
#pragma once

#include <mqtt/async_client.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "plan/endpoint.h"
#include "plan/settings.h"

namespace weir::mqtt {

namespace paho = ::mqtt;

inline constexpr Duration kSessionLife = 365 * kDay;

// Blocks for as long as the name server takes, and connects to nothing.
Status check_before_connecting(const plan::Endpoint& endpoint, const plan::Broker& broker);

std::unique_ptr<paho::async_client> make_client(const plan::Endpoint& endpoint,
                                                const std::string& client_id, bool five);

void connect_with(paho::async_client& client,
                  const std::function<void(paho::connect_options&)>& describe,
                  paho::iaction_listener& listener);
// Asks an MQTT 5 broker to keep the session for `kSessionLife`.
void ask_for_lasting_session(paho::connect_options& options);
void subscribe_to(paho::async_client& client, const std::string& filter, int qos,
                  paho::iaction_listener& listener);

MQTTAsync c_handle(const paho::async_client& client);

// Makes the sending thread look at its queue.
void wake_sender();

// These two are for the callback that ends an attempt to connect.

// The socket that the broker's answer came from.
int answering_socket();
// What failed below MQTT. Nothing if the other side was reached and merely hung up.
std::optional<std::string> take_transport_failure(const plan::Endpoint& endpoint);

}  // namespace weir::mqtt
