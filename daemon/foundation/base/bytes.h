// The byte format of everything stored: little-endian and fixed-width on every platform.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/time.h"
#include "base/value.h"

namespace weir {

static_assert(std::endian::native == std::endian::little);

// Appends to a string.
class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_(out) {}

  void flag(bool value) { u8(value ? 1 : 0); }
  void u8(std::uint8_t value) { fixed(value); }
  void u16(std::uint16_t value) { fixed(value); }
  void u32(std::uint32_t value) { fixed(value); }
  void u64(std::uint64_t value) { fixed(value); }
  void i64(std::int64_t value) { fixed(value); }
  void f64(double value) { fixed(value); }
  void moment(Moment value) { i64(value.bits()); }
  void count(std::size_t value) { u32(static_cast<std::uint32_t>(value)); }
  template <typename Enum>
  void choice(Enum value) {
    u8(static_cast<std::uint8_t>(value));
  }
  void text(std::string_view bytes);
  void value(Value value);

 private:
  template <typename T>
  void fixed(T value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  std::string& out_;
};

// Reads bytes that may be damaged. After the first failure every read gives zero, so a caller
// reads on and asks `ok` once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool flag() { return u8() != 0; }
  std::uint8_t u8() { return fixed<std::uint8_t>(); }
  std::uint16_t u16() { return fixed<std::uint16_t>(); }
  std::uint32_t u32() { return fixed<std::uint32_t>(); }
  std::uint64_t u64() { return fixed<std::uint64_t>(); }
  std::int64_t i64() { return fixed<std::int64_t>(); }
  double f64() { return fixed<double>(); }
  // These two take what `i64` and `moment` wrote, and fail on what arithmetic could overflow on.
  // The ends (kNever, dawn, never) pass.
  Time time();
  Moment moment();
  // Fails if the rest cannot hold that many items, so the count is safe to allocate for.
  std::size_t count(std::size_t least_bytes_each = 1);
  // Fails on a number beyond that of `last`.
  template <typename Enum>
  Enum choice(Enum last) {
    const std::uint8_t number = u8();
    if (number > static_cast<std::uint8_t>(last)) {
      fail();
      return Enum{};
    }
    return static_cast<Enum>(number);
  }
  // Borrows from the bytes being read.
  std::string_view text();
  // Borrows from the bytes being read and from `arena`.
  Value value(Arena& arena) { return nested_value(arena, 0); }

  void fail() {
    ok_ = false;
    rest_ = {};
  }
  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }

 private:
  template <typename T>
  T fixed() {
    T value{};
    if (rest_.size() < sizeof value) {
      fail();
      return value;
    }
    rest_.copy(reinterpret_cast<char*>(&value), sizeof value);
    rest_.remove_prefix(sizeof value);
    return value;
  }

  Value nested_value(Arena& arena, int depth);

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace weir
