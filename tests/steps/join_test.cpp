#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

std::string joining(std::string_view join) {
  return fmt::format(R"(
sources:
  pumps: {{topic: "pump/{{unit}}", time: ts}}
  flow: {{topic: "flow/{{unit}}", time: ts}}
pipelines:
  p: {{from: pumps, idle: 1h, to: out, steps: [join: {{with: flow, {}}}]}}
)",
                     join);
}

std::string numbered(int second, int number) {
  return fmt::format(R"({{"ts":{},"n":{}}})", (kStart / kSecond) + second, number);
}

// The pairs of a nested loop, by their numbers; `where` wants the sum to be no multiple of 5.
std::vector<std::string> naive_pairs(const std::vector<int>& pumps, const std::vector<int>& flows,
                                     int before, int after) {
  std::vector<std::string> pairs;
  for (std::size_t p = 0; p < pumps.size(); ++p) {
    for (std::size_t f = 0; f < flows.size(); ++f) {
      if (flows[f] >= pumps[p] - before && flows[f] <= pumps[p] + after && (p + f) % 5 != 0) {
        pairs.push_back(fmt::format("{} {}", p, f));
      }
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

TEST_CASE("an interval join equals a nested loop, whichever side lags") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int before = static_cast<int>(random() % 5);
    const int after = static_cast<int>(random() % 5);
    Harness run(joining(
        fmt::format("before: {}s, after: {}s, where: (n + flow.n) % 5 != 0", before, after)));
    std::array<std::vector<int>, 2> times;
    for (int i = 0; i < 50; ++i) {
      const std::size_t side = random() % 2;
      const int time =
          (times[side].empty() ? 0 : times[side].back()) + static_cast<int>(random() % 4);
      run.send(kHour, side == 0 ? "pump/a" : "flow/a",
               numbered(time, static_cast<int>(times[side].size())));
      times[side].push_back(time);
    }
    run.finish();
    std::vector<std::string> pairs;
    for (const Published& out : run.take()) {
      pairs.push_back(out["n"] + " " + out["flow.n"]);
    }
    std::ranges::sort(pairs);
    REQUIRE_FALSE(pairs.empty());
    REQUIRE((pairs == naive_pairs(times[0], times[1], before, after)));
  }
}

// Each record of `pumps` with its partners' numbers, or with `null`.
std::vector<std::string> naive_left_join(const std::vector<std::pair<bool, int>>& arrivals,
                                         bool latest) {
  std::vector<std::string> pairs;
  for (std::size_t p = 0; p < arrivals.size(); ++p) {
    std::vector<std::string> partners;
    for (std::size_t f = 0; f < (latest ? p : arrivals.size()); ++f) {
      const int age = arrivals[p].second - arrivals[f].second;
      if (!arrivals[f].first && (latest ? age < 3 : age <= 2 && age >= -1)) {
        partners.resize(latest ? 0 : partners.size());
        partners.push_back(std::to_string(f));
      }
    }
    partners.resize(arrivals[p].first ? std::max<std::size_t>(partners.size(), 1) : 0, "null");
    for (const std::string& partner : partners) {
      pairs.push_back(fmt::format("{} {}", p, partner));
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

TEST_CASE("joins that keep unmatched records equal a nested loop") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const bool latest = seed % 2 == 0;
    Harness run(
        joining(latest ? "latest: 3s, unmatched: keep" : "before: 2s, after: 1s, unmatched: keep"));
    std::vector<std::pair<bool, int>> arrivals;
    for (int i = 0, time = 0; i < 60; ++i, time += static_cast<int>(random() % 3)) {
      arrivals.emplace_back(random() % 3 != 0, time);
      run.send(time * kSecond, arrivals.back().first ? "pump/a" : "flow/a", numbered(time, i));
    }
    run.finish();
    std::vector<std::string> pairs;
    for (const Published& out : run.take()) {
      pairs.push_back(out["n"] + " " + out["flow.n"]);
    }
    std::ranges::sort(pairs);
    REQUIRE((pairs == naive_left_join(arrivals, latest)));
  }
}

TEST_CASE("an unmatched record leaves once no partner can come, and then nothing is kept") {
  Harness run(joining("within: 5s, unmatched: keep, as: f"));
  run.send(0, "pump/a", numbered(0, 1));
  run.send(0, "flow/b", numbered(0, 7));
  run.send(10 * kSecond, "pump/a", numbered(10, 2));
  run.send(15 * kSecond, "flow/a", numbered(15, 8));
  run.tick(8 * kDay);
  CHECK(run.said({"n", "f.n"}) == "10s out 1 null; 15s out 2 8");
  CHECK(run.engine().stats().pipelines[0].keys == 0);
}

TEST_CASE("a side whose clock is slow by up to max_skew finds its partners") {
  for (const int slow : {115, 130}) {
    Harness run(joining("within: 2s"));
    for (int now = 0; now <= slow; now += 5) {
      run.send(now * kSecond, "pump/a", numbered(now, now));
    }
    run.send(slow * kSecond, "flow/a", numbered(0, 7));
    CHECK(run.said({"n", "flow.n"}) == (slow == 115 ? "1m55s out 0 7" : ""));
  }
}

TEST_CASE("a latest-value join takes the last partner while it is young enough") {
  Harness run(joining("latest: 10s"));
  run.send(kMinute, "pump/a", numbered(0, 1));
  run.send(kMinute, "flow/a", numbered(1, 7));
  run.send(kMinute, "flow/a", numbered(2, 8));
  run.send(kMinute, "pump/a", numbered(11, 2));
  run.send(kMinute, "pump/a", numbered(12, 3));
  CHECK(run.said({"n", "flow.n"}) == "1m out 2 8");
}

TEST_CASE("a side whose clock is slow does not look absent, until it is") {
  for (const char* join : {"within: 2s, unmatched: keep", "latest: 15s, unmatched: keep"}) {
    CAPTURE(join);
    Harness run(joining(join));
    const auto unmatched_between = [&](int from, int until, bool with_flow) {
      for (int now = from; now < until; now += 10) {
        run.send(now * kSecond, "pump/a", numbered(now, now));
        if (with_flow) {
          run.send(now * kSecond, "flow/a", numbered(now - 40, now));
        }
      }
      return std::ranges::count_if(run.take(),
                                   [](const Published& out) { return out["flow"] == "null"; });
    };
    unmatched_between(100, 130, true);
    CHECK(unmatched_between(130, 300, true) == 0);
    unmatched_between(300, 400, false);
    CHECK(unmatched_between(400, 500, false) == 10);
  }
}

}  // namespace
}  // namespace weir::test
