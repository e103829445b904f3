// Everything that the runtime needs from outside, other than files. The daemon supplies real
// clocks, threads and brokers, and the simulator supplies its own. Any thread may call.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "host/sender.h"
#include "mqtt/connection.h"

namespace weir::host {

// The core's work comes in three kinds, so that a slow disk or broker never holds up the engine.
enum class Worker : std::uint8_t { kEngine, kStore, kPublisher };

// How long a worker may sleep before something due at `due`; kNever stays kNever.
constexpr Duration wait_until(Time due, Time now) {
  if (due == kNever) {
    return kNever;
  }
  return due > now ? due - now : 0;
}

enum class Severity : std::uint8_t { kInfo, kWarning, kError };

class Log {
 public:
  virtual ~Log() = default;

  virtual void log(Severity severity, std::string_view line) = 0;
};

// Behaves as mqtt::Connection does, and stops when it is destroyed.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void subscribe(std::vector<mqtt::Subscription> subscriptions) = 0;
  [[nodiscard]] virtual bool publish(const mqtt::Outgoing& message) = 0;
};

// Connects to a broker, as Host::connect does.
using Connect =
    std::function<std::unique_ptr<Transport>(const plan::Broker&, mqtt::Session, mqtt::Listener&)>;

class Host : public Log {
 public:
  // This clock never goes back, and only differences between its times have a meaning.
  virtual Time monotonic() = 0;
  virtual Time wall() = 0;
  // Changes whenever the machine starts, and so whenever unsynced writes may have been lost.
  virtual std::string boot_id() = 0;
  // A boot flag is kept in memory until the machine starts again, so it works on a failing disk.
  virtual void set_boot_flag(const std::string& name, bool value) = 0;
  virtual bool has_boot_flag(const std::string& name) = 0;
  virtual std::uint64_t random() = 0;
  // For how long the process has been frozen since the last call.
  virtual Duration take_stall() = 0;
  // Whether somebody has asked the process to end, for a start that has to wait.
  virtual bool is_asked_to_stop() { return false; }

  // Asks for that worker's step to run soon, or once more if it is running.
  virtual void wake(Worker worker) = 0;

  virtual std::unique_ptr<Transport> connect(const plan::Broker& broker, mqtt::Session session,
                                             mqtt::Listener& listener) = 0;
  // The sender calls `notify` after each batch and when it ends, for as long as it lives.
  virtual std::unique_ptr<Sender> start_sender(Sender::Open open, std::function<void()> notify) = 0;
  // As waking the engine, for a light reading (see input/backlog.h). A host may have it applied by
  // the calling thread instead, once that holds no lock.
  virtual void wake_for_reading() { wake(Worker::kEngine); }
};

}  // namespace weir::host
