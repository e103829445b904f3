// The daemon's snapshot policy against a fixed interval, Young and Daly's, and a learner.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "bench/report.h"
#include "bench/snapshot_model.h"
#include "durability/snapshot_policy.h"

namespace weir::bench {
namespace {

// The learner is trained, and the daemon's constants were chosen, on seeds below this one.
constexpr std::uint64_t kFirstUnseenSeed = 1000;
constexpr int kDaysJudged = 7;

class Adaptive final : public Policy {
 public:
  explicit Adaptive(const Gateway& gateway)
      : policy_(gateway.settings, gateway.restore_time(), 0) {}

  void observe(const Observation& seen, bool /*late*/) override {
    if (seen.inputs > 0) {
      policy_.applied(seen.now, std::llround(seen.inputs * seen.input_time),
                      {seen.inputs * kJournalBytesPerInput});
    }
  }
  bool wants_snapshot(const Observation& seen) override { return seen.now >= policy_.due(); }
  void began(const Observation& seen) override { policy_.began(seen.now); }
  void finished(const Observation& seen) override { policy_.finished(seen.now, seen.last_cost); }

 private:
  durability::SnapshotPolicy policy_;
};

class EveryMinute final : public Policy {
 public:
  bool wants_snapshot(const Observation& seen) override {
    return seen.now >= seen.last_began + kMinute;
  }
};

// The least waste lies at sqrt(2CM/p): C is the pause, M the time between failures, taken as a day,
// and p the share of time that replay needs.
class YoungDaly final : public Policy {
 public:
  bool wants_snapshot(const Observation& seen) override {
    const auto age = static_cast<double>(seen.now - seen.last_began);
    const double share = seen.tail_time / age;
    return age * age >= 2 * static_cast<double>(seen.last_cost.pause) * kDay / share;
  }
};

// Q-learning. Every half hour it sees the load and the pace of spending, and picks how long a tail
// may grow, as a multiple of the time that `recover_within` leaves for replay.
class Learner final : public Policy {
 public:
  static constexpr std::array kTailLimits = {0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.5, 2.5, 5.0};
  static constexpr std::array kPaces = {0.5, 0.8, 0.9, 0.97};
  static constexpr std::array kLoads = {0.002, 0.01};

  struct Row {
    std::array<double, kTailLimits.size()> cost{};
    std::array<int, kTailLimits.size()> visits{};
  };
  using Table = std::array<std::array<Row, kLoads.size() + 1>, kPaces.size() + 1>;

  // It explores and learns only when it is given a source of chance.
  Learner(const Gateway& gateway, Table& table, std::mt19937_64* chance)
      : budget_(static_cast<double>(gateway.settings.write_budget.value_or(0))),
        replay_time_(static_cast<double>(gateway.settings.recover_within - gateway.restore_time())),
        table_(table),
        chance_(chance),
        row_(table[0].data()),
        action_(best(*row_)) {}

  void observe(const Observation& seen, bool late) override {
    epoch_.work += seen.inputs * seen.input_time;
    epoch_.late_share += late ? static_cast<double>(kStep) / kEpoch : 0;
    if (seen.now % kEpoch == 0) {
      end_epoch(seen);
    }
  }
  bool wants_snapshot(const Observation& seen) override {
    return seen.tail_time >= kTailLimits[action_] * replay_time_;
  }

 private:
  static constexpr Duration kEpoch = 30 * kMinute;
  static constexpr double kDiscount = 0.7;

  struct Epoch {
    double work = 0;
    double late_share = 0;
  };

  static std::size_t best(const Row& row) {
    return std::ranges::min_element(row.cost) - row.cost.begin();
  }
  static std::size_t bucket(const auto& edges, double value) {
    return std::ranges::upper_bound(edges, value) - edges.begin();
  }

  void end_epoch(const Observation& seen) {
    const double pace =
        budget_ > 0 ? seen.written * kDay / budget_ / static_cast<double>(seen.now) : 0;
    Row& next = table_[bucket(kPaces, pace)][bucket(kLoads, epoch_.work / kEpoch)];
    if (chance_ != nullptr) {
      // The weights follow the order of the limits: the budget, then recovery, then wear.
      const double wear = 1 / kTailLimits[action_];
      const double cost = (pace > kPaces.back() ? 200 * wear : wear) + (50 * epoch_.late_share);
      const double rate = std::max(0.02, 1.0 / ++row_->visits[action_]);
      row_->cost[action_] +=
          rate * (cost + (kDiscount * next.cost[best(next)]) - row_->cost[action_]);
    }
    const bool explore = chance_ != nullptr && (*chance_)() % 4 == 0;
    action_ = explore ? (*chance_)() % kTailLimits.size() : best(next);
    row_ = &next;
    epoch_ = {};
  }

