// A simulated MQTT broker with one persistent session. Acknowledgements lag behind in both
// directions, so a broken connection leaves messages that may or may not have arrived.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/topic.h"
#include "disk/disk.h"
#include "host/host.h"

namespace weir::test {

class Broker {
 public:
  struct Publication {
    std::string topic;
    std::string payload;
    std::string id;
    bool retain = false;
  };

  // Payloads by topic.
  using Retained = std::map<std::string, std::string>;

  // How long a client takes to come back after the broker has hung up on it.
  static constexpr Duration kReconnectAfter = 500 * kMillisecond;

  // A client whose disk is dead is dead too, and reaches nobody.
  Broker(const Disk& disk, const Duration& now, std::mt19937_64& random)
      : disk_(disk), now_(now), random_(random) {}

  std::unique_ptr<host::Transport> connect(mqtt::Session session, mqtt::Listener& listener);
  // Does one of the things that are under way, and returns whether there was any.
  bool act();
  // When it next has something to do of its own accord, or kNever.
  Duration next_due() const { return reconnects_at_ > now_ ? reconnects_at_ : kNever; }

  // From a sensor, at QoS 1.
  void publish(std::string topic, std::string payload);
  // While it is out of reach, it still queues for the session.
  void set_reachable(bool reachable);
  void forget_session();
  // While it is stalled, the connection stands but no publication is read or answered.
  void set_stalled(bool stalled) { stalled_ = stalled; }
  // Makes it number the packets of each connection from 1, as RabbitMQ does.
  void renumber_packets() { renumbers_ = true; }
  // Breaks the connection, and comes back with the session but with these retained messages.
  void restart_with(Retained retained);

  const std::vector<Publication>& received() const { return received_; }
  std::vector<std::string> payloads_on(std::string_view topic) const;
  const Retained& retained() const { return retained_; }
  // How many messages for the client are yet to be delivered or acknowledged.
  std::size_t waiting() const { return queue_.size(); }
  const std::vector<std::string>& filters() const { return filters_; }
  const std::string& client_id() const { return session_.client_id; }
  int connections() const { return connections_; }

  // Called after the client has taken a message.
  std::function<void(const std::string& payload)> on_taken;
  // Called when the client hands a publication over, and when it hears that one is confirmed.
  std::function<void(const Publication& publication)> on_sent;
  std::function<void(const Publication& publication)> on_confirmed;
  // How to answer a publication; by default, it is confirmed. kHungUp closes the connection.
  std::function<mqtt::Delivery(const Publication& publication)> judge;

 private:
  class Client;

  struct Queued {
    std::string topic;
    std::string payload;
    std::uint16_t packet_id = 0;  // 0 at QoS 0.
    bool retained = false;
    bool duplicate = false;
  };

  struct Unconfirmed {
    std::uint64_t token = 0;
    mqtt::Delivery outcome = mqtt::Delivery::kConfirmed;
    std::size_t index = 0;  // In `received_`, if it is confirmed.
  };

  bool act_while_offline();
  void subscribe();
  std::uint16_t next_packet_id();
  void enqueue(std::string topic, std::string payload, int qos, bool retained);
  void deliver();
  bool accept(const mqtt::Outgoing& message);
  void arrive();
  void hang_up(std::uint64_t token);
  void keep(const Publication& publication);
  void confirm();
  void drop_connection();

  const Disk& disk_;
  const Duration& now_;
  std::mt19937_64& random_;
  bool reachable_ = true;
  bool stalled_ = false;
  bool renumbers_ = false;
  Duration reconnects_at_ = 0;
  bool has_session_ = false;
  std::vector<std::string> filters_;
  std::map<std::string, TopicPattern> patterns_;  // For every filter that it has seen,
  std::map<std::string, int> qos_;                // as is this.
  std::deque<Queued> queue_;
  std::size_t unacknowledged_ = 0;  // At the head of the queue.
  std::uint16_t last_packet_id_ = 0;
  std::vector<Publication> received_;
  Retained retained_;
  std::map<std::string, std::string> origins_;  // Of what the client last retained on a topic.

  mqtt::Listener* listener_ = nullptr;
  mqtt::Session session_;
  bool online_ = false;
  bool told_unreachable_ = false;
  bool must_subscribe_ = false;
  std::vector<std::string> served_;  // The filters whose retained messages this connection has had.
  // As in the real client, those that a broken connection left open are sent again one at a time.
  std::size_t singly_ = 0;
  int connections_ = 0;
  std::deque<std::pair<std::uint64_t, Publication>> on_the_wire_;
  std::deque<Unconfirmed> unconfirmed_;
};

}  // namespace weir::test
