// Decides from a learner's errors which readings it should learn from.
#pragma once

#include <cmath>
#include <cstdint>

#include "learn/numbers.h"

namespace weir::learn {

class Guard {
 public:
  enum class Verdict : std::uint8_t {
    kFits,
    kWild,     // Leave it out.
    kChanged,  // So many in a row were wild that the learner must be what is wrong.
  };

  // `patience` is how many wild readings in a row are left out.
  Verdict judge(double error, std::uint64_t patience) {
    const double size = std::abs(error);
    if (count_ < kLeastErrors || size <= kWild * usual_) {
      blend(usual_, size, ++count_, kUsualOver);
      run_ = 0;
      return Verdict::kFits;
    }
    if (++run_ > patience) {
      *this = {};
      return Verdict::kChanged;
    }
    return Verdict::kWild;
  }

  static void members(auto& self, auto& archive) { archive(self.count_, self.run_, self.usual_); }

 private:
  static constexpr std::uint64_t kLeastErrors = 8;
  static constexpr std::uint64_t kUsualOver = 32;
  static constexpr double kWild = 8;  // Times the usual error.

  std::uint64_t count_ = 0;
  std::uint64_t run_ = 0;
  double usual_ = 0;
};

}  // namespace weir::learn
