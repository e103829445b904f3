// The refresh against an oracle that knows nothing of records kept or causes: it looks at how
// things stand once a second, and again after each input.
#include <fmt/format.h>

#include <optional>
#include <random>

#include "support/limits.h"

namespace weir::test {
namespace {

using MaybeInt = std::optional<int>;

constexpr int kLifeOfA = 7;
constexpr int kLifeOfB = 11;
constexpr int kBandWidth = 2;

// Ways to write one rule. Each makes `value` a measure to compare with a limit.
struct Spelling {
  enum class Measure : std::uint8_t { kReading, kDifference, kDifferenceOrHigh };

  Measure measure;
  std::string_view steps;
  std::string_view value;
};

using enum Spelling::Measure;

constexpr auto kSpellings = std::to_array<Spelling>({
    {kReading, "lookup: limits", "a"},
    {kReading, "set: {a: a * 2}, lookup: limits, select: {half: a / 2, limits: limits}", "half"},
    {kReading, "set: {a: a - 1, n: total(1)}, lookup: limits, set: {a: a + 1}", "a"},
    {kDifference, "lookup: limits", "latest(a, 7s) - latest(b, 11s)"},
    {kDifference, "set: {a: 'latest(a, 7s)'}, lookup: limits, set: {b: 'latest(b, 11s)'}", "a - b"},
    {kDifference, "lookup: limits, select: {x: 'latest(a, 7s)', b: b, limits: limits}",
     "x - latest(b, 11s)"},
    {kDifferenceOrHigh, "set: {d: 'latest(a, 7s) - latest(b, 11s)'}, lookup: limits",
     "coalesce(d, 99)"},
});

struct Situation {
  MaybeInt a;
  MaybeInt b;
  int a_at = 0;
  int b_at = 0;
  bool has_sent = false;
  MaybeInt high;
  MaybeInt wait;
  int margin = 0;

  MaybeInt excess(Spelling::Measure measure, int now) const {
    MaybeInt value = a;
    if (measure != kReading) {
      const bool fresh = a && b && now - a_at < kLifeOfA && now - b_at < kLifeOfB;
      value = fresh ? MaybeInt(*a - *b) : std::nullopt;
    }
    value = measure == kDifferenceOrHigh && has_sent ? value.value_or(99) : value;
    return value && high ? MaybeInt(*value - *high - margin) : std::nullopt;
  }
};

class EverySecond {
 public:
  EverySecond(Spelling::Measure measure, int clear_for)
      : measure_(measure), clear_for_(clear_for) {}

  // A wait that has run for its whole length ends before anything else of that second.
  void begin_second(int now) {
    end_wait(now);
    look(now);
  }

  void look(int now) {
    const MaybeInt excess = situation.excess(measure_, now);
    known_ = excess.has_value();
    if (known_) {
      const bool towards_flip = raised_ ? *excess < -kBandWidth : *excess > 0;
      since_ = towards_flip ? MaybeInt(since_.value_or(now)) : std::nullopt;
    }
    end_wait(now);
  }

  Situation situation;
  std::vector<std::string> said;

 private:
  void end_wait(int now) {
    if (known_ && since_ && now - *since_ >= (raised_ ? clear_for_ : situation.wait.value_or(0))) {
      raised_ = !raised_;
      began_ = raised_ ? *since_ : began_;
      since_.reset();
      said.push_back(fmt::format("{} at {} since {}", raised_ ? "raised" : "cleared",
                                 format_time(kStart + (now * kSecond)),
                                 format_time(kStart + (began_ * kSecond))));
    }
  }

  Spelling::Measure measure_;
  int clear_for_;
  bool known_ = false;
  bool raised_ = false;
  MaybeInt since_;
  int began_ = 0;
};

class Trial {
 public:
  Trial(const Spelling& spelling, unsigned seed, std::string source)
      : spelling_(spelling),
        source_(std::move(source)),
        random_(seed),
        clear_for_(draw(4)),
        oracle(spelling.measure, clear_for_),
        run(configuration()) {}

