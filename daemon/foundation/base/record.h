// What flows between steps. A record borrows everything, and lives until its input is handled.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/drop.h"  // Before kBadTime below, or GCC takes Drop::kBadTime to shadow it.
#include "base/time.h"
#include "base/value.h"

namespace weir {

// The numbers are part of the stored format.
using Flags = std::uint16_t;
inline constexpr Flags kRetained = 1;     // From a message that the broker had stored.
inline constexpr Flags kBadTime = 2;      // Its time is a guess, or all its records' times were.
inline constexpr Flags kResult = 4;       // Made by a window.
inline constexpr Flags kRevision = 8;     // Replaces an earlier result.
inline constexpr Flags kPartial = 16;     // Of a window still open.
inline constexpr Flags kAlertOnly = 32;   // Exists so that an alert can clear; never published.
inline constexpr Flags kEmpty = 64;       // A result with no record in it, or made by one leaving.
inline constexpr Flags kNotice = 128;     // Made by an alert.
inline constexpr Flags kOvertaken = 256;  // In order for its sender, but behind another's record.
inline constexpr Flags kFilteredOut = 512;  // Alert-only because a `where` has rejected it.
// Kept without a part that an expression reads, for lack of memory. It is not judged again.
inline constexpr Flags kAbridged = 1024;
inline constexpr Flags kCommand = 2048;  // Made by a switch.

// Records that move no clock, and that only alerts may remember.
inline constexpr Flags kProvisional = kRevision | kPartial | kAlertOnly | kFilteredOut;

struct RecordHeader {
  Moment moment;
  Time arrival = 0;
  std::uint64_t sequence = 0;  // Rises with each record made; breaks ties between equal moments.
  std::uint16_t input = 0;     // Which entry of the pipeline's `from` it came by.
  Flags flags = 0;

  Time time() const { return moment.time(); }
  bool has(Flags any_of) const { return (flags & any_of) != 0; }
};

struct Record {
  RecordHeader header;
  std::string_view topic;
  std::string_view source;  // The name in `from`.
  std::span<Value> slots;   // One for each field of the stream's Layout; absent if it has none.
  // The fields that need no slot: a map, the text of a JSON object that has parsed once already,
  // or null. A slot that is not absent wins over a field of its name here.
  Value rest;
};

}  // namespace weir
