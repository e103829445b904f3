#include "learn/envelope.h"

namespace weir::learn {

void Envelope::learn(double value, std::uint64_t horizon) {
  if (room_ == 0) {
    room_ = horizon / kBlocks;
    blocks_.push({});
    whole_ = {};
    for (const Range& block : blocks_.items()) {
      whole_.include(block);
    }
  }
  --room_;
  blocks_.newest().include(value);
  whole_.include(value);
}

double Envelope::reached_twice() const {
  double first = -Range::kNowhere;
  double second = first;
  for (const Range& block : blocks_.items()) {
    second = std::max(second, std::min(first, block.high));
    first = std::max(first, block.high);
  }
  return blocks_.count() > 1 ? second : first;
}

}  // namespace weir::learn
