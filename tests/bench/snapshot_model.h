// A model of a gateway, to compare snapshot policies over days of input in a moment.
//
// Nothing here is timed: the costs are assumptions, of the order of a small ARM board on an SD
// card.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

#include "base/time.h"
#include "durability/snapshot_policy.h"
#include "plan/settings.h"

namespace weir::bench {

inline constexpr Duration kStep = 500 * kMillisecond;
inline constexpr std::uint64_t kJournalBytesPerInput = 120;

struct Gateway {
  double keys = 0;
  double bytes_per_key = 0;
  double usual_rate = 0;  // Inputs a second.
  double input_time = 0;  // Microseconds of engine time.
  plan::State settings;

  Duration restore_time() const { return (50 * kMillisecond) + std::llround(20 * keys); }

  // SQLite writes 2.5 times a full state, and 34 times a scattered few of its keys.
  durability::SnapshotCost snapshot_cost(std::uint64_t inputs) const {
    const double touched = -std::expm1(-static_cast<double>(inputs) / keys);
    const double bytes = 16'384 - (2.5 * keys * bytes_per_key * std::expm1(-touched * 34 / 2.5));
    return {.pause = kMillisecond + std::llround(5 * touched * keys),
            .commit = (30 * kMillisecond) + std::llround(bytes / 10),
            .bytes = static_cast<std::uint64_t>(bytes)};
  }
};

enum class Shape : std::uint8_t { kDaily, kBursty };

// What happens during one step.
struct Load {
  std::uint32_t inputs = 0;
  float live_time = 0;    // Microseconds an input, as the daemon can measure it.
  float replay_time = 0;  // What an input would take in recovery, which it cannot.
};

// Daily: a wave with busier and quieter days. Bursty: a low rate, and about every half hour a
// minute or so at 5 to 40 times the usual.
inline std::vector<Load> make_trace(const Gateway& gateway, Shape shape, int days,
                                    std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](double low, double high) {
    return low + ((high - low) * std::ldexp(static_cast<double>(random() >> 11), -53));
  };
  const double phase = between(0, 1);
  double day_level = 1;
  double live_time = 0;
  double replay_time = 0;
  double level = 0;
  double burst_level = 0;
  Time burst_end = 0;

  std::vector<Load> trace;
  for (Time now = 0; now < days * kDay; now += kStep) {
    if (now % kDay == 0) {
      day_level = between(0.8, 1.2);
    }
    if (now % kHour == 0) {
      live_time = gateway.input_time * between(0.7, 1.4);
      replay_time = live_time * between(0.8, 1.25);
    }
    if (now % kMinute == 0) {
      const double angle = 2 * std::numbers::pi * (phase + (static_cast<double>(now) / kDay));
      level = day_level * (shape == Shape::kDaily ? 1 + (0.9 * std::sin(angle)) : 0.3);
      if (shape == Shape::kBursty && between(0, 30) < 1) {
        burst_level = between(5, 40);
        burst_end = now + std::llround(between(10, 100) * kSecond);
      }
    }
    const double rate = gateway.usual_rate * (now < burst_end ? burst_level : level);
    const double inputs = (rate * to_seconds(kStep) * between(0.8, 1.2)) + between(0, 1);
    trace.push_back({static_cast<std::uint32_t>(inputs), static_cast<float>(live_time),
                     static_cast<float>(replay_time)});
  }
  return trace;
}

// All that a policy may know.
struct Observation {
  Time now = 0;
  std::uint32_t inputs = 0;  // In this step.
  double input_time = 0;
  std::uint64_t tail = 0;  // Inputs since the last snapshot began.
  double tail_time = 0;    // What the engine spent on them.
  Time last_began = 0;
  durability::SnapshotCost last_cost;
  double written = 0;  // Bytes since the start.
};

class Policy {
 public:
  virtual ~Policy() = default;

  // `late` says whether a crash now would miss `recover_within`. Only training may look at it.
  virtual void observe(const Observation& /*seen*/, bool /*late*/) {}
  virtual bool wants_snapshot(const Observation& seen) = 0;
  virtual void began(const Observation& /*seen*/) {}
  virtual void finished(const Observation& /*seen*/) {}
};

struct Outcome {
  double worst_recovery = 0;   // Seconds.
  double late_share = 0;       // Of the time, in which a crash would miss `recover_within`.
  double worst_day_bytes = 0;  // In any 24 whole hours.
  double pause_per_day = 0;    // Seconds.
};

// Every policy is made to snapshot when the journal is half full.
inline Outcome simulate(const Gateway& gateway, const std::vector<Load>& trace, Policy& policy) {
  Outcome outcome;
  Observation seen;
  double tail_replay = 0;
  double saving_replay = 0;  // What the snapshot under way will spare.
  durability::SnapshotCost cost;
  Time durable_at = kNever;
  std::vector<double> written_by_hour = {0};
  const auto steps = static_cast<double>(trace.size());
  const auto restore_time = static_cast<double>(gateway.restore_time());

  for (const Load& load : trace) {
    seen.now += kStep;
    if (seen.now >= durable_at) {
      seen.written += static_cast<double>(cost.bytes);
      seen.last_cost = cost;
      saving_replay = 0;
      durable_at = kNever;
      policy.finished(seen);
    }
    seen.inputs = load.inputs;
    seen.input_time = load.live_time;
    seen.tail += load.inputs;
    seen.tail_time += load.inputs * seen.input_time;
    tail_replay += load.inputs * static_cast<double>(load.replay_time);
    seen.written += static_cast<double>(load.inputs * kJournalBytesPerInput);

    const double recovery = restore_time + saving_replay + tail_replay;
    const bool late = recovery > static_cast<double>(gateway.settings.recover_within);
    outcome.worst_recovery = std::max(outcome.worst_recovery, recovery / kSecond);
    outcome.late_share += late ? 1 / steps : 0;
    policy.observe(seen, late);

    const bool half_full = seen.tail * kJournalBytesPerInput >= gateway.settings.journal / 2;
    if (durable_at == kNever && seen.tail > 0 && (half_full || policy.wants_snapshot(seen))) {
      cost = gateway.snapshot_cost(seen.tail);
      durable_at = seen.now + cost.pause + cost.commit;
      outcome.pause_per_day += to_seconds(cost.pause) * kDay / (steps * kStep);
      saving_replay = std::exchange(tail_replay, 0);
      seen.tail = 0;
      seen.tail_time = 0;
      seen.last_began = seen.now;
      policy.began(seen);
    }
    if (seen.now % kHour == 0) {
      written_by_hour.push_back(seen.written);
    }
  }
  for (std::size_t hour = 24; hour < written_by_hour.size(); ++hour) {
    outcome.worst_day_bytes =
        std::max(outcome.worst_day_bytes, written_by_hour[hour] - written_by_hour[hour - 24]);
  }
  return outcome;
}

}  // namespace weir::bench
