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
#include <string>

#include "delivery/publisher.h"
#include "engine/engine.h"
#include "input/intake.h"

namespace weir::service {

class ContactWatch {
 public:
  static constexpr Duration kLookEvery = kSecond;
  static constexpr Duration kTryAnotherAfter = 10 * kMinute;

  ContactWatch(const delivery::Publisher& publisher, input::Intake& intake)
      : publisher_(publisher), intake_(intake) {}

  // For the engine's thread. It takes monotonic time, and returns that of its next look.
  Time step(const engine::Engine& engine, Time now);

 private:
  // A sink has refused everything since then, with so many outputs waiting.
  struct Refusing {
    Time since = 0;
    std::uint64_t queued = 0;
  };

  bool is_out_of_order(const delivery::SinkStatus& sink, Time now);

  const delivery::Publisher& publisher_;
  input::Intake& intake_;
  Time next_look_ = kFirstTime;
  std::map<std::string, Refusing> refusing_;  // By sink.
};

}  // namespace weir::service
