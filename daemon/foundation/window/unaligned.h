// A number stored at any address, so that slices need no padding.
#pragma once

#include <bit>
#include <cstdint>

namespace weir::window {

// Packed, rather than an array of bytes, because the compiler can keep this in a register.
template <typename T>
class [[gnu::packed]] Unaligned {
 public:
  T get() const { return std::bit_cast<T>(std::uint64_t{bits_}); }
  void set(T value) { bits_ = std::bit_cast<std::uint64_t>(value); }

 private:
  std::uint64_t bits_ = 0;
};

static_assert(alignof(Unaligned<double>) == 1);

}  // namespace weir::window
