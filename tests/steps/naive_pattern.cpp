#include "naive_pattern.h"

#include <fmt/format.h>

#include <algorithm>

namespace weir::test {
namespace {

using plan::Match;

// What is still to be matched, the next thing last.
using WindowNeeds = std::vector<Match>;

// One way to go on: a symbol or a `no`, or with neither, the end.
struct Way {
  std::optional<Match> leaf;
  WindowNeeds rest;

  bool is(Match::Kind kind) const { return leaf && leaf->kind == kind; }
};

void find_ways(WindowNeeds agenda, std::vector<Way>& ways) {
  if (agenda.empty()) {
    ways.emplace_back();
    return;
  }
  Match next = agenda.back();
  agenda.pop_back();
  const auto with = [&](const WindowNeeds& more) {
    WindowNeeds longer = agenda;
    longer.insert(longer.end(), more.rbegin(), more.rend());
    find_ways(longer, ways);
  };
  if (next.parts.empty()) {
    ways.push_back({next, agenda});
  } else if (next.kind == Match::Kind::kSequence) {
    with(next.parts);
  } else if (next.kind == Match::Kind::kChoice) {
    std::ranges::for_each(next.parts, [&](const Match& part) { with({part}); });
  } else {
    const bool may_stop = next.least == 0;
    if (may_stop && next.reluctant) {
      with({});
    }
    if (next.most != 0U) {
      next.least -= may_stop ? 0 : 1;
      next.most = next.most ? std::optional(*next.most - 1) : std::nullopt;
      with({next.parts.front(), next});
    }
    if (may_stop && !next.reluctant) {
      with({});
    }
  }
}

std::vector<Way> ways_of(const WindowNeeds& agenda) {
  std::vector<Way> ways;
  find_ways(agenda, ways);
  return ways;
}

struct Trail {
  std::size_t first = 0;
  int end = 0;
  std::vector<std::pair<char, std::size_t>> taken;
};

class BruteForce {
 public:
  BruteForce(const NaiveRules& rules, const std::vector<PatternInput>& readings)
      : rules_(rules), readings_(readings) {}

  // As a backtracking matcher reads a table.
  std::vector<std::string> strictly(const Match& match) {
    for (std::size_t first = 0; first < readings_.size();) {
      const std::optional<std::size_t> next = backtrack({match}, {first}, first);
      first = next && !rules_.overlap ? *next : first + 1;
    }
    return found_;
  }

  // Second by second.
  std::vector<std::string> skipping(const Match& match) {
    constexpr int kLongEnough = 100;
    std::size_t index = 0;
    for (int now = 0; now < readings_.back().time + kLongEnough; ++now) {
      std::erase_if(threads_, [&](const Thread& thread) { return too_late(thread.trail, now); });
      end_waits(now);
      report();
      for (; index < readings_.size() && readings_[index].time == now; ++index) {
        offer(match, index);
        report();
      }
    }
    return found_;
  }

 private:
  // Its ways are symbols, or one `no`, or the end.
  struct Thread {
    Trail trail;
    std::vector<Way> ways;
  };

  static int wait_end(const Trail& trail, const Way& way) {
    return trail.end + static_cast<int>(way.leaf->wait / kSecond);
  }

  bool too_late(const Trail& trail, int now) const {
    return rules_.within && now >= readings_[trail.first].time + *rules_.within;
  }

  bool fits(const Way& way, const Trail& trail, std::size_t index) const {
    const int v = readings_[index].v;
    const auto is_lower = [&](const auto& taken) { return readings_[taken.second].v < v; };
    switch (way.leaf->symbol.front()) {
      case 'a':
        return v % 2 == 0;
      case 'b':
        return v >= 2;
      case 'c':
        return index > 0 && v > readings_[index - 1].v;
      default:
        return v > 0 && std::ranges::all_of(trail.taken, is_lower);
    }
  }

  Trail taking(Trail trail, const Way& way, std::size_t index) const {
    trail.taken.emplace_back(way.leaf->symbol.front(), index);
    trail.end = readings_[index].time;
    return trail;
  }

