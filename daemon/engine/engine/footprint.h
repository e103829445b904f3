// What a step keeps of the records that it takes, as far as its plan tells. From this the engine
// knows, before a step runs, whether a record could make a key outgrow its memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/record.h"
#include "plan/plan.h"

namespace weir::engine {

struct Footprint {
  // An alert keeps no more of a record than it is allowed, so its record is not meant here.
  enum class Keeps : std::uint8_t { kNumbers, kValues, kRecords };

  Keeps keeps = Keeps::kNumbers;
  bool grows = false;           // Each further record may add to what it holds.
  std::size_t first_bytes = 0;  // What a key's first small records are likely to add.
  bool expires =
      false;  // By `held_until` all that it holds is spent, and the next record frees it.
  bool can_abstain = false;  // It can take a record without growing much; see `Context::abstain`.
  // All that it reads, if it hands on nothing else of a record.
  std::optional<plan::FieldPaths> needed;
};

Footprint footprint_of(const plan::Step& step);

// About what it takes to keep the record, or at most any of the values in its slots.
std::size_t bytes_to_keep(const Record& record, Footprint::Keeps what);

}  // namespace weir::engine
