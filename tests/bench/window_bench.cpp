// The window operator alone, on one thread. The floor is the least that any operator must do for a
// record: check one edge, and add a double into a slice.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/check.h"
#include "bench/report.h"
#include "window/builtin.h"
#include "window/slicer.h"

namespace weir::bench {
namespace {

using window::Design;
using window::KindPtr;
using window::Slicer;

constexpr Time kStart = 1'767'225'600 * kSecond;
constexpr int kRuns = 7;

struct Reading {
  Time time = 0;
  const Value* arguments = nullptr;  // Two doubles.
};

// A stretch of a stream, small enough for the cache, which is played again and again.
struct Loop {
  std::vector<Reading> readings;
  Duration length = 0;
};

Loop steady_loop(Duration apart, std::int64_t count = 2000) {
  static const std::vector<Value> values = [] {
    std::mt19937_64 random(1);
    std::vector<Value> all(251);
    std::ranges::generate(
        all, [&] { return Value::real(static_cast<double>(random() % 10'000) / 100); });
    return all;
  }();
  Loop loop{.length = apart * count};
  for (std::int64_t i = 0; i < count; ++i) {
    loop.readings.push_back({i * apart, &values[i % (values.size() - 1)]});
  }
  return loop;
}

// 100,000 records a second, 10 s on and 2 s off, with a fifth of them up to 2 s behind.
Loop bursty_loop() {
  std::mt19937_64 random(2);
  Loop loop = steady_loop(10, 1'000'000);
  loop.length = 12 * kSecond;
  for (Reading& reading : loop.readings) {
    if (random() % 5 == 0) {
      reading.time -= static_cast<Duration>(random() % std::min(2 * kSecond, reading.time + 1));
    }
  }
  return loop;
}

// The nanoseconds a record, once a first pass has filled the windows.
template <typename Take>
double play(const Loop& loop, std::int64_t loops, std::int64_t records_a_reading, Take take) {
  Time origin = kStart;
  const auto pass = [&] {
    for (std::int64_t i = 0; i < loops; ++i, origin += loop.length) {
      const Time from = origin;
      for (const Reading& reading : loop.readings) {
        take(from + reading.time, reading.arguments);
      }
    }
  };
  pass();
  return best_ns(loops * std::ssize(loop.readings) * records_a_reading, pass, kRuns);
}

double floor_ns(const Loop& loop) {
  struct Slice {
    Time end = 0;
    double sum = 0;
  } slice;
  keep(&slice);
  return play(loop, 1000, 1, [&](Time time, const Value* arguments) {
    if (time >= slice.end) [[unlikely]] {
      slice = {time + (10 * kSecond), 0};
    }
    slice.sum += arguments->as_double();
    keep(&slice);
  });
}

Design design_of(std::vector<KindPtr> kinds, const std::vector<std::string>& names) {
  std::vector<window::Function> functions;
  std::vector<window::Output> outputs;
  for (const std::string& name : names) {
    functions.push_back(window::builtin_aggregates().at(name));
    outputs.push_back({outputs.size(), functions.back()});
  }
  return {std::move(kinds), functions, outputs, {}};
}

Design time_design(Duration size, Duration every, const std::vector<std::string>& names) {
  return design_of({window::time_kind(size, every, 0)}, names);
}

std::vector<KindPtr> tumbling_windows(std::int64_t count) {
  std::vector<KindPtr> kinds;
  for (std::int64_t i = 0; i < count; ++i) {
    const Duration size = kSecond + (i * 19 * kSecond / count);
    kinds.push_back(window::time_kind(size, size, 0));
  }
  return kinds;
}

// Calls the slicer as the engine does.
class Driver final : public window::Caller {
 public:
  Driver(window::Workspace& room, Arena& memory, Duration delay = 0)
      : Caller(room, memory), delay_(delay) {}

  void emit(const window::WindowResult& result) override {
    keep(result);
    ++results;
  }

  [[gnu::always_inline]] void take(Slicer& slicer, Time time, const Value* arguments) {
    const Moment now = Moment::at(time - delay_);
    if (slicer.due().clock <= now) [[unlikely]] {
      clock = data = std::max(clock, now);
      slicer.advance(*this);
    }
    if (!slicer.take_quickly({Moment::at(time), arguments})) [[unlikely]] {
      clock = data = std::max(clock, now);
      const window::Admission fate = slicer.take({Moment::at(time), arguments}, *this);
      check(fate == window::Admission::kTaken, "the workload has a late record");
    }
  }

  std::int64_t results = 0;

 private:
  Duration delay_;
};

struct Bench {
  explicit Bench(Design made, Duration delay = 0)
      : design(std::move(made)), workspace(design), driver(workspace, arena, delay) {}

  Design design;
  window::Workspace workspace;
  Arena arena;
  Driver driver;
};

double one_key_ns(Design design, const Loop& loop, std::int64_t loops, Duration delay = 0) {
  Bench bench(std::move(design), delay);
  Slicer slicer(bench.design);
  const double ns = play(loop, loops, 1, [&](Time time, const Value* arguments) {
    bench.driver.take(slicer, time, arguments);
  });
  check(bench.driver.results > 0, "the workload emitted nothing");
  return ns;
}

// The same records, with the clock held back so that no window is emitted. Slices are still cut.
double intake_ns(std::int64_t windows) {
  const Loop loop = steady_loop(10);
  Bench bench(design_of(tumbling_windows(windows), {"sum"}), kDay);
  Slicer slicer(bench.design);
  return play(loop, 500, 1, [&](Time time, const Value* arguments) {
    bench.driver.take(slicer, time, arguments);
  });
}

// The same aggregates without slicing: a record updates one bucket for each window that is open.
double buckets_ns(Design design, const Loop& loop) {
  const window::KindTraits shape = design.kinds().front()->traits();
  const auto open = static_cast<std::size_t>(shape.span / shape.step);
  Bench bench(std::move(design));
  const window::RowFormat& format = bench.design.format();
  window::Rows buckets(format, open);
  std::size_t oldest = 0;
  Time oldest_end = kStart + shape.step;
  return play(loop, 5, 1, [&](Time time, const Value* arguments) {
    for (; oldest_end <= time; oldest_end += shape.step, oldest = (oldest + 1) % open) {
      for (const window::Column& column : format.columns()) {
        keep(column.function->lower(buckets[oldest] + column.offset, {}, bench.arena));
      }
      format.clear(buckets[oldest]);
    }
    for (std::size_t i = 0; i < open; ++i) {
      format.lift(buckets[i], arguments, Moment::at(time));
    }
  });
}

// The time for so many different readings, a second apart, with a median for each.
double median_ms(const KindPtr& kind, std::int64_t records) {
  const auto run = [&] {
    Bench bench(design_of({kind}, {"median"}));
    std::mt19937_64 random(3);
    Slicer slicer(bench.design);
    for (std::int64_t i = 0; i < records; ++i) {
      const Value value = Value::real(static_cast<double>(random() % 1'000'000) / 100);
      bench.driver.take(slicer, kStart + (i * kSecond), &value);
    }
    check(bench.driver.results >= records - 1, "the workload lacks results");
  };
  return best_ns(1, run, kRuns) / 1e6;
}

// Each window holds half of the records.
void medians() {
  constexpr std::int64_t kFew = 10'000;
  const auto compare = [](std::string_view name, const auto& kind_of) {
    ratio(name, median_ms(kind_of(10 * kFew * kSecond / 2), 10 * kFew),
          median_ms(kind_of(kFew * kSecond / 2), kFew), "ms", at_most(15));
  };
  heading("A median, 100,000 records against 10,000");
  compare("at every record", window::per_record_kind);
  compare("sliding, every second",
          [](Duration size) { return window::time_kind(size, kSecond, 0); });
}

struct ManyKeys {
  double ns = 0;
  double bytes_a_key = 0;
  double allocations = 0;  // A record, once the windows are full.
};

// Each key gets a record a second.
ManyKeys many_keys(Design design, std::int64_t keys, std::int64_t seconds) {
  Bench bench(std::move(design));
  const Loop loop = steady_loop(kSecond, seconds);
  std::vector<std::unique_ptr<Slicer>> slicers(static_cast<std::size_t>(keys));
  const HeapMeter meter;
  std::ranges::generate(slicers, [&] { return std::make_unique<Slicer>(bench.design); });
  Time last = 0;
  const auto take = [&](Time time, const Value* arguments) {
    last = time;
    for (const auto& slicer : slicers) {
      bench.driver.take(*slicer, time, arguments);
    }
  };
  ManyKeys outcome{.ns = play(loop, 1, keys, take)};
  outcome.bytes_a_key = static_cast<double>(meter.live_bytes()) / static_cast<double>(keys);
  const HeapMeter steady;
  for (const Reading& reading : loop.readings) {
    take(last + kSecond, reading.arguments);
  }
  outcome.allocations =
      static_cast<double>(steady.allocations()) / static_cast<double>(keys * seconds);
  return outcome;
}

void workloads() {
  const Loop millis = steady_loop(kMillisecond);
  const double floor = floor_ns(millis);
  const auto sliding = [] { return time_design(10 * kMinute, kSecond, {"sum", "max"}); };
  std::vector<KindPtr> many = tumbling_windows(1000);
  many.push_back(window::session_kind(kSecond, std::nullopt));

  heading("Windows, a record, against the floor loop");
  ratio("W1: sum, 10s tumbling",
        one_key_ns(time_design(10 * kSecond, 10 * kSecond, {"sum"}), millis, 1000), floor, "ns",
        at_most(3));
  const double w2 = one_key_ns(sliding(), millis, 1000);
  ratio("W2: sum and max, 10m every 1s", w2, floor, "ns", at_most(4));
  ratio("W3: 1,000 tumbling and a session, 20% behind",
        one_key_ns(design_of(many, {"sum"}), bursty_loop(), 2, 2 * kSecond), floor, "ns",
        at_most(7));
  const ManyKeys w4 = many_keys(sliding(), 1000, 600);
  ratio("W4: W2 over 1,000 keys, a result a record", w4.ns, floor, "ns", at_most(40));
  ratio("W5: sum, count 1,000 every 10",
        one_key_ns(design_of({window::count_kind(1000, 10)}, {"sum"}), millis, 500), floor, "ns",
        at_most(4));

  heading("Windows, scaling");
  speedup("W2 against a bucket for each open window", w2, buckets_ns(sliding(), millis), "ns",
          at_least(100));
  ratio("1,000 windows against 1, emission aside", intake_ns(1000), intake_ns(1), "ns",
        at_most(1.5));
  const auto record_and_result = [](std::int64_t slices) {
    return one_key_ns(time_design(slices * kSecond, kSecond, {"sum", "max"}), steady_loop(kSecond),
                      50);
  };
  ratio("1,000 slices a window against 10, with the result", record_and_result(1000),
        record_and_result(10), "ns", at_most(1.5));

  heading("Windows, memory");
  const auto average_bytes = [](Duration size) {
    return many_keys(time_design(size, size, {"avg"}), 10, 11'000).bytes_a_key;
  };
  ratio("24h tumbling average against 1m", average_bytes(kDay), average_bytes(kMinute), "B",
        at_most(1));
  figure("W4, a key", w4.bytes_a_key / 1024, "KiB", at_most(24));
  figure("W4, allocations a record", w4.allocations, "", at_most(0));
}

}  // namespace
}  // namespace weir::bench

int main() {
  weir::bench::workloads();
  weir::bench::medians();
}
