// Every input enters here. The intake stamps it, appends it to the journal and adds it to the
// backlog under one lock, so all three agree on the order. It never waits for the engine. Any
// thread may submit.
//
// It also notes the time in which no message could have come in, because the senders were made to
// wait, the process was frozen, or a write was slow. An UnheardInput tells the engine, which then
// does not count that time as a sensor's silence.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "host/host.h"
#include "input/backlog.h"
#include "input/input.h"
#include "input/stamp_clock.h"
#include "plan/plan.h"
#include "store/journal.h"

namespace weir::input {

// What became of an input.
struct Receipt {
  enum class Outcome : std::uint8_t {
    kJournalled,  // It survives the end of the process; with `sync: always`, a power cut.
    kInMemory,    // It will be applied, but the journal is off or failing.
    kTooLarge,    // It will be counted as `too_large`, and nothing more.
    kOverload,    // Not taken: the backlog has no room for it. Never for one with a packet id.
    kShut,        // Not taken: this node is not the active one.
  };

  Outcome outcome = Outcome::kShut;
  store::Position position = 0;  // If it was taken.
};

class Intake {
 public:
  enum class Mode : std::uint8_t {
    kOpen,
    kRelayed,  // A standby needs every input, so even delivery marks wake the engine.
    kShut,     // The journal is another node's: whatever is submitted is ignored.
  };

  Intake(host::Host& host, StampClock& clock, store::Journal& journal, Backlog& backlog)
      : host_(host), clock_(clock), journal_(journal), backlog_(backlog) {}

  // The input is stamped with the present, unless it came earlier, `at`. Such an input has been
  // held elsewhere, and is never refused for overload.
  Receipt submit(Input input, std::optional<Stamp> at = std::nullopt);
  // Whoever can make its senders wait asks this before taking a message from them.
  mqtt::Flow flow() const { return backlog_.flow(); }

  // Applies the plan's limits to what follows.
  void configure(const plan::Plan& plan);
  // Does the same, and submits a ReloadInput with the plan's tables.
  void reload(const plan::Plan& plan);
  // Submits the rows that were read with the plan.
  void submit_tables(const plan::Plan& plan);
  // Submits again whether each broker is connected, for when the inputs that said so may be lost.
  void restate_connections();
  void set_mode(Mode mode);
  // Call it when the backlog has shrunk. Senders that no longer wait may have nothing to send.
  void note_room();
  // Calls `work` while every `submit` waits, so that no message is acknowledged meanwhile.
  void while_held(const std::function<void()>& work) {
    const MutexLock lock(mutex_);
    work();
  }
  Stamp now();

  // Whether senders have had to wait within the last few seconds.
  bool is_pausing() const;
  std::uint64_t overloads() const { return overloads_; }

 private:
  void adopt_limits(const plan::Plan& plan) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // How long the senders have had to wait since the last input.
  Duration time_waited(Time now) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Receipt record_now(const Input& input, bool unacknowledged = false)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Receipt record(const Input& input, Stamp stamp, bool unacknowledged = false)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  host::Host& host_;
  StampClock& clock_;
  store::Journal& journal_;
  Backlog& backlog_;
  std::atomic<std::uint64_t> overloads_ = 0;
  std::atomic<Time> last_pause_ = kFirstTime;  // Monotonic.
  // The steady time at which the senders' wait ended, or kNever while it lasts. It changes only
  // under the lock.
  std::atomic<Time> waiting_until_ = kFirstTime;

  Mutex mutex_;  // It is held while the disk works.
  std::string body_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t payload_limit_ ABSL_GUARDED_BY(mutex_) = 0;
  bool sync_always_ ABSL_GUARDED_BY(mutex_) = false;
  Mode mode_ ABSL_GUARDED_BY(mutex_) = Mode::kOpen;
  Time waiting_since_ ABSL_GUARDED_BY(mutex_) =
      kNever;  // Steady; the last input, if senders had to wait after it.
  Duration held_by_disk_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, bool> connected_ ABSL_GUARDED_BY(mutex_);  // By broker.
};

}  // namespace weir::input
