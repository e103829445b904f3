// What is on its way to one client. Any thread fills it and the server's thread empties it, so that
// nobody else ever waits for a socket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/mutex.h"
#include "control/protocol.h"

namespace weir::control {

class Reply {
 public:
  // With this much waiting, a stream loses items until it has all been taken.
  static constexpr std::size_t kStreamBuffer = std::size_t{2} << 20;

  enum class Phase : std::uint8_t { kAwaited, kStreaming, kFinished };

  // `on_news` is called when there is something to take, where before there was nothing.
  explicit Reply(std::function<void()> on_news) : on_news_(std::move(on_news)) {}

  // The answer, or the end of a stream. Whatever comes later is ignored.
  void finish(const Outcome& outcome) { answer(outcome, Phase::kFinished); }
  // An answer that items follow.
  void begin_stream(const std::string& result) { answer(result, Phase::kStreaming); }
  void offer(std::string_view json);

  // Whole lines. A count of lost items stands exactly where they are missing.
  std::string take();
  Phase phase() const;

 private:
  void answer(const Outcome& outcome, Phase next);
  void admit_loss() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::function<void()> on_news_;
  mutable Mutex mutex_;
  Phase phase_ ABSL_GUARDED_BY(mutex_) = Phase::kAwaited;
  std::string lines_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t lost_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace weir::control
