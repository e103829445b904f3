#include <doctest/doctest.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "certificate.h"
#include "client.h"

namespace weir::test {
namespace {

using doctest::Contains;
using plan::MqttVersion;
using Events = std::vector<std::string>;

constexpr auto kBothVersions = {MqttVersion::kFive, MqttVersion::kThreeOneOne};

doctest::String text_of(const std::string& text) { return text.c_str(); }

TEST_CASE("messages come back in order, once, whatever the filters' overlap") {
  Mosquitto broker;
  broker.start("allow_anonymous true\nmax_inflight_messages 5");
  for (const MqttVersion version : kBothVersions) {
    const std::string name = std::to_string(static_cast<int>(version));
    Client client({.url = broker.url(), .version = version},
                  {name, {{name + "/+/c"}, {name + "/b/+"}}});
    client.await("subscribed");
    const std::string topic = name + "/b/c";
    Events sent;
    for (int i = 0; i < 150; ++i) {
      const std::string payload = i == 7 ? "throw" : std::to_string(i);
      client.send({.topic = topic, .payload = payload});
      sent.push_back(("message " + topic + " ").append(payload));
    }
    CHECK(client.await("delivery 150 ") == "confirmed");
    client.await("message", sent.size());
    CHECK(client.events("message") == sent);
    CHECK(client.events("delivery").size() == sent.size());
    std::set<int> packet_ids;
    for (const mqtt::Incoming& header : client.headers()) {
      CHECK((header.qos == 1 && !header.duplicate && !header.retained));
      packet_ids.insert(header.packet_id);
    }
    CHECK(packet_ids.size() == sent.size());
    CHECK(client.events("lost").empty());
  }
}

TEST_CASE("payloads are any bytes, at any QoS") {
  Mosquitto broker;
  broker.start();
  Client client({.url = broker.url()}, {"c", {{"t", 2}}});
  client.await("subscribed");
  const Events payloads = {std::string("a\0\xff", 3), "", std::string(300, 'x')};
  for (int qos = 0; qos <= 2; ++qos) {
    CHECK(client.deliver({.topic = "t", .payload = payloads[qos], .qos = qos}) == "confirmed");
    CHECK(client.await("message t ", qos + 1) == payloads[qos]);
    CHECK(client.headers().back().qos == std::min(qos, 1));
  }
}

TEST_CASE("messages larger than the socket's buffer pass in both directions at once") {
  Mosquitto broker;
  broker.start();
  Client client({.url = broker.url()}, {"c", {{"t"}}});
  client.await("subscribed");
  const std::string large(1'000'000, 'x');
  for (int i = 0; i < 12; ++i) {
    client.send({.topic = "t", .payload = large});
  }
  CHECK(client.await("delivery 12 ") == "confirmed");
  CHECK(eventually([&] { return client.headers().size() == 12; }));
  CHECK(client.events("lost").empty());
}

TEST_CASE("the id and the expiry travel as properties") {
  Mosquitto broker;
  broker.start();
  Client client({.url = broker.url()}, {"c"});
  client.deliver({.topic = "t", .payload = "x", .retain = true, .id = "42", .expires_in = kHour});
  Child reader({"mosquitto_sub", "-L", broker.url() + "/t", "-V", "5", "-C", "1", "-F", "%P %E"},
               broker.files().path("read"));
  REQUIRE(reader.wait());
  CHECK(broker.files().read("read").starts_with("weir-id:42 3"));
}

TEST_CASE("the session keeps messages while the client is away, and sheds old filters") {
  Mosquitto broker;
  broker.start();
  Client sensor({.url = broker.url()}, {"sensor"});
  for (const MqttVersion version : kBothVersions) {
    const plan::Broker settings{.url = broker.url(), .version = version};
    const std::string id = std::to_string(static_cast<int>(version));
    Client(settings, {id, {{"kept"}, {"old"}}}).await("subscribed");
    sensor.deliver({.topic = "kept", .payload = "1"});

    Client client(settings, {id, {{"kept"}}, {"kept", "old"}});
    client.await("subscribed");
    sensor.deliver({.topic = "old", .payload = "2"});
    client->subscribe({{"new"}});
    client.await("subscribed", 2);
    sensor.deliver({.topic = "kept", .payload = "3"});
    sensor.deliver({.topic = "new", .payload = "4"});
    client.await("message new");
    CHECK(client.events().front() == "connected again");
    CHECK(client.events("message") == Events{"message kept 1", "message new 4"});
  }
}

TEST_CASE("a new filter replays only its own retained messages") {
  Mosquitto broker;
  broker.start();
  Client client({.url = broker.url()}, {"c"});
  client.deliver({.topic = "a", .payload = "1", .retain = true});
  client.deliver({.topic = "b", .payload = "2", .retain = true});
  client->subscribe({{"a"}});
  client.await("message a");
  client->subscribe({{"a"}, {"b"}});
  client.await("message b");
  CHECK(client.events("message") == Events{"message a 1", "message b 2"});
  CHECK(client.headers().back().retained);
}

TEST_CASE("it starts with the broker down, and returns open tokens when the broker dies") {
  Mosquitto broker;
  Client client({.url = broker.url()}, {"c", {{"t"}}});
  CHECK(text_of(client.await("lost ")) == Contains("Connection refused"));
  CHECK(!client->publish({.topic = "t"}));
  broker.start("allow_anonymous true\nmax_inflight_messages 3");
  client.await("subscribed");

  broker.process().signal(SIGSTOP);
  for (int i = 0; i < 3; ++i) {
    client.send({.topic = "t", .payload = "unanswered"});
  }
  CHECK(!client->publish({.topic = "t"}));
  broker.process().end(SIGKILL);
  for (const char* token : {"1", "2", "3"}) {
    CHECK(client.await(std::string("delivery ") + token + " ").starts_with("retry"));
  }

  broker.start();
  client.await("subscribed", 2);
  client.deliver({.topic = "t", .payload = "back"});
  CHECK(client.await("message t ") == "back");
  CHECK(client.events("connected") == Events{"connected afresh", "connected afresh"});
}

TEST_CASE("the status topic says online, then offline by a clean stop") {
  Mosquitto broker;
  broker.start();
  Client watcher({.url = broker.url()}, {"watcher", {{"status"}}});
  watcher.await("subscribed");
  Client client({.url = broker.url(), .status_topic = "status"}, {"c"});
  client.await("subscribed");
  const std::uint64_t last = client.send({.topic = "t"});
  client->stop();
  CHECK(client.events().back() == "delivery " + std::to_string(last) + " confirmed");
  CHECK(!client->publish({.topic = "t"}));
  CHECK(
      eventually([&] { return broker.log().find("Client c disconnected") != std::string::npos; }));
  watcher.deliver({.topic = "status", .payload = "end"});
  watcher.await("message status end");
  CHECK(watcher.events("message") ==
        Events{"message status online", "message status offline", "message status end"});
}

TEST_CASE("a message that the broker will never take is refused, and the next goes through") {
  Mosquitto broker;
  const std::string rules = broker.files().write("acl", "topic readwrite open\n");
  broker.start("allow_anonymous true\nmax_packet_size 200\nacl_file " + rules);
  Client client({.url = broker.url()}, {"c"});
  CHECK(client.deliver({.topic = "shut"}) == "forbidden: the broker refused it: not authorised");
  CHECK(client.deliver({.topic = "open/#"}).starts_with("refused"));
  // 27 bytes are the packet's own.
  const std::string largest(173, 'x');
  CHECK(client.deliver({.topic = "open", .payload = largest + "x", .id = "abc"}) ==
        "refused: the broker takes no packet over 200 bytes");
  CHECK(client.deliver({.topic = "open", .payload = largest, .id = "abc"}) == "confirmed");
  CHECK(client.events("lost").empty());
}

TEST_CASE("a hang-up is put down to a message that was alone on its way") {
  Mosquitto broker;
  broker.start("allow_anonymous true\nmax_packet_size 200");
  Client client({.url = broker.url(), .version = MqttVersion::kThreeOneOne}, {"c"});
  client.await("subscribed");
  CHECK(client.deliver({.topic = "t", .payload = std::string(300, 'x')}).starts_with("hung up"));
  client.await("subscribed", 2);
  CHECK(client.deliver({.topic = "t", .payload = "small"}) == "confirmed");
}

TEST_CASE("a broker that does not answer is given up, but not while it is not being read") {
  Mosquitto broker;
  broker.start();
  Client client({.url = broker.url()}, {.client_id = "c", .longest_silence = 100 * kMillisecond});
  client.await("subscribed");
  client.set_flow(mqtt::Flow::kStopped);
  broker.process().signal(SIGSTOP);
  client.send({.topic = "t"});
  std::this_thread::sleep_for(std::chrono::seconds(1));
  CHECK(client.events("lost").empty());
  client.set_flow(mqtt::Flow::kOpen);
  CHECK(text_of(client.await("lost ")) == Contains("unanswered"));
  CHECK(client.events("delivery 1 ").size() == 1);
  broker.process().signal(SIGCONT);
  client.await("subscribed", 2);
}

TEST_CASE("a refused subscription is named, and the others stand") {
  std::string plugin;
  // By way of /proc, since under qemu-user /usr/lib lists the sysroot's.
  for (const auto& folder : std::filesystem::directory_iterator("/proc/self/root/usr/lib")) {
    const auto candidate = folder.path() / "mosquitto_dynamic_security.so";
    plugin = std::filesystem::exists(candidate) ? candidate.string() : plugin;
  }
  REQUIRE(!plugin.empty());
  Mosquitto broker;
  const std::string rules = broker.files().write("rules.json", R"({
    "defaultACLAccess": {"publishClientSend": true, "publishClientReceive": true},
    "roles": [{"rolename": "r",
               "acls": [{"acltype": "subscribeLiteral", "topic": "open", "allow": true}]}],
    "groups": [{"groupname": "g", "roles": [{"rolename": "r"}]}],
    "anonymousGroup": "g"})");
  broker.start("allow_anonymous true\nplugin " + plugin + "\nplugin_opt_config_file " + rules);
  for (const MqttVersion version : kBothVersions) {
    Client client({.url = broker.url(), .version = version},
                  {std::to_string(static_cast<int>(version)), {{"open"}, {"shut"}}});
    client.await("subscribed");
    REQUIRE(client.events("refused").size() == 1);
    CHECK(client.events("refused").front().starts_with("refused shut: "));
    client.deliver({.topic = "open", .payload = "1"});
    client.await("message open 1");
  }
}

TEST_CASE("the password file is read at each attempt, and no cause gives it away") {
  Mosquitto broker;
  const std::string users = broker.files().path("users");
  REQUIRE(Child({"mosquitto_passwd", "-b", "-c", users, "me", "right one"}, "/dev/null").wait());
  broker.start("password_file " + users);
  Client client(
      {.url = broker.url(), .username = "me", .password_file = broker.files().path("secret")},
      {"c"});
  client.await("lost cannot read password_file");
  broker.files().write("secret", "hunter2\n");
  CHECK(client.await("lost the broker refused the connection: ") == "not authorised");
  broker.files().write("secret", "right one\r\n");
  client.await("subscribed");
}

TEST_CASE("TLS checks both sides, and says what is wrong") {
  Mosquitto broker;
  const std::string server = make_certificate(broker.files(), "server", "DNS:localhost");
  const std::string user = make_certificate(broker.files(), "user", "DNS:user");
  broker.start("allow_anonymous true\nrequire_certificate true\ncafile " + user +
               ".crt\ncertfile " + server + ".crt\nkeyfile " + server + ".key");
  const plan::Broker good{.url = "mqtts://localhost:" + std::to_string(broker.port()),
                          .ca_file = server + ".crt",
                          .cert_file = user + ".crt",
                          .key_file = user + ".key"};
  const auto cause_with = [&](std::string plan::Broker::* setting, const std::string& value) {
    plan::Broker settings = good;
    settings.*setting = value;
    const Client client(settings, {"c"});
    const std::string cause = client.await("lost ");
    CHECK(client.events("connected").empty());
    return text_of(cause);
  };
  CHECK(cause_with(&plan::Broker::url, broker.url("mqtts")) == Contains("mismatch"));
  CHECK(cause_with(&plan::Broker::ca_file, "") == Contains("self-signed"));
  CHECK(cause_with(&plan::Broker::ca_file, user) == Contains("No such file"));
  CHECK(cause_with(&plan::Broker::cert_file, "") == Contains("client certificate"));
  CHECK(cause_with(&plan::Broker::key_file, server + ".key") == Contains("key_file"));

  Client client(good, {"c", {{"t"}}});
  client.await("subscribed");
  client.deliver({.topic = "t", .payload = "1"});
  client.await("message t 1");
}

}  // namespace
}  // namespace weir::test
