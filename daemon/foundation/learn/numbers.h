// What all the learners share. They use only + - * / and square roots, which IEEE 754 defines to
// the last bit, so every processor gives the same answers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace weir::learn {

// No input may be further from zero. Squares of sums of inputs then fit a float.
inline constexpr double kLargest = 1e18;

// Stands in for a spread of zero under a fraction bar.
inline constexpr double kTiny = 1e-30;

// The plain mean of the first `horizon` values, and an exponential one from then on.
inline void blend(double& mean, double value, std::uint64_t count, std::uint64_t horizon) {
  mean += (value - mean) / static_cast<double>(std::clamp<std::uint64_t>(count, 1, horizon));
}

// The last `Size` values.
template <typename T, std::size_t Size>
class Ring {
 public:
  void push(const T& value) { items_[place(count_++)] = value; }
  // 0 is the newest. Before the first value lie default ones.
  const T& ago(std::size_t age) const { return items_[place(count_ + Size - 1 - age)]; }
  T& newest() { return items_[place(count_ + Size - 1)]; }
  // How many were ever pushed.
  std::uint64_t count() const { return count_; }
  // In no particular order.
  const std::array<T, Size>& items() const { return items_; }

  static void members(auto& self, auto& archive) { archive(self.count_, self.items_); }

 private:
  static std::size_t place(std::uint64_t index) { return static_cast<std::size_t>(index % Size); }

  std::uint64_t count_ = 0;
  std::array<T, Size> items_{};
};

}  // namespace weir::learn
