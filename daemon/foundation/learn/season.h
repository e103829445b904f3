// A forecast with level, trend and season, after Holt and Winters.
//
// The season is cut into *slots*, one a reading if they fit. Slots are counted on from the first
// reading, and slot number n has the place n modulo their number in the profile. Readings may be
// missing, uneven, or several to a slot.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"

namespace weir::learn {

class Season {
 public:
  static constexpr std::size_t kMostSlots = 336;  // A week of half hours.

  // `length` is the season's, and must be the same each time.
  // Nothing until a whole season has passed by the time `now`.
  std::optional<double> expect(Time now, Duration ahead, Duration length) const;
  void learn(double value, Time time, Duration length);
  void shift(Duration step);
  std::uint64_t readings() const { return readings_; }
  std::size_t owned_bytes() const { return profile_.size() * sizeof(Place); }

  static void members(auto& self, auto& archive) {
    archive.length(self.profile_, kMostSlots);
    archive(self.readings_, self.first_, self.lead_, self.slot_, self.sum_, self.count_,
            self.second_season_, self.level_, self.trend_, self.errors_, self.usual_error_,
            self.profile_);
  }

 private:
  struct Reading {
    Time time = 0;
    double value = 0;

    static void members(auto& self, auto& archive) { archive(self.time, self.value); }
  };

  enum Miss : std::uint8_t { kNone, kAbove, kBelow };

  struct Place {
    double value = 0;       // Less the level, as of `slot`.
    std::int64_t slot = 0;  // When it was last learned.
    double slope = 0;       // From its first visit to its second, until the trend is settled.
    std::uint8_t visits = 0;
    std::uint8_t miss = kNone;  // Whether its last visit was far off.

    static void members(auto& self, auto& archive) {
      archive(self.value, self.slot, self.slope, self.visits, self.miss);
    }
  };

  bool settled() const { return errors_ > 0; }
  double slots() const { return static_cast<double>(profile_.size()); }
  void lay_out(Duration length);
  double position(Time time, Duration length) const;
  std::size_t place_of(std::int64_t slot) const;
  double expected_in(std::int64_t slot) const;
  void collect(const Reading& reading, Duration length);
  void close_slot();
  void settle();
  void revise(Place& place, double seen, double span);
  double bounded(double error) const;
  Miss miss_of(double error) const;

  std::uint64_t readings_ = 0;
  std::array<Reading, 4> first_;  // Their spacing decides the slots.
  double lead_ = 0;        // How far the first reading is before its slot's middle, in slots.
  std::int64_t slot_ = 0;  // The one being collected.
  double sum_ = 0;
  double count_ = 0;
  std::int64_t second_season_ = 0;  // The first slot whose place had been visited before.
  double level_ = 0;
  double trend_ = 0;  // The change from one slot to the next.
  std::uint64_t errors_ = 0;
  double usual_error_ = 0;
  std::vector<Place> profile_;
};

}  // namespace weir::learn
