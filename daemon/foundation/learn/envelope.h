// The range that a quantity has kept to lately. It is held for each of a few blocks of values, so
// that an old extreme is forgotten altogether when its block is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "learn/numbers.h"

namespace weir::learn {

struct Range {
  static constexpr double kNowhere = 1e300;

  double low = kNowhere;
  double high = -kNowhere;

  bool empty() const { return low > high; }
  double width() const { return high - low; }
  // Negative inside the range.
  double beyond(double value) const { return std::max(value - high, low - value); }
  void include(double value) { include({value, value}); }
  void include(const Range& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }

  static void members(auto& self, auto& archive) { archive(self.low, self.high); }
};

class Envelope {
 public:
  // `horizon` is how many values it remembers, and must be the same each time.
  void learn(double value, std::uint64_t horizon);

  const Range& range() const { return whole_; }
  // The highest level that two blocks have reached, which no single event can raise. While there is
  // only one block, its highest.
  double reached_twice() const;

  static void members(auto& self, auto& archive) { archive(self.room_, self.whole_, self.blocks_); }

 private:
  static constexpr std::size_t kBlocks = 16;

  std::uint64_t room_ = 0;  // Left in the newest block.
  Range whole_;
  Ring<Range, kBlocks> blocks_;
};

}  // namespace weir::learn
