// Finds, from the inputs alone, the stretches in which Weir could not have raised an alarm, and
// logs them: `down` when it runs again, and `deaf` and `listening` around a stretch in which a
// broker could not be heard. It is state, so a stretch that spans a restart is logged once.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "engine/sink.h"
#include "plan/plan.h"

namespace weir::input {

class Downtime {
 public:
  // A stop and a start each leave a broker unheard for a moment, which is part of being down. So
  // `deaf` waits this long, unless the connection comes back sooner.
  static constexpr Duration kDeafAfter = 10 * kSecond;
  // The least time for which the process must have been frozen or full to count as deaf.
  static constexpr Duration kLeastStall = 2 * kSecond;

  // A start bears the stamp of the last run's last input.
  void start(Stamp now, bool is_first, const plan::Plan& plan, engine::Sink& sink);
  void follow(Stamp now, const plan::Plan& plan, engine::Sink& sink);
  void set_connected(Stamp now, std::string_view broker, bool connected, engine::Sink& sink);
  // Logs again each `deaf` stretch that goes on, to tell it from those that lost state forgot.
  void restate(Stamp now, engine::Sink& sink) const;
  static void pass_unheard(Time since, Stamp now, engine::Sink& sink);

  // The steady time from which `advance` must precede each input, or kNever.
  Time next_due() const { return due_; }
  void advance(Stamp now, bool is_tick, engine::Sink& sink);

  std::string save() const;
  bool restore(std::string_view bytes);

 private:
  struct Link {
    bool is_read = false;  // Some source subscribes to the broker.
    bool was_connected = false;
    bool is_logged = false;
    Time lost_at = kNever;  // Steady; kNever while it is connected.

    bool awaits_logging() const { return is_read && lost_at != kNever && !is_logged; }
  };

  static void end_stretch(Stamp now, std::string_view broker, Link& link, engine::Sink& sink);
  void update_due();

  std::optional<Stamp> down_since_;
  std::map<std::string, Link, std::less<>> links_;
  Time due_ = kNever;
};

}  // namespace weir::input
