// Every window with every aggregate equals brute force, under disorder, silence and backlog; and a
// twin that is saved and restored at random gives the same bits.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <tuple>

#include "window/naive_windows.h"
#include "window/rig.h"

namespace weir::window::test {
namespace {

// WEIR_SEEDS=1000 makes a long run.
std::uint64_t seed_count() {
  const char* given = std::getenv("WEIR_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return given == nullptr ? 20 : std::strtoull(given, nullptr, 10);
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool one_in(int chances) { return between(1, chances) == 1; }

 private:
  std::mt19937_64 engine_;
};

Shape random_shape(int kind, bool ordered, std::size_t condition, Dice& dice) {
  switch (kind) {
    case 0: {
      const int size = dice.between(1, 15);
      return time_shape(size, size, dice.between(0, size - 1));
    }
    case 1:
      return time_shape(dice.between(1, 20), dice.between(2, 9), dice.between(0, 1));
    case 2:
      return time_shape(dice.between(25, 70), dice.between(2, 3));
    case 3:
      return session_shape(dice.between(1, 6), ordered ? dice.between(0, 1) * 9 : 0);
    case 4:
      return local_hour_shape();
    case 5:
      return count_shape(dice.between(1, 40), dice.between(1, 5));
    case 6:
      return count_by_time_shape(dice.between(1, 25), dice.between(1, 8));
    case 7:
      return per_record_shape(dice.between(1, 30));
    default:
      return state_shape(condition);
  }
}

template <typename T, typename Key>
void sort_stably(std::vector<T>& items, const Key& key) {
  for (auto next = items.begin(); next != items.end(); ++next) {
    std::rotate(std::ranges::upper_bound(items.begin(), next, key(*next), {}, key), next, next + 1);
  }
}

bool nearly_equal(Value actual, Value expected) {
  if (actual.is_number() && expected.is_number()) {
    return std::abs(actual.number() - expected.number()) < 1e-7;
  }
  return actual == expected;
}

// One key's life, lived by the slicer, its twin and the naive windows at once.
class Trial {
 public:
  Trial(std::uint64_t seed, bool ordered)
      : dice_(seed),
        ordered_(ordered),
        aggregates_(naive_aggregates(ordered)),
        design_(random_design(seed)),
        rig_(design_),
        twin_(design_) {}

  // The device's time runs with the gateway's, except that it falls silent and then catches up.
  void run(int records) {
    Time device = 0;
    for (int i = 0; i < records; ++i) {
      if (dice_.one_in(25)) {
        wait(dice_.between(10, 60));
        device += dice_.one_in(2) ? 0 : dice_.between(5, 40) * kSecond;
      } else if (device >= world_.steady) {
        wait(dice_.between(0, 4));
      }
      device += dice_.between(0, 3) * kSecond / 2;
      const bool behind = !ordered_ && dice_.one_in(3);
      take(device - (behind ? dice_.between(0, 24) * kSecond / 2 : 0));
    }
    wait(2);
    move_newest(device + (100 * kSecond));
    wait(4);
  }

  std::size_t results() const { return results_; }

 private:
  Design random_design(std::uint64_t seed) {
    std::vector<Function> functions;
    std::size_t arguments = 0;
    for (const NaiveAggregate& aggregate : aggregates_) {
      functions.push_back(aggregate.function);
      arguments += aggregate.arguments.size();
    }
    const int kinds = ordered_ ? 9 : 5;
    shapes_.push_back(random_shape(static_cast<int>(seed % kinds), ordered_, arguments, dice_));
    while (dice_.one_in(3)) {
      shapes_.push_back(random_shape(dice_.between(0, kinds - 1), ordered_, arguments, dice_));
    }
    std::vector<KindPtr> all;
    std::ranges::transform(shapes_, std::back_inserter(all), &Shape::kind);
    world_.holds = ordered_;
    world_.options = {.lateness = ordered_ ? 0 : dice_.between(0, 2) * 4 * kSecond,
                      .early = dice_.one_in(4) ? 7 * kSecond : 0,
                      .empty = dice_.one_in(3),
                      .feeds_alert = dice_.one_in(2)};
    delay_ = ordered_ ? 0 : dice_.between(0, 2) * 3 * kSecond;
    return make_design(all, functions, world_.options);
  }

  Sample random_sample(Time time) {
    const std::array xs{Value(), Value::text("a text too long to be kept inline"), Value::text("7"),
                        Value::integer(dice_.between(-3, 3)),
                        Value::real(dice_.between(-500, 500) / 7.0)};
    return {.time = time,
            .number = world_.taken.size(),
            .x = xs[std::min(dice_.between(0, 7), 4)],
            .y = Value::integer(dice_.between(0, 9)),
            .truth = dice_.one_in(4) ? Value() : Value::boolean(!dice_.one_in(3)),
            .believed = !dice_.one_in(5)};
  }

  void wait(int half_seconds) {
    for (int i = 0; i < half_seconds; ++i) {
      world_.steady += kSecond / 2;
      set_clocks();
    }
  }

  void move_newest(Time time) {
    if (time > newest_) {
      newest_ = time;
      rose_at_ = world_.steady;
    }
    set_clocks();
  }

  void set_clocks() {
    if (newest_ == kFirstTime) {
      return;
    }
    world_.data = newest_ - delay_;
    world_.clock = world_.data + std::max<Duration>(0, world_.steady - rose_at_ - (2 * kSecond));
    for (Rig* rig : {&rig_, &twin_}) {
      rig->set_clocks(Moment::at(world_.clock), Moment::at(world_.data), world_.steady);
    }
    poll_and_compare();
  }

  Admission expected_fate(Time time) const {
    bool taken = false;
    bool late = false;
    for (const Shape& shape : shapes_) {
      const Admission fate = shape.naive->judge(time, world_);
      taken = taken || fate == Admission::kTaken || fate == Admission::kPartlyLate;
      late = late || fate == Admission::kLate || fate == Admission::kPartlyLate;
    }
    if (late) {
      return taken ? Admission::kPartlyLate : Admission::kLate;
    }
    return Admission::kTaken;
  }

  void take(Time time) {
    move_newest(time);
    const Sample sample = random_sample(time);
    std::vector<Value> arguments;
    for (const NaiveAggregate& aggregate : aggregates_) {
      for (const auto member : aggregate.arguments) {
        arguments.push_back(sample.*member);
      }
    }
    arguments.push_back(sample.truth);

    const Admission expected = expected_fate(time);
    for (Rig* rig : {&rig_, &twin_}) {
      const Admission fate = rig->take({Moment::at(time), arguments.data(), sample.believed});
      REQUIRE(std::max(fate, Admission::kTaken) == expected);
    }
    if (expected != Admission::kLate) {
      world_.taken.push_back(sample);
      for (world_.window = 0; world_.window < shapes_.size(); ++world_.window) {
        shapes_[world_.window].naive->take(sample, world_);
      }
    }
    poll_and_compare();
  }

  void poll_and_compare() {
    REQUIRE((rig_.emitted == twin_.emitted));
    twin_.emitted.clear();
    std::vector<Emitted> emitted = std::exchange(rig_.emitted, {});
    std::erase_if(emitted, [&](const Emitted& each) { return check_if_partial(each); });
    for (world_.window = 0; world_.window < shapes_.size(); ++world_.window) {
      shapes_[world_.window].naive->poll(world_);
    }
    std::vector<Expected> expected = std::exchange(world_.expected, {});
    sort_stably(emitted, [](const Emitted& e) { return std::tie(e.window, e.end); });
    sort_stably(expected, [](const Expected& e) { return std::tie(e.window, e.bucket.end); });
    CAPTURE(world_.clock);
    CAPTURE(world_.data);
    REQUIRE(emitted.size() == expected.size());
    for (std::size_t i = 0; i < emitted.size(); ++i) {
      const Expected& wanted = expected[i];
      REQUIRE(emitted[i].window == wanted.window);
      REQUIRE(emitted[i].start == wanted.bucket.start);
      REQUIRE(emitted[i].end == wanted.bucket.end);
      REQUIRE(emitted[i].flags == wanted.flags);
      REQUIRE(emitted[i].revision == wanted.revision);
      compare_values(emitted[i], wanted.bucket.samples, wanted.bucket.end);
    }
    if (dice_.one_in(20)) {
      const std::vector<std::string> saved = twin_.save();
      const std::size_t bytes = twin_.slicer->bytes();
      REQUIRE(twin_.restore(saved));
      REQUIRE((twin_.save() == saved));
      REQUIRE(twin_.slicer->bytes() == bytes);
    }
  }

  // When partial results come is tested by example. Here, what they hold must be right.
  bool check_if_partial(const Emitted& result) {
    if ((result.flags & kPartial) == 0) {
      return false;
    }
    const auto samples = shapes_[result.window].naive->open_samples(result.start);
    if (!samples.empty()) {
      compare_values(result, samples, result.moment.time());
    }
    return true;
  }

  // A few aggregates in turn for each result: all of them would take too long.
  void compare_values(const Emitted& result, std::vector<Sample> samples, Time end) {
    std::ranges::sort(samples, {}, [](const Sample& s) { return std::tie(s.time, s.number); });
    const Contents contents{std::move(samples), world_.taken, result.start, end};
    for (std::size_t i = results_++ % 5; i < aggregates_.size(); i += 5) {
      const KeptValue expected = aggregates_[i].compute(contents);
      if (!nearly_equal(result.value(i), expected.get())) {
        FAIL(aggregates_[i].name << " of " << result.start << ".." << result.end << " is "
                                 << to_json(result.value(i)) << ", not "
                                 << to_json(expected.get()));
      }
    }
  }

  Dice dice_;
  bool ordered_;
  std::vector<NaiveAggregate> aggregates_;
  std::vector<Shape> shapes_;
  World world_;
  Duration delay_ = 0;
  Design design_;
  Rig rig_;
  Rig twin_;
  Time newest_ = kFirstTime;
  Time rose_at_ = 0;
  std::size_t results_ = 0;
};

void run_trials(bool ordered, std::uint64_t seeds) {
  std::size_t results = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    Trial trial(seed, ordered);
    trial.run(90);
    results += trial.results();
  }
  CHECK(results > 20 * seeds);
}

TEST_CASE("windows of records in any order equal brute force") { run_trials(false, seed_count()); }

TEST_CASE("windows of records in order equal brute force") { run_trials(true, seed_count()); }

TEST_CASE("the naive aggregates cover every built-in one") {
  const std::vector<NaiveAggregate> naive = naive_aggregates(true);
  for (const auto& entry : builtin_aggregates()) {
    CHECK(std::ranges::count(naive, entry.first, &NaiveAggregate::name) == 1);
  }
}

}  // namespace
}  // namespace weir::window::test
