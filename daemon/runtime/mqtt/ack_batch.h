// Decides when one connection's acknowledgements leave. Sending each in a packet of its own costs
// as much as receiving the message, so under a steady stream several share one. The messages
// themselves are read at once.
//
// A broker may wait for an acknowledgement before it sends more: its window can be narrower than a
// batch, and Nagle's algorithm has the same effect. That shows as a stream which pauses while
// acknowledgements are held. Each such pause stops the holding for longer, up to a minute.
#pragma once

#include "base/time.h"

namespace weir::mqtt {

class AckBatch {
 public:
  static constexpr int kFull = 8;
  // How long acknowledgements wait for the next message.
  static constexpr Duration kPatience = 4 * kMillisecond;

  // Counts an acknowledgement. Returns whether the batch is full, and must be sent.
  bool add(Time now);
  // Call it when no message waits to be read. Returns how long the batch may wait for one: 0 if it
  // must be sent now, and kNever if it is empty.
  Duration may_wait(Time now);
  // The batch has been sent, for whatever reason.
  void clear();

 private:
  static constexpr Duration kShortestRest = 4 * kPatience;

  int count_ = 0;
  bool has_waited_ = false;
  Time last_ = kFirstTime;
  int steady_run_ = 0;  // How many messages in a row have followed the last closely.
  Time rests_until_ = kFirstTime;
  Duration next_rest_ = kShortestRest;
};

}  // namespace weir::mqtt
