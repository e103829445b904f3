// What a plugin's input sees of the daemon. It turns the input's messages into journalled ones on
// the input's own topic, and keeps the state of its link.
//
// The input's threads may outlive the daemon's other parts, because a call that blocks cannot be
// ended. So once an inlet is shut it touches none of them. Any thread may call.
#pragma once

#include <weir/plugin.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "base/topic.h"
#include "delivery/status.h"
#include "host/rationed_log.h"
#include "input/intake.h"
#include "plugin/input.h"

namespace weir::ingress {

// The parts of the core that inlets work with. The engine's thread keeps the atomics current.
struct InletContext {
  host::Host& host;
  input::Intake& intake;
  std::atomic<std::uint64_t> largest_payload = 0;
  // A takeover would keep the inputs before this position, until this monotonic time.
  std::atomic<store::Position> safe_before = std::numeric_limits<store::Position>::max();
  std::atomic<Time> safe_until = kNever;
};

class Inlet {
 public:
  Inlet(InletContext& context, std::shared_ptr<const plugin::InputUse> use);
  Inlet(const Inlet&) = delete;
  Inlet& operator=(const Inlet&) = delete;
  ~Inlet() = default;

  const plugin::InputUse& use() const { return *use_; }

  // The input's own thread. Runs the input, again after each failure, until the inlet is shut.
  void serve();
  // It takes no message after this, and asks the input to return.
  void shut();
  // Whether `serve` has returned.
  bool has_ended() const { return has_ended_; }
  // Whether the input has said how its link is.
  bool has_reported() const;
  delivery::SinkStatus status() const;

 private:
  struct Handle {
    WeirInlet table;  // First, so that its address is this struct's.
    Inlet* inlet;
  };

  static Inlet& of(const WeirInlet* table) {
    return *reinterpret_cast<const Handle*>(table)->inlet;
  }
  WeirInlet make_table() const;

  // WeirInlet has the contracts of these.
  int submit(const WeirArrival& arrival);
  std::size_t largest_payload() const;
  void set_link(const std::optional<std::string>& problem);
  void warn(std::string_view text);
  bool wait(Duration length);
  std::uint64_t mark() const;
  bool is_safe(std::uint64_t mark) const;

  int turn_away(int outcome, std::string_view cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void say(host::RationedLog& log, host::Severity severity, std::string_view what)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::shared_ptr<const plugin::InputUse> use_;
  const std::string name_ = use_->name();
  const TopicPattern pattern_;
  const Handle handle_;
  std::atomic<bool> has_ended_ = false;

  mutable Mutex mutex_;
  std::condition_variable was_shut_;
  InletContext* context_ ABSL_GUARDED_BY(mutex_);  // Null once it is shut.
  // Apart, so that a flood of warnings cannot hide a change of the link.
  host::RationedLog link_log_ ABSL_GUARDED_BY(mutex_);
  host::RationedLog warning_log_ ABSL_GUARDED_BY(mutex_);
  delivery::SinkStatus status_ ABSL_GUARDED_BY(mutex_);
  store::Position mark_ ABSL_GUARDED_BY(mutex_) = 0;
  store::Position safe_when_shut_ ABSL_GUARDED_BY(mutex_) = 0;
  std::string topic_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::string_view> named_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::ingress
