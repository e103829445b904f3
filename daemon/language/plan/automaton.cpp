#include "plan/automaton.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

namespace weir::plan {
namespace {

constexpr std::size_t kMostPositions = 2000;

std::size_t count_positions(const Match& match) {
  std::size_t count = match.parts.empty() ? 1 : 0;
  for (const Match& part : match.parts) {
    count += count_positions(part);
  }
  if (match.kind == Match::Kind::kRepeat) {
    count *= match.most.value_or(std::max<std::size_t>(match.least, 1));
  }
  return std::min(count, kMostPositions + 1);
}

bool can_take_nothing(const Match& match) {
  switch (match.kind) {
    case Match::Kind::kSymbol:
      return false;
    case Match::Kind::kChoice:
      return std::ranges::any_of(match.parts, can_take_nothing);
    default:
      return (match.kind == Match::Kind::kRepeat && match.least == 0) ||
             std::ranges::all_of(match.parts, can_take_nothing);
  }
}

// A `no` that can be reached before any record is taken.
const Match* leading_absence(const Match& match) {
  for (const Match& part : match.parts) {
    if (const Match* found = leading_absence(part)) {
      return found;
    }
    if (match.kind == Match::Kind::kSequence && !can_take_nothing(part)) {
      break;
    }
  }
  return match.kind == Match::Kind::kAbsence ? &match : nullptr;
}

// A loop that could go round on timers alone.
const Match* idle_loop(const Match& match) {
  if (match.kind == Match::Kind::kRepeat && !match.most && can_take_nothing(match.parts.front()) &&
      leading_absence(match) != nullptr) {
    return &match;
  }
  for (const Match& part : match.parts) {
    if (const Match* found = idle_loop(part)) {
      return found;
    }
  }
  return nullptr;
}

std::optional<expr::SyntaxError> find_flaw(const Match& match) {
  if (const Match* absence = leading_absence(match)) {
    return {
        {absence->offset, "`no` cannot come first: its wait runs from the record before it",
         "put a symbol that must match before it; for silence alone, use an alert's `missing`"}};
  }
  if (can_take_nothing(match)) {
    return {{match.offset, "this pattern matches even with no record at all",
             "require at least one, as with `+` in place of `*`"}};
  }
  if (const Match* loop = idle_loop(match)) {
    return {{loop->offset, "this could repeat `no` for ever without taking a record",
             "give the repetition an upper bound, or a symbol that must match"}};
  }
  if (count_positions(match) > kMostPositions) {
    return {{match.offset,
             fmt::format("written out, this pattern has more than {} symbols", kMostPositions),
             "count long runs with a window, or with `count(symbol)` in a condition"}};
  }
  return std::nullopt;
}

// Makes Thompson's graph back to front, then follows its empty moves from each position.
class AutomatonBuilder {
 public:
  explicit AutomatonBuilder(bool strict) : strict_(strict) {}

  Automaton build(const Match& match) {
    name_symbols(match);
    const Index entry = add(match, kEnd);
    automaton_.start = states_from(entry).front();
    for (const Vertex& vertex : vertices_) {
      if (vertex.position) {
        automaton_.positions[*vertex.position].next = states_from(vertex.ways.front());
      }
    }
    std::vector<bool> timed(automaton_.states.size());
    for (Index state = 0; state < timed.size(); ++state) {
      time_waits(state, timed);
    }
    return std::move(automaton_);
  }

 private:
  using Index = Automaton::Index;
  using Kind = Automaton::State::Kind;

  struct Vertex {
    std::optional<Index> position;  // Without one, it is only a fork.
    std::vector<Index> ways;
  };

  static constexpr Index kEnd = 0;

  void name_symbols(const Match& match) {
    if (match.parts.empty() && std::ranges::count(automaton_.symbols, match.symbol) == 0) {
      automaton_.symbols.push_back(match.symbol);
    }
    for (const Match& part : match.parts) {
      name_symbols(part);
    }
  }

  Index add_vertex(Vertex vertex) {
    vertices_.push_back(std::move(vertex));
    return static_cast<Index>(vertices_.size() - 1);
  }

  // Returns where `match` is entered, given where it leads.
  Index add(const Match& match, Index next) {
    if (match.kind == Match::Kind::kRepeat) {
      return add_repeat(match, next);
    }
    if (match.kind == Match::Kind::kSequence) {
      for (const Match& part : std::views::reverse(match.parts)) {
        next = add(part, next);
      }
      return next;
    }
    if (match.kind == Match::Kind::kChoice) {
      Vertex fork;
      for (const Match& part : match.parts) {
        fork.ways.push_back(add(part, next));
      }
      return add_vertex(std::move(fork));
    }
    const auto symbol = std::ranges::find(automaton_.symbols, match.symbol);
    automaton_.positions.push_back(
        {.symbol = static_cast<Index>(symbol - automaton_.symbols.begin()), .wait = match.wait});
    return add_vertex({static_cast<Index>(automaton_.positions.size() - 1), {next}});
  }

