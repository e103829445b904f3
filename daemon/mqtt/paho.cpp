#include "mqtt/paho.h"

#include <cstdlib>

namespace weir::mqtt {

// Access checks do not apply to the arguments of an explicit instantiation.
template <MQTTAsync paho::async_client::* Handle>
struct HandleAccess {
  friend MQTTAsync c_handle(const paho::async_client& client) { return client.*Handle; }
};
template struct HandleAccess<&paho::async_client::cli_>;

namespace {

const paho::async_client* start_library() {
  // Paho would send every connection through these, even one to localhost: it knows no `no_proxy`.
  ::unsetenv("http_proxy");   // NOLINT(concurrency-mt-unsafe): frees nothing.
  ::unsetenv("https_proxy");  // NOLINT(concurrency-mt-unsafe)
  // OpenSSL starts itself when it is first used, so a plain connection need not load its ciphers.
  MQTTAsync_init_options leave_openssl = MQTTAsync_init_options_initializer;
  MQTTAsync_global_init(&leave_openssl);
  // Paho tears itself down with its last client, which is slow and races with making the next.
  // This client never connects and never ends.
  static const auto* const keeper = new paho::async_client("tcp://unused", "unused");
  // By default Paho formats a trace of every packet, for a third of its CPU time.
  MQTTAsync_setTraceLevel(MQTTASYNC_TRACE_ERROR);
  return keeper;
}

std::string paho_uri(const plan::Endpoint& endpoint) {
  const char* plain = endpoint.websocket ? "ws://" : "tcp://";
  const char* encrypted = endpoint.websocket ? "wss://" : "ssl://";
  return (endpoint.tls ? encrypted : plain) + endpoint.address() + endpoint.path;
}

}  // namespace

std::unique_ptr<paho::async_client> make_client(const plan::Endpoint& endpoint,
                                                const std::string& client_id, bool five) {
  [[maybe_unused]] static const auto* const started = start_library();
  return std::make_unique<paho::async_client>(
      paho_uri(endpoint), client_id,
      paho::create_options(five ? MQTTVERSION_5 : MQTTVERSION_3_1_1));
}

// The sending thread wakes for the request, and drops it because the client is connected.
void wake_sender(const paho::async_client& client) { MQTTAsync_reconnect(c_handle(client)); }

}  // namespace weir::mqtt
