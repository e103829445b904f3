// Keeps all state within `limits.memory`, and makes whoever fills it the first to go without.
//
// Each key reserves what it holds and a little more, so one that has stopped growing is never
// refused. Three quarters of the limit are open to all. The last quarter is shared out by size: as
// it fills, the *allowance*, which is the most that a key may grow to, halves at even steps from
// the whole quarter down to 1 KiB. Of 32 MiB, a key of 4 MiB stops growing when about 25 are taken,
// and one of 4 KiB at about 31. So a few hoarders leave room for the many.
//
// A pipeline with a crowd of keys gets no new ones from thirteen sixteenths on, where the allowance
// is still generous, so a flood of one-off keys does not stop the devices that were there before.
//
// Every answer depends only on what is reserved, which is saved with the state.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weir::engine {

class MemoryBudget {
 public:
  // The last two can be done without, and get an eighth of the limit each.
  enum class Use : std::uint8_t {
    kState,
    kIdleKeys,  // Those of pipelines that keep no state.
    kRecent,    // What sources remember for `retained` and `dedupe`.
  };

  static constexpr std::size_t kNoBound = SIZE_MAX;

  MemoryBudget(std::uint64_t limit, std::size_t sources, std::size_t pipelines);

  void reserve(Use use, std::uint64_t bytes) {
    used_ += bytes;
    used_for_[static_cast<std::size_t>(use)] += bytes;
  }
  void release(Use use, std::uint64_t bytes) {
    used_ -= bytes;
    used_for_[static_cast<std::size_t>(use)] -= bytes;
  }

  std::uint64_t used() const { return used_; }
  bool tight() const { return used_ > open_to_all_; }

  // As it will be once `incoming` more bytes are taken.
  std::size_t allowance(std::size_t incoming = 0) const {
    return used_ + incoming <= open_to_all_ ? kNoBound : tight_allowance(used_ + incoming);
  }
  // `crowd` is what the pipeline's keys would take if none held anything.
  bool admits_key(std::size_t bytes, std::uint64_t crowd) const;
  bool has_room_for_idle_keys() const;
  // For one more entry in a table that has `held` bytes.
  bool admits_recent(std::uint64_t held) const;

 private:
  std::size_t tight_allowance(std::uint64_t used) const;
  bool has_room_to_spare(Use use) const;

  std::uint64_t limit_;
  std::uint64_t open_to_all_;
  std::uint64_t small_crowd_;
  std::uint64_t small_table_;
  std::uint64_t used_ = 0;
  std::array<std::uint64_t, 3> used_for_{};
};

}  // namespace weir::engine
