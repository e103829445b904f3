// What daemon/runtime/mqtt/paho.cpp relies on. A failure here after an upgrade of Paho points to
// the workaround to revisit. cmake/paho.cmake checks that Paho still makes the redirected calls,
// and connection_test.cpp the causes that TLS gives.
#include "mqtt/paho.h"

#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <deque>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include "certificate.h"
#include "client.h"
#include "mqtt/receiver.h"

namespace weir::test {
namespace {

std::set<std::string> threads_of_paho() {
  std::set<std::string> ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name.starts_with("MQTTAsync")) {
      ids.insert(task.path().filename());
    }
  }
  return ids;
}

std::size_t times_logged(const Mosquitto& broker, std::string_view text) {
  const std::string log = broker.log();
  std::size_t count = 0;
  for (std::size_t at = 0; (at = log.find(text, at)) != std::string::npos; ++at) {
    ++count;
  }
  return count;
}

TEST_CASE("Paho's C client is within reach") {
  Mosquitto broker;
  broker.start();
  const auto client = mqtt::make_client(*plan::Endpoint::parse(broker.url()), "c", false);
  CHECK(MQTTAsync_isConnected(mqtt::c_handle(*client)) == 0);
  client->connect()->wait();
  CHECK(MQTTAsync_isConnected(mqtt::c_handle(*client)) == 1);
}

TEST_CASE("Paho's heap clears what it gives, and ignores a second free") {
  auto* block = static_cast<char*>(MQTTAsync_malloc(100));
  CHECK(std::string(block, 100) == std::string(100, '\0'));
  MQTTAsync_free(block);
  MQTTAsync_free(block);
}

TEST_CASE("a connection is kept alive, and sends, while the receiving thread is on an errand") {
  Mosquitto broker;
  broker.start("allow_anonymous true\nlog_type all");
  std::atomic<bool> was_kept_alive = false;
  const mqtt::Errand errand([&] {
    was_kept_alive = eventually([&] { return times_logged(broker, "Received UNSUBSCRIBE") > 0; });
  });
  CHECK(!errand.request());
  const auto asker = mqtt::make_client(*plan::Endpoint::parse(broker.url()), "asker", false);
  asker->set_message_callback([&](const auto& /*message*/) { errand.request(); });
  asker->connect()->wait();
  asker->subscribe("errand", 0)->wait();
  Client client({.url = broker.url()}, {"c"});
  client.await("subscribed");

  client.send({.topic = "errand", .payload = "1", .qos = 0});
  REQUIRE(eventually([] { return mqtt::time_on_errand() > 0; }));
  CHECK(client.deliver({.topic = "t", .payload = "1"}) == "confirmed");
  CHECK(was_kept_alive);
  CHECK(client.events("lost").empty());
}

TEST_CASE("Paho outlives its last connection, and traces no packet") {
  static std::atomic<int> traces = 0;
  Mosquitto broker;
  broker.start();
  Client(plan::Broker{.url = broker.url()}, {"first"}).await("subscribed");
  const std::set<std::string> threads = threads_of_paho();
  CHECK(threads.size() == 2);

  MQTTAsync_setTraceCallback(
      [](MQTTASYNC_TRACE_LEVELS level, char*) { traces += level < MQTTASYNC_TRACE_ERROR ? 1 : 0; });
  Client(plan::Broker{.url = broker.url()}, {"second"}).deliver({.topic = "t", .payload = "1"});
  MQTTAsync_setTraceCallback(nullptr);
  CHECK(traces == 0);
  CHECK(threads_of_paho() == threads);
}

TEST_CASE("of connections that Paho makes at once, each learns its own socket or failure") {
  constexpr int kMessages = 30;
  Mosquitto broker;
  const Mosquitto absent;
  broker.start();
  std::deque<Client> open;
  std::deque<Client> stopped;
  std::deque<Client> failing;
  for (const std::string id : {"a", "b", "c"}) {
    open.emplace_back(plan::Broker{.url = broker.url()}, mqtt::Session{"open" + id, {{"t"}}});
    failing.emplace_back(plan::Broker{.url = absent.url()}, mqtt::Session{id});
    stopped.emplace_back(plan::Broker{.url = broker.url()}, mqtt::Session{"stopped" + id, {{"t"}}});
  }
  for (std::size_t i = 0; i < open.size(); ++i) {
    CHECK(failing[i].await("lost ").ends_with("Connection refused"));
    open[i].await("subscribed");
    stopped[i].await("subscribed");
    stopped[i].set_flow(mqtt::Flow::kStopped);
  }
  for (int n = 0; n < kMessages; ++n) {
    open.front().deliver({.topic = "t", .payload = "1"});
  }
  for (std::size_t i = 0; i < open.size(); ++i) {
    open[i].await("message", kMessages);
    CHECK(stopped[i].events("message").size() < kMessages / 2);
    stopped[i].set_flow(mqtt::Flow::kOpen);
    stopped[i].await("message", kMessages);
  }
}

TEST_CASE("the cause of a failure costs Paho's attempt and no other") {
  Mosquitto broker;
  broker.start();
  const Client client({.url = broker.url("mqtts")}, {.client_id = "c", .reconnects = false});
  CHECK(client.await("lost ").starts_with("the TLS handshake failed"));
  CHECK(times_logged(broker, "New connection") == 1);
}

TEST_CASE("Paho writes the session's life as it was asked for") {
  mqtt::paho::connect_options options;
  mqtt::ask_for_lasting_session(options);
  std::array<char, 6> written{};
  char* end = written.data();
  REQUIRE(MQTTProperties_write(&end, &options.get_properties().c_struct()) == 6);
  // The length, the property's code, and the 31,536,000 seconds of a year.
  CHECK(std::string(written.data(), written.size()) == "\x05\x11\x01\xe1\x33\x80");
}

TEST_CASE("each filter is asked for alone, and at QoS 1 at most") {
  Mosquitto broker;
  broker.start("allow_anonymous true\nlog_type all");
  const Client client({.url = broker.url()}, {"c", {{"a", 2}, {"b", 2}}});
  client.await("subscribed");
  CHECK(eventually([&] { return times_logged(broker, "(QoS 1)") == 2; }));
  CHECK(times_logged(broker, "Received SUBSCRIBE") == 2);
}

TEST_CASE("a key with a passphrase and a bad host name fail before Paho takes its lock") {
  Mosquitto broker;
  const std::string user = make_certificate(broker.files(), "user", "DNS:user");
  Child locking({"openssl", "pkey", "-in", user + ".key", "-aes128", "-passout", "pass:word",
                 "-out", user + ".locked"},
                broker.files().path("locking"));
  REQUIRE(locking.wait());
  plan::Endpoint endpoint = *plan::Endpoint::parse(broker.url("mqtts"));
  const plan::Broker locked{.cert_file = user + ".crt", .key_file = user + ".locked"};
  const Status refused = mqtt::check_before_connecting(endpoint, locked);
  REQUIRE(!refused);
  CHECK(refused.error().message.find("no passphrase") != std::string::npos);

  CHECK(mqtt::check_before_connecting(endpoint, {}));
  endpoint.host = "";  // No name server is asked for this.
  CHECK(!mqtt::check_before_connecting(endpoint, {}));
}

}  // namespace
}  // namespace weir::test
