// The messages that have been published and not yet answered for.
//
// An MQTT 3.1.1 broker can refuse a message only by hanging up, which says nothing about any one of
// several messages. So after a loss as many messages as were open go one at a time.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>

#include "base/mutex.h"

namespace weir::mqtt {

using Clock = std::chrono::steady_clock;

// Any thread may call it.
class SendWindow {
 public:
  struct Entry {
    std::uint64_t token = 0;
    // Since when it has been the next to be answered for. Until then, when it was sent.
    Clock::time_point waits_since;
  };

  void open(std::size_t capacity);
  // Admits no more until the next `open`.
  void shut();

  // Null if there is no room. The entry lives until `remove` or `drain`.
  Entry* admit(const Entry& entry);
  void remove(const Entry* entry, Clock::time_point now);
  bool empty() const;
  // That of the oldest entry.
  std::optional<Clock::time_point> waits_since() const;

  // Empties the window, oldest first, once its connection is gone.
  std::list<Entry> drain();

 private:
  mutable Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::size_t capacity_ ABSL_GUARDED_BY(mutex_) = 0;
  std::size_t singly_ ABSL_GUARDED_BY(mutex_) = 0;  // How many more messages go one at a time.
};

}  // namespace weir::mqtt
