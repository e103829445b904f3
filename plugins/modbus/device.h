// Reads one device's registers in as few requests as it allows.
//
// Neighbours share a request, up to the protocol's limit. No request covers an address that nobody
// asked for, since reading one may be refused or may clear a latch. A refused request is halved
// until the bad register stands alone, and the halves are remembered: one bad register among 100
// costs about 14 requests in the first turn, and 8 in each after it. Once no register is bad any
// more, the requests are joined again.
//
// The first silence ends a turn, so a dead device costs one time-out. Some devices ignore a bad
// request instead of refusing it. So the unanswered request goes last in the next turn, and is
// halved if it is twice ignored while others are answered. The same goes for a request to which the
// device says that it is busy, except that the turn goes on.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "modbus/answer.h"
#include "modbus/register.h"

namespace weir::shipped::modbus {

// What the devices of one source share.
struct RegisterMap {
  explicit RegisterMap(std::vector<Register> all);

  std::vector<Register> registers;
  std::vector<Range> ranges;          // Those of the registers, distinct and sorted.
  std::vector<std::size_t> range_of;  // For each register.
};

class Device {
 public:
  using Ask = std::function<Answer(const Range&)>;

  struct Turn {
    // kAnswered if the device gave any answer, even a refusal, and the link held.
    Outcome outcome = Outcome::kAnswered;
    std::string cause;
    std::string payload;  // A JSON object, with null for each register that was not read.
    std::vector<std::string> warnings;  // One for each register that has just turned bad.
  };

  // `map` must outlive the device.
  explicit Device(const RegisterMap& map);

  Turn read(const Ask& ask);

 private:
  // The ranges of the map from `first` to before `end`, which one request reads.
  struct Batch {
    std::size_t first = 0;
    std::size_t end = 0;
    int times_ignored = 0;
  };

  void join_neighbours();
  Range range_of(const Batch& batch) const;
  // Puts the halves of a batch before `place`.
  void halve(const Batch& batch, const std::deque<Batch>::iterator& place);
  void note_bad(std::size_t range, const std::string& cause, Turn& turn);
  void take_words(const Batch& batch, const Words& words, std::vector<Words>& values) const;
  void put_last(Batch batch, bool was_heard, const Answer& answer, Turn& turn);
  std::string payload_of(const std::vector<Words>& values) const;

  const RegisterMap* map_;
  std::deque<Batch> batches_;  // In the order of the next turn.
  std::vector<bool> is_bad_;   // For each range.
};

}  // namespace weir::shipped::modbus