  int draw(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

  std::string next_payload(int now) {
    Situation& situation = oracle.situation;
    const int kind = draw(5);
    const int value = draw(10);
    situation.has_sent = true;
    if (kind < 2) {
      situation.a = value;
      situation.a_at = now;
    } else if (kind < 4) {
      situation.b = value / 2;
      situation.b_at = now;
    }
    const std::string_view other = kind < 4 ? "b" : "battery";
    return fmt::format(R"({{"ts":{},"{}":{}}})", (kStart / kSecond) + now, kind < 2 ? "a" : other,
                       kind < 2 ? value : value / 2);
  }

  void change_table(int now, bool may_be_empty) {
    Situation& situation = oracle.situation;
    situation.high = may_be_empty && draw(4) == 0 ? std::nullopt : MaybeInt(draw(6));
    situation.wait = draw(6) == 0 ? std::nullopt : MaybeInt(draw(6));
    const auto cell = [](MaybeInt value) { return value ? std::to_string(*value) : ""; };
    set_limits(run, now * kSecond, {"high", "wait"},
               {{"x", cell(situation.high), cell(situation.wait)}});
  }

  void edit(int now) {
    oracle.situation.margin = draw(5) - 2;
    run.reload(now * kSecond, configuration());
  }

  // Returns how many notices there were.
  std::size_t compare() {
    std::vector<std::string> said;
    for (const Published& notice : run.take()) {
      said.push_back(
          fmt::format("{} at {} since {}", notice["state"], notice["time"], notice["since"]));
    }
    REQUIRE(fmt::to_string(fmt::join(said, "\n")) == fmt::to_string(fmt::join(oracle.said, "\n")));
    return said.size();
  }

 private:
  std::string configuration() const {
    return with_limits(
        fmt::format("{0}, alert: {{when: '{1} > limits.high + {2}', for: limits.wait, "
                    "clear: '{1} < limits.high + {3}', clear_for: {4}s}}",
                    spelling_.steps, spelling_.value, oracle.situation.margin,
                    oracle.situation.margin - kBandWidth, clear_for_),
        source_);
  }

  const Spelling& spelling_;
  std::string source_;
  std::mt19937 random_;
  int clear_for_;

 public:
  EverySecond oracle;
  Harness run;
};

TEST_CASE("refresh: an alert equals one that is judged every second") {
  constexpr int kSeconds = 250;
  for (const Spelling& spelling : kSpellings) {
    std::size_t notices = 0;
    for (unsigned seed = 0; seed < 4; ++seed) {
      CAPTURE(spelling.steps);
      CAPTURE(seed);
      Trial trial(spelling, seed, "");
      for (int now = 0; now <= kSeconds; ++now) {
        trial.oracle.begin_second(now);
        const int event = trial.draw(40);
        if (event < 12) {
          trial.run.send(now * kSecond, "in/x", trial.next_payload(now));
        } else if (event < 17 || now == 0) {
          trial.change_table(now, true);
        } else if (event == 17) {
          trial.edit(now);
        }
        trial.oracle.look(now);
      }
      trial.run.tick(kSeconds * kSecond);
      notices += trial.compare();
    }
    CHECK(notices >= 8);
  }
}

TEST_CASE("refresh: values run out at their own times within a backlog") {
  constexpr int kSeconds = 200;
  for (const Spelling& spelling : std::span(kSpellings).subspan(3)) {
    std::size_t notices = 0;
    for (unsigned seed = 0; seed < 4; ++seed) {
      CAPTURE(spelling.steps);
      CAPTURE(seed);
      Trial trial(spelling, seed, "time: ts");
      trial.change_table(0, false);
      for (int now = 0; now <= kSeconds; ++now) {
        trial.oracle.begin_second(now);
        if (trial.draw(10) < 3 || now == kSeconds) {
          trial.run.send(kHour, "in/x", trial.next_payload(now));
        }
        trial.oracle.look(now);
      }
      notices += trial.compare();
    }
    CHECK(notices >= 8);
  }
}

}  // namespace
}  // namespace weir::test
