// A `match` as an automaton with no empty moves. Counted repetitions are written out, so each
// *position* is one use of a symbol. Wherever there is a list, the preferred comes first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "plan/match.h"

namespace weir::plan {

struct Automaton {
  using Index = std::uint32_t;

  struct Position {
    Index symbol = 0;
    Duration wait = 0;        // Set for `no(symbol, wait)`.
    std::vector<Index> next;  // The states that an attempt forks into, once past this position.
  };

  // An attempt in a state waits for a record that fits one of its positions, or for the end of its
  // one position's wait, or is complete.
  struct State {
    enum class Kind : std::uint8_t { kTake, kWait, kComplete };
    Kind kind = Kind::kTake;
    std::vector<Index> positions;
    std::optional<Duration> waiting_left;  // The longest that it takes to complete with no record.
  };

  // Whether a record may have been taken as `earlier` by the time one is tested as `later`.
  bool may_precede(Index earlier, Index later) const;

  std::vector<std::string> symbols;  // In order of appearance.
  std::vector<Position> positions;
  std::vector<State> states;
  Index start = 0;  // A kTake.
};

// Unless `strict`, the first chance to complete is taken, and an attempt that may take a record
// does not also skip it.
Result<Automaton, expr::SyntaxError> build_automaton(const Match& match, bool strict);

}  // namespace weir::plan
