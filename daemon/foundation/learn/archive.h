// Saving and restoring from one list of members. A class names them, in their stored order, in
//
//   static void members(auto& self, auto& archive) { archive(self.count_, self.mean_); }
//
// A list keeps the length that its owner gave it, unless `length` comes first, and places in rings
// follow from counters. So damaged bytes can spoil an answer, but not reach out of bounds.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <ranges>

#include "base/bytes.h"

namespace weir::learn {

class ArchiveWriter {
 public:
  explicit ArchiveWriter(ByteWriter& out) : out_(out) {}

  void operator()(const auto&... members) { (put(members), ...); }
  void length(const auto& list, std::size_t /*most*/) { out_.count(list.size()); }

 private:
  void put(double number) { out_.f64(number); }
  void put(float number) { out_.u32(std::bit_cast<std::uint32_t>(number)); }
  void put(std::int64_t number) { out_.i64(number); }
  void put(std::uint64_t number) { out_.u64(number); }
  void put(std::uint8_t number) { out_.u8(number); }

  template <typename T>
  void put(const T& whole) {
    if constexpr (std::ranges::range<T>) {
      for (const auto& item : whole) {
        put(item);
      }
    } else {
      T::members(whole, *this);
    }
  }

  ByteWriter& out_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(ByteReader& in) : in_(in) {}

  void operator()(auto&... members) { (get(members), ...); }
  void length(auto& list, std::size_t most) { list.resize(std::min(in_.count(), most)); }

 private:
  void get(double& number) { number = finite(in_.f64()); }
  void get(float& number) { number = finite(std::bit_cast<float>(in_.u32())); }
  void get(std::uint64_t& number) { number = in_.u64(); }
  void get(std::uint8_t& number) { number = in_.u8(); }

  // Signed numbers are times, or counts of spans of time.
  void get(std::int64_t& number) { number = std::clamp(in_.i64(), -kWidest, kWidest); }

  template <typename T>
  void get(T& whole) {
    if constexpr (std::ranges::range<T>) {
      for (auto& item : whole) {
        get(item);
      }
    } else {
      T::members(whole, *this);
    }
  }

  template <std::floating_point T>
  T finite(T number) {
    if (std::isfinite(number)) {
      return number;
    }
    in_.fail();
    return 0;
  }

  static constexpr std::int64_t kWidest = std::int64_t{1} << 60;

  ByteReader& in_;
};

}  // namespace weir::learn
