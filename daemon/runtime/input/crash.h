// A crash of an earlier run, and the input that it happened in. `durability/crash_note.h` stores
// it.
#pragma once

#include <cstdint>
#include <string>

#include "input/input.h"
#include "plugin/guard.h"
#include "store/segment.h"

namespace weir::input {

// Where a thread's machine is. The stamp and the size tell an input from any other that has had its
// position, and from itself once a fault has been put into it.
struct Whereabouts {
  // The numbers are part of the stored format.
  enum class Phase : std::uint8_t { kElsewhere, kRestoring, kApplying };

  static Whereabouts of(const store::JournalRecord& record) {
    return {record.position, record.stamp.steady, static_cast<std::uint32_t>(record.body.size()),
            Phase::kApplying};
  }
  bool operator==(const Whereabouts&) const = default;

  store::Position position = 0;
  Time steady = 0;
  std::uint32_t size = 0;
  Phase phase = Phase::kElsewhere;
};

inline constinit thread_local Whereabouts whereabouts;

class WhereaboutsScope {
 public:
  explicit WhereaboutsScope(const Whereabouts& where) { whereabouts = where; }
  WhereaboutsScope(const WhereaboutsScope&) = delete;
  WhereaboutsScope& operator=(const WhereaboutsScope&) = delete;
  ~WhereaboutsScope() { whereabouts.phase = Whereabouts::Phase::kElsewhere; }
};

struct Crash {
  // One crash in Weir's own code may be chance.
  bool is_conclusive() const { return !culprit.empty() || count >= 2; }
  FaultInput fault() const { return {culprit, title, work, cause}; }

  Whereabouts where;
  std::uint8_t count = 0;
  plugin::Work work = plugin::Work::kCompute;
  std::string culprit;
  std::string title;
  std::string cause;
};

}  // namespace weir::input
