// Decides when the receiving thread lets messages gather. Waking for each one and acknowledging it
// in a packet of its own costs more than all the rest, so a steady stream is read in batches with
// a nap between them. Anything slower is read at once.
#pragma once

#include <cstdint>

#include "base/pace.h"
#include "base/time.h"

namespace weir::mqtt {

class Gatherer {
 public:
  static constexpr int kFullBatch = 16;
  static constexpr Duration kLongestNap = 2 * kMillisecond;

  // Of one connection. A broker sends only so many messages ahead of their acknowledgements, and
  // naps would throttle one that stops short of a full batch.
  struct Window {
    std::uint64_t batch = 0;
    int unacknowledged = 0;
    bool is_wide = false;
  };

  // Counts a message. One at QoS 0 has no window.
  void count(Window* window);
  bool is_full() const { return messages_ >= kFullBatch; }
  // Call it when nothing more waits or the batch is full. Returns how long to nap.
  Duration end_batch(Time now);
  // Whether acknowledgements should wait for the end of the next batch.
  bool is_busy() const { return busy_; }

 private:
  Pace pace_;
  bool busy_ = false;
  std::uint64_t batch_ = 1;
  int messages_ = 0;
  bool narrow_ = false;  // Some came through a window not known to be wide.
  Time began_ = 0;
  Time next_trial_ = 0;
  Duration nap_ = 0;
};

}  // namespace weir::mqtt
