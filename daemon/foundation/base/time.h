// Time is always an argument, in 64-bit microseconds on every platform.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace weir {

using Duration = std::int64_t;
using Time = std::int64_t;  // Since the Unix epoch, unless named `steady` or `listening`.

inline constexpr Duration kMillisecond = 1000;
inline constexpr Duration kSecond = 1000 * kMillisecond;
inline constexpr Duration kMinute = 60 * kSecond;
inline constexpr Duration kHour = 60 * kMinute;
inline constexpr Duration kDay = 24 * kHour;

// Parsers accept nothing outside these bounds, so a time plus a few durations cannot overflow.
inline constexpr Time kFirstTime = -62'135'596'800 * kSecond;     // 0001-01-01
inline constexpr Time kLastTime = 253'402'300'800 * kSecond - 1;  // The end of 9999
inline constexpr Duration kLongestDuration = 36'525 * kDay;

// A deadline that never comes. Compare with it; never add to it.
inline constexpr Time kNever = std::numeric_limits<Time>::max();

constexpr Time shifted(Time time, Duration step) { return time == kNever ? time : time + step; }

constexpr std::int64_t floor_div(std::int64_t value, std::int64_t positive_divisor) {
  return (value / positive_divisor) - (value % positive_divisor < 0 ? 1 : 0);
}

constexpr double to_seconds(Duration duration) { return static_cast<double>(duration) / kSecond; }

// When an input happened on the gateway. `steady` never falls, also across restarts, and
// `wall - steady` changes only when the wall clock is stepped.
struct Stamp {
  Time steady = 0;
  Time wall = 0;
};

// Orders things of one time: window results, then timers and records, then what waits for those.
enum class Rank : std::uint8_t { kBefore, kAt, kAfter };

// A time and a rank, packed so that comparing two is one instruction.
class Moment {
 public:
  constexpr Moment() = default;
  constexpr Moment(Time time, Rank rank) : bits_((time * 4) + static_cast<int>(rank)) {}

  static constexpr Moment before(Time time) { return {time, Rank::kBefore}; }
  static constexpr Moment at(Time time) { return {time, Rank::kAt}; }
  static constexpr Moment after(Time time) { return {time, Rank::kAfter}; }

  // The two ends of the order. Compare with them; never add to them.
  static constexpr Moment dawn() { return from_bits(std::numeric_limits<std::int64_t>::min()); }
  static constexpr Moment never() { return from_bits(kNever); }

  static constexpr Moment from_bits(std::int64_t bits) {
    Moment moment;
    moment.bits_ = bits;
    return moment;
  }

  constexpr std::int64_t bits() const { return bits_; }
  constexpr Time time() const { return bits_ >> 2; }
  constexpr Rank rank() const { return static_cast<Rank>(bits_ & 3); }
  constexpr bool finite() const { return *this != dawn() && *this != never(); }

  constexpr Moment operator+(Duration duration) const { return from_bits(bits_ + (duration * 4)); }
  constexpr Moment operator-(Duration duration) const { return *this + -duration; }

  // Like `+`, but leaves the two ends where they are.
  constexpr Moment shifted(Duration duration) const { return finite() ? *this + duration : *this; }

  constexpr auto operator<=>(const Moment&) const = default;

 private:
  std::int64_t bits_ = 0;
};

}  // namespace weir
