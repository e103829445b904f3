// Paho's client, with mends for the ways in which Paho 1.3 delays messages.
#pragma once

#include <mqtt/async_client.h>

#include <memory>
#include <string>

#include "plan/endpoint.h"

namespace weir::mqtt {

namespace paho = ::mqtt;

std::unique_ptr<paho::async_client> make_client(const plan::Endpoint& endpoint,
                                                const std::string& client_id, bool five);

// For the two things that the C++ library leaves out: packet ids, and `wake_sender`.
MQTTAsync c_handle(const paho::async_client& client);

// Paho's sending thread waits on a condition variable without a predicate, so it can miss a
// message and notice it a second later. This wakes it, and sends nothing. Requires a client that
// has connected.
void wake_sender(const paho::async_client& client);

}  // namespace weir::mqtt
