// Finds what one signal has not done before.
//
// It looks at the signal in several *views*: the value, the step, and over short, middling and long
// stretches the lowest, highest and mean value and the roughness. Each view learns its range, and
// is surprised by a value well outside it. Two more are surprised by a new shape of curve.
// Nothing is assumed about the distribution, and neither unit nor offset matters.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "learn/envelope.h"
#include "learn/glitches.h"
#include "learn/numbers.h"
#include "learn/rest.h"
#include "learn/shapes.h"

namespace weir::learn {

// The constants that were chosen by cross-validation, in tests/tuning. The first three are margins:
// how far outside its range a view may go, as a share of that range.
struct Tuning {
  double level = 0.06;    // For the lowest, highest and mean value of a stretch.
  double movement = 0.3;  // For the step and the roughness.
  double shape = 0.15;
  double noise = 0.3;  // The share of the usual step that does not count against a margin.
  double few = 24;     // A margin is doubled when its view has seen this many independent values.
};

class Novelty {
 public:
  static constexpr std::uint64_t kWarmUp = 100;
  static constexpr std::uint64_t kHorizon = 8192;

  explicit Novelty(const Tuning& tuning = {}) : tuning_(tuning) {}

  // From 0 to 1; nothing for the first kWarmUp readings.
  std::optional<double> score(double value) const;
  void learn(double value);
  std::uint64_t readings() const { return history_.count(); }

  static void members(auto& self, auto& archive) {
    archive(self.history_, self.origin_, self.resolution_, self.mean_, self.variance_,
            self.usual_step_, self.step_variance_, self.values_, self.steps_, self.stretches_,
            self.shapes_, self.glitches_, self.pending_, self.rest_);
  }

 private:
  static constexpr auto kSpans = std::to_array<std::size_t>({8, 32, 128});
  // How many readings make one point of a shape.
  static constexpr auto kGrains = std::to_array<std::size_t>({1, 6});
  // A stretch is looked at this often in its own length.
  static constexpr std::size_t kLooks = 8;

  // Learns each value half a stretch later, or its range would creep along with any change.
  struct View {
    Ring<double, kLooks / 2> waiting;
    Envelope envelope;

    // Returns how far `value` is outside the range, less `slack`, as a share of the range.
    double take(double value, double slack, std::uint64_t horizon);
    static void members(auto& self, auto& archive) { archive(self.waiting, self.envelope); }
  };

  struct Stretch {
    View lowest;
    View highest;
    View mean;
    View roughness;

    static void members(auto& self, auto& archive) {
      archive(self.lowest, self.highest, self.mean, self.roughness);
    }
  };

  double surprise(double value) const;
  double doubt(std::size_t span, double settling) const;
  double settling() const;
  double noise() const;
  void end_warm_up();
  void absorb(double value);
  double look_at_stretch(Stretch& stretch, std::size_t span);
  double look_at_shape(Shapes& known, std::size_t grain);

  Tuning tuning_;
  Ring<double, kSpans.back()> history_;
  double origin_ = 0;      // Shapes are measured from it, to make the most of a float's digits.
  double resolution_ = 0;  // The smallest step so far.
  double mean_ = 0;
  double variance_ = 0;
  double usual_step_ = 0;
  double step_variance_ = 0;
  Envelope values_;
  Envelope steps_;
  std::array<Stretch, kSpans.size()> stretches_;
  std::array<Shapes, kGrains.size()> shapes_;
  Glitches glitches_;
  double pending_ = 0;  // The surprise of the stretches that ended with the last reading.
  Rest rest_;
};

}  // namespace weir::learn
