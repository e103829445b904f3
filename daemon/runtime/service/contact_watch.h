// Tells the engine, by a journalled input, when all of a contact's outputs begin or cease to fail.
// It compares the sinks with what the engine believes, so it is right after a restart, a reload or
// a takeover.
//
// A failing contact is given nothing new. But a server that answers with a refusal may object to
// that one message, and only another can show it (see delivery/evidence.h). So after a while such
// a contact counts as working again, until one more message has joined its queue.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "delivery/publisher.h"
#include "engine/engine.h"
#include "input/intake.h"

namespace weir::service {

// Which sinks count as failing for a contact.
class FailingSinks {
 public:
  static constexpr Duration kTryAnotherAfter = 10 * kMinute;

  // Takes how all sinks stand at this monotonic time, and gives the names of those that fail.
  std::set<std::string> look(std::span<const delivery::SinkStatus> sinks, Time now);

 private:
  // A sink has refused everything since then, with so many outputs waiting.
  struct Refusing {
    Time since = 0;
    std::uint64_t queued = 0;
  };

  std::map<std::string, Refusing> refusing_;
};

class ContactWatch {
 public:
  static constexpr Duration kLookEvery = kSecond;

  ContactWatch(const delivery::Publisher& publisher, input::Intake& intake)
      : publisher_(publisher), intake_(intake) {}

  // For the engine's thread. It takes monotonic time, and returns that of its next look.
  Time step(const engine::Engine& engine, Time now);

 private:
  const delivery::Publisher& publisher_;
  input::Intake& intake_;
  FailingSinks failing_sinks_;
  Time next_look_ = kFirstTime;
};

}  // namespace weir::service
