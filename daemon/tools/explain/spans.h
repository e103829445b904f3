// Which parts of the journal to run again for an answer.
//
// The journal holds days of input, and most questions are about the last hours and about the moment
// at which an alarm was raised. Each part begins at a checkpoint, so it is exact without those
// before it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/segment.h"

namespace weir::explain {

struct JournalSpan {
  store::Position from = 0;  // Or that of a checkpoint.
  store::Position until = store::kNoPosition;
};

class SpanFinder {
 public:
  explicit SpanFinder(std::string state_folder);

  // Up to the end, from that time, or else over some hundred thousand of the latest inputs.
  JournalSpan latest(std::optional<Time> since) const;
  // In order and apart: spans around those of the moments that lie before `last`, and then that.
  std::vector<JournalSpan> with_moments(std::span<const Time> moments, JournalSpan last) const;

 private:
  store::Position position_at(Time wall) const;
  // The place in `starts_` of the last that is not after the position.
  std::size_t start_before(store::Position position) const;

  std::string state_folder_;
  std::vector<store::Position> starts_{0};
  store::Position newest_segment_ = 0;
};

}  // namespace weir::explain
