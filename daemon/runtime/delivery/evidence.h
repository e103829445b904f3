// When a refusal is the message's own fault, so that it is dropped.
//
// A refusal seldom says. A server answers 400 to a malformed body, but also to everything while a
// key is wrong, and a broker hangs up on a packet that is too large, but also on everything while
// it is over its quota. So a message is blamed only when the far side tells it from others: it
// refuses the message, takes another, and refuses the first again.
//
// A hang-up is weaker evidence, since a rate limit or a poor network gives the same pattern now
// and then. It must repeat three times, and ends with two hang-ups in a row, the second being the
// first message of a new connection. A hang-up on another message, no larger than some that the
// far side has taken, shows that it hangs up on anything, and the count starts again. A message
// that is over twice the size of all that were taken needs the pattern only once, followed by
// five hang-ups, so that it does not go on breaking a connection that has little else to carry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "delivery/sink.h"

namespace weir::delivery {

struct MessageSize {
  std::size_t topic = 0;
  std::size_t total = 0;
};

// What one far side has done with all messages.
struct TrackRecord {
  std::uint64_t taken = 0;
  MessageSize largest_taken;
  std::uint64_t ordinary_hang_ups = 0;

  void note(Verdict verdict, MessageSize size);
  // Whether the topic or the whole is more than `factor` times the largest taken.
  bool stands_out(MessageSize size, std::size_t factor) const;
};

// What it has done with one.
class Evidence {
 public:
  // Takes a refusal that `record` has noted, and returns whether the message is to blame.
  // `taken_before` is `record.taken` as it was when the message was sent.
  bool add(Verdict verdict, MessageSize size, std::uint64_t taken_before,
           const TrackRecord& record);

  int refusals() const { return refusals_; }
  // How often it was refused again after another message had been taken.
  int strikes() const { return strikes_; }
  // The refusals since another message was last taken.
  int in_a_row() const { return in_a_row_; }
  // Whether more of the same answer could ever blame it.
  bool points_at_message() const {
    return verdict_ == Verdict::kDeclined || verdict_ == Verdict::kHungUp;
  }
  Verdict verdict() const { return verdict_; }

 private:
  Verdict verdict_ = Verdict::kUntried;
  int refusals_ = 0;
  int strikes_ = 0;
  int in_a_row_ = 0;
  std::uint64_t taken_ = 0;  // These two are the record's at the last refusal.
  std::uint64_t ordinary_hang_ups_ = 0;
};

}  // namespace weir::delivery
