// One key's attempts at a pattern, in order of preference: the earliest begun first, and the forks
// of one start as the pattern ranks them. A complete attempt stays in the list for as long as one
// that is preferred to it may yet complete.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <span>

#include "steps/attempt.h"

namespace weir::steps {

// What the keys of one step share.
struct Matcher {
  explicit Matcher(const plan::PatternProgram& compiled);

  const plan::PatternProgram& program;
  std::vector<std::uint64_t> awaited;  // For each state: a `bit_of` each symbol that concerns it.
  // The one state that every start moves into, if any earlier attempt there makes it redundant.
  std::optional<plan::Automaton::Index> second_state;
  std::list<Attempt> spare;  // Ended attempts, whose storage new ones reuse.
  Notes trial;
};

constexpr std::uint64_t bit_of(std::size_t symbol) { return std::uint64_t{1} << (symbol % 64); }

// A record, with all computed that does not depend on the attempt.
struct Candidate {
  const Record& record;
  Record view;
  std::span<const bool> may_fit;  // For each symbol; for one that reads no notes, it does fit.
  std::uint64_t symbols = 0;      // The same, as bits.
};

class Attempts {
 public:
  explicit Attempts(Matcher& matcher) : matcher_(matcher), program_(matcher.program) {}

  void take(const Candidate& record, Context& context);
  Due due() const;
  void advance(Context& context);
  void shift(Duration step);
  Moment finish();
  // Whether a timer will yet end or complete one.
  bool is_timed() const { return waiting_ || (program_.rules.within && !list_.empty()); }

  void save(ByteWriter& out) const;
  void restore(ByteReader& in, Arena& arena);
  std::size_t bytes() const;
  void describe(JsonWriter& json, Context& context) const;

 private:
  using Index = plan::Automaton::Index;
  using Kind = plan::Automaton::State::Kind;
  using Place = std::list<Attempt>::iterator;

  const plan::Automaton::State& state_of(const Attempt& attempt) const {
    return program_.automaton.states[attempt.at.state];
  }
  const plan::Automaton::Position& wait_of(const Attempt& attempt) const {
    return program_.automaton.positions[state_of(attempt).positions.front()];
  }
  bool is(Kind kind, const Attempt& attempt) const { return state_of(attempt).kind == kind; }

  Place add(Place before);
  Place fork(Place original);
  Place remove(Place attempt);
  template <typename Visit>
  void revise(const Visit& visit);
  bool is_needless_start() const;
  bool offer(Place attempt, const Candidate& record, Context& context);
  bool fits(const Attempt& attempt, Index symbol, const Candidate& record, Context& context);
  void go_past(Place attempt, Index position, Time time, const Context& context);
  bool is_redundant(Place attempt) const;
  void keep(const Attempt& attempt);
  void give_up_first();
  void recount();
  void report(Context& context);
  void emit(const Attempt& match, Context& context) const;

  Due due_of(const Attempt::Wait& wait) const;
  Time expiry() const;
  Time wait_end(Attempt& attempt, const Context& context) const;

  Matcher& matcher_;
  const plan::PatternProgram& program_;
  std::list<Attempt> list_;
  std::uint64_t records_ = 0;
  Moment now_ = Moment::dawn();  // Of the latest record or timer; a match leaves with this time.
  Duration stepped_ = 0;         // The sum of the clock's steps, which aggregates must not see.
  bool guessed_ = false;         // The latest record's time was not believed.
  bool finished_ = false;        // The input has ended,
  bool unreported_ = false;      // and that may have decided some matches.

  // A summary of the list, which `revise` resets and `keep` adds to.
  std::uint64_t awaited_ = 0;
  std::uint64_t beaten_below_ = 0;  // Later attempts that began before this record cannot match.
  Due waits_;
  bool waiting_ = false;
  bool has_complete_ = false;
};

// Calls `visit` for each attempt that can still match. It must `keep`, move or remove it.
template <typename Visit>
void Attempts::revise(const Visit& visit) {
  awaited_ = beaten_below_ = 0;
  waits_ = {};
  waiting_ = has_complete_ = false;
  for (auto next = list_.begin(); next != list_.end();) {
    const auto attempt = next++;
    if (attempt->at.first < beaten_below_) {
      remove(attempt);
    } else {
      visit(attempt);
    }
  }
}

}  // namespace weir::steps