  void found(const Trail& trail) {
    std::array<std::uint64_t, kNaiveSymbols.size()> sums{};
    for (const auto& [symbol, index] : trail.taken) {
      sums.at(kNaiveSymbols.find(symbol)) += std::uint64_t{1} << index;
    }
    found_.push_back(
        fmt::format("{} {} {}", readings_[trail.first].time, trail.end, fmt::join(sums, " ")));
  }

  // The first record after the preferred match, if there is one.
  std::optional<std::size_t> backtrack(const WindowNeeds& agenda, const Trail& trail,
                                       std::size_t at) {
    for (const Way& way : ways_of(agenda)) {
      std::optional<std::size_t> next;
      if (!way.leaf) {
        found(trail);
        next = at;
      } else if (way.is(Match::Kind::kAbsence)) {
        next = backtrack_after_wait(way, trail, at);
      } else if (at < readings_.size() && !too_late(trail, readings_[at].time) &&
                 fits(way, trail, at)) {
        next = backtrack(way.rest, taking(trail, way, at), at + 1);
      }
      if (next) {
        return next;
      }
    }
    return std::nullopt;
  }

  std::optional<std::size_t> backtrack_after_wait(const Way& way, Trail trail, std::size_t at) {
    trail.end = wait_end(trail, way);
    for (; at < readings_.size() && readings_[at].time < trail.end; ++at) {
      if (fits(way, trail, at)) {
        return std::nullopt;
      }
    }
    return too_late(trail, trail.end) ? std::nullopt : backtrack(way.rest, trail, at);
  }

  void go_on(const Trail& trail, const WindowNeeds& agenda) {
    const std::vector<Way> ways = ways_of(agenda);
    if (std::ranges::any_of(ways, [](const Way& way) { return !way.leaf; })) {
      threads_.push_back({trail, {Way()}});
      return;
    }
    std::optional<std::size_t> taker;
    for (const Way& way : ways) {
      if (way.is(Match::Kind::kSymbol) && taker) {
        threads_[*taker].ways.push_back(way);
      } else {
        taker = way.is(Match::Kind::kSymbol) ? threads_.size() : taker;
        threads_.push_back({trail, {way}});
      }
    }
  }

  void end_waits(int now) {
    for (Thread& thread : std::exchange(threads_, {})) {
      const Way& way = thread.ways.front();
      if (way.is(Match::Kind::kAbsence) && wait_end(thread.trail, way) == now) {
        thread.trail.end = now;
        go_on(thread.trail, way.rest);
      } else {
        threads_.push_back(std::move(thread));
      }
    }
  }

  void offer(const Match& match, std::size_t index) {
    threads_.push_back({{index}, ways_of({match})});
    for (Thread& thread : std::exchange(threads_, {})) {
      bool skips = !thread.trail.taken.empty();
      for (const Way& way : thread.ways) {
        const bool fitting = fits(way, thread.trail, index);
        skips = skips && !fitting;
        if (fitting && way.is(Match::Kind::kSymbol)) {
          go_on(taking(thread.trail, way, index), way.rest);
        }
      }
      if (skips) {
        threads_.push_back(std::move(thread));
      }
    }
  }

  void report() {
    const auto is_complete = [](const Thread& thread) { return !thread.ways.front().leaf; };
    while (std::ranges::any_of(threads_, is_complete)) {
      const Trail trail = std::ranges::find_if(threads_, is_complete)->trail;
      found(trail);
      std::erase_if(threads_, [&](const Thread& thread) {
        return !rules_.overlap || thread.trail.first == trail.first;
      });
    }
  }

  const NaiveRules& rules_;
  const std::vector<PatternInput>& readings_;
  std::vector<Thread> threads_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> naive_matches(const Match& match, const NaiveRules& rules,
                                       const std::vector<PatternInput>& readings) {
  BruteForce search(rules, readings);
  return rules.strict ? search.strictly(match) : search.skipping(match);
}

}  // namespace weir::test
