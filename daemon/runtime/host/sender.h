// Calls an output on a thread of its own, because such a call may block for any length of time. It
// shares nothing with the rest of the daemon, so one that never returns can be abandoned.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plugin/output.h"

namespace weir::host {

class Sender {
 public:
  // It may block. With no messages it only opens the output, and does any periodic work.
  using Deliver = std::function<plugin::Sent(std::span<const plugin::Message>)>;
  using Open = std::function<Deliver()>;

  // It does not wait for a call that is under way.
  virtual ~Sender() = default;

  // One batch at a time; `collect` later tells how it went.
  virtual void hand_over(std::vector<plugin::Message> batch) = 0;
  virtual std::optional<plugin::Sent> collect() = 0;

  // It sends what it has been handed, closes the output, and ends.
  virtual void dismiss() = 0;
  virtual bool has_ended() const = 0;
  virtual void wait_for_end(std::chrono::steady_clock::time_point deadline) = 0;
};

// The real implementation of Host::start_sender.
std::unique_ptr<Sender> start_thread_sender(Sender::Open open, std::function<void()> notify);

}  // namespace weir::host
