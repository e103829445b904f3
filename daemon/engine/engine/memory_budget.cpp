#include "engine/memory_budget.h"

#include <algorithm>
#include <bit>

namespace weir::engine {

// All small crowds together take a sixteenth of the limit. A source has two tables, and all small
// ones together take a thirty-second.
MemoryBudget::MemoryBudget(std::uint64_t limit, std::size_t sources, std::size_t pipelines)
    : limit_(limit),
      open_to_all_(limit - (limit / 4)),
      small_crowd_(limit / 16 / std::max<std::size_t>(pipelines, 1)),
      small_table_(limit / 64 / std::max<std::size_t>(sources, 1)) {}

std::size_t MemoryBudget::tight_allowance(std::uint64_t used) const {
  constexpr std::uint64_t kLeast = 1024;
  if (used >= limit_) {
    return 0;
  }
  const std::uint64_t quarter = limit_ - open_to_all_;
  const std::uint64_t sizes = std::bit_width((quarter / kLeast) | 1U);
  const std::uint64_t doublings = (limit_ - used) / ((quarter / sizes) + 1);
  return static_cast<std::size_t>(std::min<std::uint64_t>(kLeast << doublings, kNoBound - 1));
}

bool MemoryBudget::admits_key(std::size_t bytes, std::uint64_t crowd) const {
  const std::uint64_t kept_free = crowd <= small_crowd_ ? limit_ / 32 : limit_ / 16 * 3;
  return used_ + bytes <= limit_ - kept_free && bytes <= allowance(bytes);
}

bool MemoryBudget::has_room_for_idle_keys() const { return has_room_to_spare(Use::kIdleKeys); }

bool MemoryBudget::admits_recent(std::uint64_t held) const {
  return held <= small_table_ || has_room_to_spare(Use::kRecent);
}

bool MemoryBudget::has_room_to_spare(Use use) const {
  return !tight() && used_for_[static_cast<std::size_t>(use)] <= limit_ / 8;
}

}  // namespace weir::engine
