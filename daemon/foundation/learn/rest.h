// Turns surprise into a score, and makes one event give one alarm.
//
// *Surprise* is how far something lies outside what is normal, in units of what is tolerated: 0 is
// normal, and above 1 is an alarm. The score is 0 for 0, 0.9 for 1, and tends to 1.
#pragma once

#include <algorithm>
#include <cstdint>

namespace weir::learn {

class Rest {
 public:
  static constexpr std::uint64_t kReadings = 100;

  bool resting() const { return left_ > 0; }

  double score(double surprise) const {
    const double shown = std::clamp(surprise, 0.0, alarms(surprise) ? kCertain : kMuted);
    const double odds = 9 * shown * shown;
    return odds / (1 + odds);
  }

  void learn(double surprise) {
    if (alarms(surprise)) {
      left_ = kReadings;
      peak_ = surprise;
    } else if (resting()) {
      --left_;
      peak_ = std::max(peak_, surprise);
    }
  }

  static void members(auto& self, auto& archive) { archive(self.left_, self.peak_); }

 private:
  static constexpr double kCertain = 1e6;
  static constexpr double kMuted = 0.9;
  // A small alarm must not hide a far greater one.
  static constexpr double kFarGreater = 4;

  bool alarms(double surprise) const { return surprise > (resting() ? kFarGreater * peak_ : 1); }

  std::uint64_t left_ = 0;
  double peak_ = 0;  // Since the alarm.
};

}  // namespace weir::learn