  double budget_;
  double replay_time_;
  Table& table_;
  std::mt19937_64* chance_;
  Row* row_;
  std::size_t action_;
  Epoch epoch_;
};

struct Scenario {
  std::string name;
  Gateway gateway;
  Shape shape;
};

std::vector<Scenario> scenarios() {
  const auto with_budget = [](Gateway gateway, std::uint64_t mebibytes) {
    gateway.settings.write_budget = mebibytes * plan::kMiB;
    return gateway;
  };
  const Gateway freezers{.keys = 200, .bytes_per_key = 4096, .usual_rate = 20, .input_time = 25};
  const Gateway meters{.keys = 10'000, .bytes_per_key = 1024, .usual_rate = 200, .input_time = 25};
  std::vector<Scenario> all;
  for (const auto& [name, shape] :
       {std::pair("daily", Shape::kDaily), {"bursty", Shape::kBursty}}) {
    all.push_back({fmt::format("200 keys, {}, 400 MiB", name), with_budget(freezers, 400), shape});
    all.push_back({fmt::format("10,000 keys, {}, no budget", name), meters, shape});
    all.push_back({fmt::format("10,000 keys, {}, 8 GiB", name), with_budget(meters, 8192), shape});
  }
  return all;
}

Learner::Table train() {
  Learner::Table table{};
  std::mt19937_64 chance(1);
  std::uint64_t seed = 0;
  for (int round = 0; round < 25; ++round) {
    for (const Scenario& scenario : scenarios()) {
      Learner learner(scenario.gateway, table, &chance);
      simulate(scenario.gateway, make_trace(scenario.gateway, scenario.shape, 2, seed++), learner);
    }
  }
  return table;
}

// Smaller is better, in the order of the limits. Lateness counts in whole tenths of a percent.
auto rank(const Outcome& outcome, const plan::State& settings) {
  const auto budget = static_cast<double>(settings.write_budget.value_or(UINT64_MAX));
  return std::tuple(std::max(outcome.worst_day_bytes - budget, 0.0),
                    std::floor(outcome.late_share * 1000), outcome.worst_day_bytes);
}

// Prints the four policies' outcomes, and returns the daemon's and whether it is the best.
std::pair<Outcome, bool> compare(const Scenario& scenario, Learner::Table& table,
                                 std::uint64_t seed) {
  const Gateway& gateway = scenario.gateway;
  const auto trace = make_trace(gateway, scenario.shape, kDaysJudged, seed);
  const auto run = [&](std::string_view name, auto policy) {
    return std::pair(name, simulate(gateway, trace, policy));
  };
  const std::array results = {
      run("adaptive (the daemon's)", Adaptive(gateway)), run("every minute", EveryMinute()),
      run("Young and Daly", YoungDaly()), run("Q-learning", Learner(gateway, table, nullptr))};
  const auto* best = &*std::ranges::min_element(
      results, {}, [&](const auto& result) { return rank(result.second, gateway.settings); });

  fmt::print("\n{:<36} {:>15} {:>12} {:>14} {:>13}\n", scenario.name, "worst recovery", "time late",
             "worst day", "paused a day");
  for (const auto& [name, outcome] : results) {
    const bool over = std::get<0>(rank(outcome, gateway.settings)) > 0;
    fmt::print("  {:<34} {:>13.2f} s {:>10.3f} % {:>10.0f} MiB {:>11.2f} s{}{}\n", name,
               outcome.worst_recovery, outcome.late_share * 100,
               outcome.worst_day_bytes / plan::kMiB, outcome.pause_per_day,
               over ? "  over budget" : "", name == best->first ? "  best" : "");
  }
  return {results[0].second, best == results.data()};
}

void run_bench() {
  fmt::print("\nSnapshot policies on a modelled gateway: {} days, recover_within 2 s\n",
             kDaysJudged);
  Learner::Table table = train();
  std::uint64_t seed = kFirstUnseenSeed;
  double wins = 0;
  double budget_used = 0;
  double recovery = 0;
  double late_share = 0;
  const auto all = scenarios();
  for (const Scenario& scenario : all) {
    const auto [outcome, won] = compare(scenario, table, seed++);
    wins += won ? 1 : 0;
    if (const auto budget = scenario.gateway.settings.write_budget) {
      budget_used = std::max(budget_used, outcome.worst_day_bytes / static_cast<double>(*budget));
    } else {
      recovery = std::max(recovery, outcome.worst_recovery);
      late_share = std::max(late_share, outcome.late_share);
    }
  }
  heading("The daemon's snapshot policy");
  figure("Worst recovery without a budget", recovery, "s", at_most(2));
  figure("Time late without a budget", late_share * 100, "%");
  figure("Worst day against its budget", budget_used, "x", at_most(1));
  figure(fmt::format("Traces on which it is best, of {}", all.size()), wins, "",
         at_least(static_cast<double>(all.size()) / 2));
}

}  // namespace
}  // namespace weir::bench

int main() { weir::bench::run_bench(); }
