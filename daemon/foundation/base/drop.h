// Why something was dropped, or kept with a flaw. Every reason is counted.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weir {

// The numbers are part of the stored format: add at the end.
enum class Drop : std::uint8_t {
  kUnreadable,
  kTooLarge,
  kTooDeep,
  kBadTime,  // Kept.
  kDuplicate,
  kLate,
  kPartlyLate,  // Kept, by some windows.
  kTooManyKeys,
  kMemory,
  kBadTopic,
  kOverload,
  kQueueFull,
  kExpired,
  kTooManyAttempts,  // Kept, but it made a pattern give up its oldest attempt.
  kGap,              // Kept, but messages before it never came.
  kHistorical,
  kTooManySensors,  // Kept, but a field of it is not announced to Home Assistant.
  kTooCostly,       // Kept, but a function reached one of its limits and gave null.
  kQuarantined,
};

inline constexpr auto kDropNames = std::to_array<std::string_view>(
    {"unreadable", "too_large", "too_deep", "bad_time", "duplicate", "late", "partly_late",
     "too_many_keys", "memory", "bad_topic", "overload", "queue_full", "expired",
     "too_many_attempts", "gap", "historical", "too_many_sensors", "too_costly", "quarantined"});

constexpr std::string_view name_of(Drop reason) {
  return kDropNames[static_cast<std::size_t>(reason)];
}

constexpr bool is_kept(Drop reason) {
  return reason == Drop::kBadTime || reason == Drop::kGap || reason == Drop::kPartlyLate ||
         reason == Drop::kTooManyAttempts || reason == Drop::kTooManySensors ||
         reason == Drop::kTooCostly;
}

struct DropCounts {
  std::array<std::uint64_t, kDropNames.size()> counts{};

  std::uint64_t& operator[](Drop reason) { return counts[static_cast<std::size_t>(reason)]; }
  std::uint64_t operator[](Drop reason) const { return counts[static_cast<std::size_t>(reason)]; }
};

}  // namespace weir
