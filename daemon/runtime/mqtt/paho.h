// Paho's client, and what Weir needs of it that its interface does not offer. paho.cpp holds every
// such workaround with its reason, and tests/mqtt/paho_test.cpp fails if one stops working.
#pragma once

#include <mqtt/async_client.h>

#include <memory>
#include <optional>
#include <string>

#include "plan/endpoint.h"

namespace weir::mqtt {

namespace paho = ::mqtt;

std::unique_ptr<paho::async_client> make_client(const plan::Endpoint& endpoint,
                                                const std::string& client_id, bool five);

MQTTAsync c_handle(const paho::async_client& client);

// Makes the sending thread look at its queue. Requires a client that has connected.
void wake_sender(const paho::async_client& client);

// These two are for the callback that ends an attempt to connect.

// The socket that the broker's answer came from.
int answering_socket();
// What failed below MQTT. Nothing if the other side was reached and merely hung up.
std::optional<std::string> take_transport_failure(const plan::Endpoint& endpoint);

// The words for the first entry in this thread's queue of OpenSSL errors.
std::string tls_error();

}  // namespace weir::mqtt
