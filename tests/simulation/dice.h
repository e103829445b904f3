// Random choices that are the same for a seed with every standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include "base/time.h"

namespace weir::test {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(random_() % bound); }
  bool one_in(std::size_t chances) { return below(chances) == 0; }
  Duration up_to(Duration most) {
    return static_cast<Duration>(random_() % static_cast<std::uint64_t>(most));
  }
  auto pick(const auto& choices) { return choices.at(below(choices.size())); }

 private:
  std::mt19937_64 random_;
};

}  // namespace weir::test
