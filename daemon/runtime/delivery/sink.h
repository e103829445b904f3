// Where outputs go: a broker, a plugin's output or the history. A sink only sends, and says what
// the far side answered. What to send next, and what to make of an answer, is DeliveryLoop's job.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "store/output.h"

namespace weir::delivery {

enum class Verdict : std::uint8_t {
  kTaken,       // The far side has confirmed it.
  kWritten,     // It has left, and no confirmation was asked for. That proves nothing.
  kUntried,     // One before it has failed, or the sink has closed.
  kFailed,      // The far side is out of reach, whatever is sent. It may or may not have arrived.
  kBusy,        // Refused for a reason that passes, such as a quota. It is never blamed for that.
  kDeclined,    // Refused for a fault that is either the message's or that of a setting.
  kHungUp,      // The far side ended the connection with only this one under way.
  kImpossible,  // It breaks a limit that the far side has stated.
};

struct Answer {
  Verdict verdict = Verdict::kTaken;
  std::string_view cause;    // Fit for the log. Empty if the sink reports the trouble itself.
  Duration retry_after = 0;  // The far side wants nothing at all for this long.
};

// All calls come from the thread that pumps the loop.
class Sink {
 public:
  virtual ~Sink() = default;

  // Begins a turn. A sink that has no thread of its own to answer on does so here.
  virtual void poll(Time /*now*/) {}
  // When it will next accept an offer. After kNever it has the loop pumped when that changes.
  virtual Time room_at(Time now) const = 0;
  // If it returns true, DeliveryLoop::answer is called once with the token, perhaps at once.
  // False means the same as kNever from `room_at`.
  virtual bool offer(const store::Output& output, std::uint64_t token, Time now) = 0;
  // Ends a turn. Returns when it wants the next, even if there is nothing to offer.
  virtual Time flush(Time /*now*/) { return kNever; }
};

}  // namespace weir::delivery
