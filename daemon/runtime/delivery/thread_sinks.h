// One sink for each plugin output of the plan, and one for its tables.
// The publisher's worker drives them.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "delivery/broker_link.h"
#include "plan/plan.h"

namespace weir::delivery {

class ThreadSink;

class ThreadSinks {
 public:
  explicit ThreadSinks(const SinkContext& context);
  ThreadSinks(const ThreadSinks&) = delete;
  ThreadSinks& operator=(const ThreadSinks&) = delete;
  ~ThreadSinks();

  void follow(const plan::Plan& plan);
  // Returns when they need their next turn.
  Time pump();
  // Gives the batches that are under way a moment to arrive.
  void close();
  bool serves(std::string_view queue) const { return find(queue) != nullptr; }

  // Any thread. Leaves out the backlogs.
  std::vector<SinkStatus> status() const;

 private:
  ThreadSink* find(std::string_view queue) const;

  SinkContext context_;
  std::vector<std::unique_ptr<ThreadSink>> sinks_;

  mutable Mutex mutex_;
  std::vector<const ThreadSink*> listed_ ABSL_GUARDED_BY(mutex_);  // The same, for `status`.
};

}  // namespace weir::delivery
