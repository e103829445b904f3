// Finds rows in which several inputs no longer go together as they did.
//
// It measures each row's Mahalanobis distance, and that of a moving average of the rows, which
// brings out a small break that lasts. Real data is not Gaussian, so a distance is compared with
// how far earlier ones have reached.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "learn/envelope.h"
#include "learn/glitches.h"
#include "learn/moments.h"
#include "learn/rest.h"

namespace weir::learn {

class Relation {
 public:
  static constexpr std::uint64_t kWarmUp = 100;
  static constexpr std::uint64_t kHorizon = 8192;

  explicit Relation(std::size_t inputs) : moments_(inputs, kHorizon), smoothed_(inputs) {}

  // From 0 to 1; nothing for the first kWarmUp rows.
  std::optional<double> score(std::span<const double> row) const;
  void learn(std::span<const double> row);
  std::uint64_t readings() const { return readings_; }
  std::size_t owned_bytes() const {
    return moments_.owned_bytes() + (smoothed_.size() * sizeof(double));
  }

  static void members(auto& self, auto& archive) {
    archive(self.readings_, self.moments_, self.smoothed_, self.reaches_, self.waiting_,
            self.glitches_, self.rest_);
  }

 private:
  // Of the row, and of the moving average before it.
  using Distances = std::array<double, 2>;

  Distances distances(std::span<const double> row) const;
  Range normal(std::size_t which) const;
  double surprise(const Distances& distances) const;

  std::uint64_t readings_ = 0;
  Moments moments_;
  std::vector<double> smoothed_;
  std::array<Envelope, Distances().size()> reaches_;
  Ring<Distances, 32> waiting_;  // Delays learning, or the range would follow a break.
  Glitches glitches_;
  Rest rest_;
};

}  // namespace weir::learn
