// One sink for each plugin output of the plan, and one for its tables.
// The publisher's worker drives them.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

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
  mutable std::mutex mutex_;  // Held to change the list, and to read it from another thread.
  std::vector<std::unique_ptr<ThreadSink>> sinks_;
};

}  // namespace weir::delivery
