// One attempt at a pattern: how far it has come, and the values that it has noted on the way.
#pragma once

#include <cstdint>
#include <span>

#include "steps/notes.h"
#include "steps/step.h"

namespace weir::steps {

struct Attempt {
  // The wait of a `no`, during which its symbol must not occur.
  struct Wait {
    Time ends = 0;           // On the key's clock.
    Duration deaf = 0;       // How much listening time had been lost in all when it began.
    Time overtime = kNever;  // Once past `ends`: the listening time that makes up for an outage.

    bool operator==(const Wait&) const = default;
  };

  // The key's records are numbered from 1.
  struct Progress {
    plan::Automaton::Index state = 0;
    std::uint64_t first = 0;   // Its first record.
    std::uint64_t resume = 0;  // As a match, it ends the attempts begun before this record.
    Time start = 0;
    Time end = 0;  // Of its last record or wait.
    Wait wait;
  };

  explicit Attempt(const plan::PatternProgram& program) : notes(program.notes) {}

  // `stepped` is the sum of the clock's steps, which aggregates must not see.
  Extent extent(Duration stepped) const {
    return {at.start - stepped, at.end - stepped, at.end - stepped};
  }

  void save(const plan::PatternProgram& program, ByteWriter& out) const;
  // `meanings` are those of the notes as they were saved.
  void restore(const plan::PatternProgram& program, std::span<const Fingerprint> meanings,
               ByteReader& in, Arena& arena);
  void describe(const plan::PatternProgram& program, Duration stepped, JsonWriter& json,
                Context& context) const;

  Progress at;
  Notes notes;
};

}  // namespace weir::steps
