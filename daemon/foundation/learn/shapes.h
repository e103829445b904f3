// A bounded memory of the short stretches of curve that a signal has drawn.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "learn/envelope.h"
#include "learn/numbers.h"

namespace weir::learn {

using Shape = std::array<float, 8>;

class Shapes {
 public:
  // Returns how much further `shape` is from all known ones than shapes have come lately, as a
  // share of that, which is taken to be `slack` at least. Then learns it.
  double take(const Shape& shape, double slack, std::uint64_t horizon);

  static void members(auto& self, auto& archive) {
    archive(self.recent_, self.usual_distance_, self.distances_, self.reach_, self.points_,
            self.last_match_);
  }

 private:
  static constexpr std::size_t kCapacity = 128;
  // A shape is learned this much later, or each would be explained by the one before it.
  static constexpr std::size_t kLag = 4;

  struct Match {
    std::size_t index = 0;
    double distance = 0;
  };

  Match nearest(const Shape& shape) const;
  void keep_if_new(const Shape& shape);

  Ring<Shape, kLag> recent_;
  double usual_distance_ = 0;
  Ring<double, kLag> distances_;
  Envelope reach_;
  // By coordinate and then by shape, so that the search runs on vector instructions.
  std::array<std::array<float, kCapacity>, Shape().size()> points_{};
  std::array<std::uint64_t, kCapacity> last_match_{};  // 0 for a free place.
};

}  // namespace weir::learn
