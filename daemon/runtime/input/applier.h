// Gives the backlog to the machine, a slice at a time, so that the engine's thread gets back to the
// watchdog, the control socket and a stop however much input waits. For the engine's thread.
#pragma once

#include <cstdint>

#include "host/host.h"
#include "input/backlog.h"
#include "input/machine.h"

namespace weir::input {

class Applier {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;

    // Each input, before the next.
    virtual void on_applied(const store::JournalRecord& record) = 0;
    virtual void on_slice(std::uint64_t inputs, Duration took) = 0;
    // The journal no longer gives back this many inputs, which the machine has gone on without.
    virtual void on_inputs_lost(std::uint64_t inputs) = 0;
  };

  Applier(host::Host& host, Backlog& backlog, Machine& machine, Listener& listener)
      : host_(host), backlog_(backlog), machine_(machine), listener_(listener) {}

  // Applies one slice of the inputs before `end`. Returns how long until it can do more: 0 if
  // input waits, and kNever if none does.
  Duration step(store::Position end = store::kNoPosition);
  // Applies light inputs (see Backlog::Entry) for about a millisecond at most. Returns whether no
  // input is left.
  bool step_lightly();
  // Applies slices for up to `timeout`. Returns whether the machine has reached `end`.
  bool catch_up(store::Position end, Duration timeout);

 private:
  // Returns whether it ended before the backlog had no more to give.
  bool apply_slice(store::Position end, bool only_light);
  Duration wait_for_journal();

  host::Host& host_;
  Backlog& backlog_;
  Machine& machine_;
  Listener& listener_;
  int failed_reads_ = 0;
  Time next_read_ = kFirstTime;  // Monotonic.
};

}  // namespace weir::input
