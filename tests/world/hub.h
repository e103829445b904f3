// A simulated MQTT broker for several clients, with the network between. Each connection is two
// queues of packets that take their time, and that stand still while their gateway is cut off. A
// second connection with a client id closes the first, and inherits its session.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "world/broker.h"

namespace weir::test {

// How a gateway is doing, as far as its connections can tell.
struct Uplink {
  const Disk* disk = nullptr;  // The process is dead while this is.
  bool frozen = false;
  bool busy = false;  // Its workers stand still, but its connections do not.
  bool cut = false;
  Duration input_delay = 0;  // Of the QoS 1 messages on their way to it.
  // Called for each output that the process hands to a connection.
  std::function<void()> on_output;
};

class Hub {
 public:
  Hub(const Duration& now, std::mt19937_64& random) : now_(now), random_(random) {}

  std::unique_ptr<host::Transport> connect(Uplink& uplink, mqtt::Session session,
                                           mqtt::Listener& listener);
  // Moves one packet, and returns whether any could move.
  bool act();
  // When the next one can.
  Duration next_due() const;

  // From a sensor, at QoS 1.
  void publish(const std::string& topic, const std::string& payload) { route(topic, payload, 1); }
  // While it is down, it keeps its sessions and still queues for them.
  void set_running(bool running);
  // Breaks a gateway's connections, each with a chance of one in `chances`.
  void break_connections(const Uplink& uplink, std::uint64_t chances = 1);

  // The publications that had a `weir-id`.
  const std::vector<Broker::Publication>& outputs() const { return outputs_; }

  Duration longest_delay = 20 * kMillisecond;

 private:
  class Client;
  struct Wire;

  struct Queued {
    std::string topic;
    std::string payload;
    std::uint16_t packet_id = 0;
    bool duplicate = false;
    std::optional<std::string> origin;  // Set if it comes from the retained messages.
  };

  struct Session {
    std::map<std::string, int> filters;  // With their QoS.
    std::deque<Queued> queue;
    std::size_t unacknowledged = 0;  // At the head of the queue.
    std::uint16_t last_packet_id = 0;
    Wire* wire = nullptr;
  };

  struct Packet {
    Duration arrives = 0;
    std::function<void()> effect;
  };

  struct Wire {
    Uplink* uplink = nullptr;
    Client* client = nullptr;    // Null once that end is closed.
    Session* session = nullptr;  // Null until the broker accepts it, and once it has closed it.
    std::deque<Packet> up;
    std::deque<Packet> down;
  };

  void send(std::deque<Packet>& way, std::function<void()> effect, Duration wait = 0);
  // Of the first packet of one of its two queues, or kNever if that cannot move.
  static Duration arrival(const Wire& wire, const std::deque<Packet>& way);
  void accept(Wire& wire, const std::string& client_id);
  void close(Wire& wire);
  void route(const std::string& topic, const std::string& payload, int qos);
  void retain(const Queued& message);
  void send_retained(Wire& wire, const std::string& filter);
  void deliver_queued(Session& session);

  const Duration& now_;
  std::mt19937_64& random_;
  bool running_ = true;
  std::map<std::string, Session> sessions_;
  std::map<std::string, Queued> retained_;  // By topic.
  std::list<Wire> wires_;
  std::vector<Broker::Publication> outputs_;
};

}  // namespace weir::test
