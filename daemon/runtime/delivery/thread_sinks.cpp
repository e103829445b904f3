#include "delivery/thread_sinks.h"

#include <algorithm>

#include "delivery/history.h"
#include "delivery/thread_sink.h"
#include "plan/destinations.h"

namespace weir::delivery {

// NOLINTNEXTLINE(modernize-pass-by-value): copied once, at the start.
ThreadSinks::ThreadSinks(const SinkContext& context) : context_(context) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lock or a thread of our own could throw.
ThreadSinks::~ThreadSinks() { close(); }

ThreadSink* ThreadSinks::find(std::string_view queue) const {
  const auto found = std::ranges::find(sinks_, queue, &ThreadSink::name);
  return found == sinks_.end() ? nullptr : found->get();
}

void ThreadSinks::follow(const plan::Plan& plan) {
  std::ranges::for_each(sinks_, &ThreadSink::retire);
  const auto serve = [&](Recipient recipient) {
    if (ThreadSink* sink = find(recipient.queue)) {
      sink->update(std::move(recipient));
    } else {
      const MutexLock lock(mutex_);
      sinks_.push_back(std::make_unique<ThreadSink>(context_, std::move(recipient)));
      listed_.push_back(sinks_.back().get());
    }
  };
  plan::for_each_destination(plan, [&](const auto& each) { serve(recipient_of(each)); });
  if (std::optional<Recipient> history = history_recipient(plan, context_.folder)) {
    serve(std::move(*history));
  }
}

Time ThreadSinks::pump() {
  Time again = kNever;
  for (const std::unique_ptr<ThreadSink>& sink : sinks_) {
    again = std::min(again, sink->pump());
  }
  const MutexLock lock(mutex_);
  std::erase_if(listed_, std::mem_fn(&ThreadSink::is_gone));
  std::erase_if(sinks_, std::mem_fn(&ThreadSink::is_gone));
  return again;
}

void ThreadSinks::close() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  std::ranges::for_each(sinks_, &ThreadSink::wind_up);
  for (const std::unique_ptr<ThreadSink>& sink : sinks_) {
    sink->close(deadline);
  }
  const MutexLock lock(mutex_);
  listed_.clear();
  sinks_.clear();
}

std::vector<SinkStatus> ThreadSinks::status() const {
  const MutexLock lock(mutex_);
  std::vector<SinkStatus> all(listed_.size());
  std::ranges::transform(listed_, all.begin(), &ThreadSink::status);
  return all;
}

}  // namespace weir::delivery