  Index add_repeat(const Match& repeat, Index next) {
    const Match& body = repeat.parts.front();
    const auto again_or_on = [&](Index again) {
      return repeat.reluctant ? std::vector{next, again} : std::vector{again, next};
    };
    Index entry = next;
    std::size_t required = repeat.least;
    if (repeat.most) {
      for (std::size_t i = required; i < *repeat.most; ++i) {
        entry = add_vertex({.ways = again_or_on(add(body, entry))});
      }
    } else {
      const Index loop = add_vertex({});
      const Index again = add(body, loop);
      vertices_[loop].ways = again_or_on(again);
      entry = required == 0 ? loop : again;
      required -= required == 0 ? 0 : 1;
    }
    for (; required > 0; --required) {
      entry = add(body, entry);
    }
    return entry;
  }

  std::vector<Index> states_from(Index from) {
    std::vector<Automaton::State> found;
    std::vector<bool> seen(vertices_.size());
    for (std::vector<Index> stack = {from}; !stack.empty();) {
      const Index at = stack.back();
      stack.pop_back();
      if (at == kEnd) {
        found.resize(strict_ ? found.size() : 0);
        found.push_back({.kind = Kind::kComplete});
        break;
      }
      if (seen[at]) {
        continue;
      }
      seen[at] = true;
      const Vertex& vertex = vertices_[at];
      if (vertex.position) {
        add_position(found, *vertex.position);
      } else {
        stack.insert(stack.end(), vertex.ways.rbegin(), vertex.ways.rend());
      }
    }
    std::vector<Index> states;
    states.reserve(found.size());
    for (const Automaton::State& state : found) {
      states.push_back(intern(state));
    }
    return states;
  }

  void add_position(std::vector<Automaton::State>& found, Index position) const {
    if (automaton_.positions[position].wait > 0) {
      found.push_back({Kind::kWait, {position}});
      return;
    }
    const auto first = strict_ && !found.empty() ? found.end() - 1 : found.begin();
    const auto group = std::ranges::find(first, found.end(), Kind::kTake, &Automaton::State::kind);
    (group == found.end() ? found.emplace_back() : *group).positions.push_back(position);
  }

  // The recursion ends, because `find_flaw` refuses a loop of waits.
  std::optional<Duration> time_waits(Index index, std::vector<bool>& timed) {
    Automaton::State& state = automaton_.states[index];
    if (timed[index] || state.kind == Kind::kTake) {
      return state.waiting_left;
    }
    timed[index] = true;
    if (state.kind == Kind::kComplete) {
      return state.waiting_left = 0;
    }
    const Automaton::Position& wait = automaton_.positions[state.positions.front()];
    for (const Index next : wait.next) {
      if (const std::optional<Duration> rest = time_waits(next, timed)) {
        state.waiting_left =
            std::min(std::max(state.waiting_left.value_or(0), wait.wait + *rest), kLongestDuration);
      }
    }
    return state.waiting_left;
  }

  Index intern(const Automaton::State& state) {
    const auto [known, is_new] =
        known_.try_emplace(state.positions, static_cast<Index>(automaton_.states.size()));
    if (is_new) {
      automaton_.states.push_back(state);
    }
    return known->second;
  }

  bool strict_;
  Automaton automaton_;
  std::vector<Vertex> vertices_ = std::vector<Vertex>(1);
  std::map<std::vector<Index>, Index> known_;
};

}  // namespace

bool Automaton::may_precede(Index earlier, Index later) const {
  std::vector<bool> seen(states.size());
  std::vector<Index> stack;
  const auto go_past = [&](const Position& position) {
    for (const Index state : position.next) {
      if (!seen[state]) {
        seen[state] = true;
        stack.push_back(state);
      }
    }
  };
  for (const Position& position : positions) {
    if (position.symbol == earlier && position.wait == 0) {
      go_past(position);
    }
  }
  while (!stack.empty()) {
    const State& state = states[stack.back()];
    stack.pop_back();
    for (const Index position : state.positions) {
      if (positions[position].symbol == later) {
        return true;
      }
      go_past(positions[position]);
    }
  }
  return false;
}

Result<Automaton, expr::SyntaxError> build_automaton(const Match& match, bool strict) {
  if (std::optional<expr::SyntaxError> flaw = find_flaw(match)) {
    return std::move(*flaw);
  }
  return AutomatonBuilder(strict).build(match);
}

}  // namespace weir::plan
