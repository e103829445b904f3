// The worker that empties the outbox: it keeps a sink for each broker and plugin output of the plan
// and for the history, and gives each its turns.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "delivery/broker_link.h"
#include "delivery/broker_sink.h"
#include "delivery/status.h"
#include "delivery/subscriptions.h"
#include "delivery/thread_sinks.h"
#include "plan/plan.h"

namespace weir::delivery {

class Publisher {
 public:
  // Which sinks it connects to.
  enum class Reach : std::uint8_t { kNone, kOneBroker, kAll };

  explicit Publisher(const SinkContext& context)
      : context_(context), filters_(context.folder), thread_sinks_(context) {}

  // Returns how long it may sleep.
  Duration step();
  // Disconnects from every broker and output.
  void close();

  // The rest is for any thread.
  // The next step connects, reconnects and subscribes as this plan needs.
  void configure(std::shared_ptr<const plan::Plan> plan);
  // The next step closes every sink, and opens those within reach. `broker` is for kOneBroker.
  void confine(Reach reach, std::string broker = {});
  // Whether that has been done. The engine is woken then.
  bool confined() const { return confined_; }
  // Whether a broker has confirmed its subscriptions since the start.
  bool ready() const { return ready_; }
  // Whether each broker of the last plan has answered for its subscriptions, or is down.
  bool settled() const { return settled_; }
  std::vector<SinkStatus> status() const;

 private:
  struct Slot {
    std::unique_ptr<BrokerSink> sink;
    // A broker that left the plan stays until then, to drop its filters and take its last outputs.
    Time closes_at = kNever;

    BrokerLink& link() const { return sink->link(); }
  };

  void take_orders();
  void follow(const plan::Plan& plan);
  void retire_links(const plan::Plan& plan);
  void open_link(const plan::Broker& broker, std::vector<mqtt::Subscription> subscriptions);
  template <typename Predicate>
  void close_links(const Predicate& should_close);
  void announce_readiness();
  void announce_settling();
  void warn_of_strays(const plan::Plan& plan) const;

  SinkContext context_;
  SessionFilters filters_;
  ThreadSinks thread_sinks_;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> settled_ = false;  // Changed under `mutex_`.
  std::atomic<bool> confined_ = true;  // Likewise.
  std::atomic<Reach> reach_ = Reach::kAll;
  std::string only_broker_;
  std::shared_ptr<const plan::Plan> plan_;
  std::vector<Slot> slots_;

  mutable Mutex mutex_;  // Never held while calling a transport.
  std::shared_ptr<const plan::Plan> next_plan_ ABSL_GUARDED_BY(mutex_);
  std::optional<Reach> next_reach_ ABSL_GUARDED_BY(mutex_);
  std::string next_only_broker_ ABSL_GUARDED_BY(mutex_);
  // Those of `slots_` that the plan has, for `status`.
  std::vector<const BrokerSink*> listed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::delivery
