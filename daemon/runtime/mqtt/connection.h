// One persistent session with one broker. It connects in the background, and for as long as it
// lives it reconnects with back-off and makes the session hold the wanted subscriptions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "mqtt/filters.h"
#include "mqtt/flow.h"
#include "mqtt/grant.h"
#include "plan/settings.h"

namespace weir::mqtt {

// Borrows its text for the length of the callback.
struct Incoming {
  std::string_view topic;
  std::string_view payload;
  int qos = 0;
  bool retained = false;
  bool duplicate = false;       // The DUP flag, which alone does not prove a repeat.
  std::uint16_t packet_id = 0;  // 0 at QoS 0.
  // For a retained message: its Outgoing::origin, or empty if no Weir sent it. Nothing where that
  // cannot be told, as under MQTT 3.1.1.
  std::optional<std::string_view> origin;
};

// `publish` copies the text. MQTT 3.1.1 has no room for `id`, `expires_in` and `origin`.
struct Outgoing {
  std::string_view topic;
  std::string_view payload;
  int qos = 1;
  bool retain = false;
  std::string_view id;                 // The user property `weir-id`, unless empty.
  std::optional<Duration> expires_in;  // Rounded up to seconds.
  std::uint64_t token = 0;             // The caller's own; comes back in `on_delivery`.
  std::string_view origin;             // The user property `weir-origin`, unless empty.
};

enum class Delivery : std::uint8_t {
  kConfirmed,  // Acknowledged or, at QoS 0, written to the socket.
  kRetry,      // May or may not have arrived: the connection broke, which says nothing about it.
  kRefused,    // It breaks a limit that the broker has stated, or one of MQTT's own.
  kBusy,       // Refused for a reason that passes, such as a quota, or left without an answer.
  kDeclined,   // Refused for its topic, size or content. A mended setting may let it pass.
  kHungUp,     // The broker hung up soon after it, and no other message was unanswered.
  kForbidden,  // The broker's access rules bar its topic. The connection stands.
};

// Called on Paho's threads or the connection's own, and `on_delivery` also from within `publish`.
// Paho holds a process-wide lock meanwhile, so a callback must be brief, must not call any
// Connection, and must not wait for a thread that does. No cause holds a secret.
class Listener {
 public:
  virtual ~Listener() = default;

  // Comes before any message of this connection. Without `session_present` the broker has
  // forgotten the client, and packet ids start afresh.
  virtual void on_connected(bool session_present) = 0;
  // The broker has answered for every wanted filter, and the session holds no other. Comes after
  // each `on_connected` and each `subscribe`, also when nothing is wanted.
  virtual void on_subscribed() = 0;
  // Comes just before each `on_subscribed`.
  virtual void on_granted(const Grant& /*grant*/) {}
  // The filter is asked for again on the next connection or `subscribe`.
  virtual void on_refused(std::string_view filter, std::string_view cause) = 0;
  // The connection broke, or an attempt to make one failed. Every open token has been answered.
  virtual void on_lost(std::string_view cause) = 0;
  // Asked before each packet is read, so it must be quick.
  virtual Flow flow() const { return Flow::kOpen; }
  // The message is acknowledged when this returns. An exception is swallowed.
  virtual void on_message(const Incoming& message) = 0;
  // Exactly once for each message that `publish` took. `cause` is empty for kConfirmed.
  virtual void on_delivery(std::uint64_t token, Delivery outcome, std::string_view cause) = 0;
};

struct Session {
  std::string client_id;                    // Used in place of the broker's `client_id`.
  std::vector<Subscription> subscriptions;  // May overlap.
  // Filters that an earlier run may have left in the session, as `without_overlap` gave them. MQTT
  // cannot list a session's filters, so the caller stores these until `on_subscribed`.
  std::vector<std::string> leftovers;
  // False ends the connection at its first `on_lost`. A second client with the same id then keeps
  // the session, where the two would otherwise take it from each other for ever.
  bool reconnects = true;
  bool lasts = true;  // Else the broker forgets it when the connection ends.
  // Whether an earlier connection left subscriptions in it, so that the broker should know it.
  bool has_subscribed = false;
  // The connection is given up if the broker leaves a message unanswered for this long.
  Duration longest_silence = kMinute;
};

// Any thread may call it, but not while holding a lock that the listener takes.
class Connection {
 public:
  // Returns at once, and never fails: whatever is wrong, an unreadable `password_file` included,
  // goes to `on_lost` and is tried again. Callbacks may begin before it returns.
  Connection(plan::Broker broker, Session session, Listener& listener);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Replaces the wanted subscriptions, which may overlap. Unchanged ones are not disturbed.
  void subscribe(std::vector<Subscription> subscriptions);

  // Never waits for the network. False means not taken, because there is no connection or the
  // window is full: try again after the next `on_connected` or `on_delivery`. Messages of one QoS
  // leave in the order taken, and none is ever sent again unless the caller publishes it again.
  [[nodiscard]] bool publish(const Outgoing& message);

  // Waits briefly for open tokens, publishes `offline` to any `status_topic`, and disconnects,
  // leaving the session with the broker. No callback follows its return, and it causes no
  // `on_lost`. The destructor calls it.
  void stop();

 private:
  class Supervisor;
  std::unique_ptr<Supervisor> supervisor_;
};

}  // namespace weir::mqtt
