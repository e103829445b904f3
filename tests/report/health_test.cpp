// Each measure against an oracle that looks at every second, from the log's own entries on.
#include "report/health.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "input/alarm_log.h"

namespace weir::test {
namespace {

// All in seconds.
struct Story {
  std::int64_t key = 0;
  std::int64_t raised = 0;
  std::int64_t cleared = 0;
  std::optional<std::int64_t> acknowledged;
  std::size_t severity = 0;
  bool is_held = false;
};

constexpr std::int64_t kFirstSecond = 100'000;
constexpr std::int64_t kEndSecond = 110'000;

// Bursts of short alarms, after a few long ones from the day before.
std::vector<Story> make_stories(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::uint64_t bound) {
    return static_cast<std::int64_t>(random() % bound);
  };
  std::vector<Story> stories;
  for (std::int64_t key = 100; key < 108; ++key) {
    stories.push_back({key, 10'000 + (below(16) * 1000), 95'000 + (below(20) * 1000)});
  }
  std::map<std::int64_t, std::int64_t> free_at;
  for (std::int64_t now = kFirstSecond - 500; now < kEndSecond + 500;) {
    now += 10 * below(below(12) == 0 ? 90 : 5);
    Story story{below(below(2) == 0 ? 3 : 20), now, now + 1 + below(25)};
    if (now >= free_at[story.key]) {
      free_at[story.key] = story.cleared + 1;
      story.acknowledged = below(3) == 0 ? std::optional(now + below(3000)) : std::nullopt;
      story.severity = static_cast<std::size_t>(below(3));
      story.is_held = below(10) == 0;
      stories.push_back(story);
    }
  }
  return stories;
}

// Each alarm starts as `info`, has a reminder, and then rises to its severity.
report::Health measured(const std::vector<Story>& stories) {
  struct Entry {
    std::string_view event;
    std::size_t story;
    std::size_t severity = 0;
    Value reminder;
  };
  std::multimap<std::int64_t, Entry> entries;
  for (std::size_t i = 0; i < stories.size(); ++i) {
    const Story& story = stories[i];
    const std::string_view raise = story.is_held ? "held_back" : "raised";
    entries.insert({story.raised, {raise, i}});
    entries.insert({story.raised, {raise, i, 0, Value::integer(1)}});
    entries.insert({story.cleared, {raise, i, story.severity}});
    entries.insert({story.cleared, {story.is_held ? "held_back_cleared" : "cleared", i}});
    if (story.acknowledged && !story.is_held) {
      entries.insert({*story.acknowledged, {"acknowledged", i}});
    }
  }
  const report::Period period(kFirstSecond * kSecond, kEndSecond * kSecond, {});
  report::AlarmRecorder recorder(period);
  for (const auto& [second, entry] : entries) {
    const std::array key{Member{"device", Value::integer(stories[entry.story].key)}};
    const std::array fields{
        Member{"alert", Value::text("warm")},
        Member{"key", Value::map(key)},
        Member{"alert_id", Value::integer(static_cast<std::int64_t>(entry.story))},
        Member{"severity", Value::text(plan::kSeverityNames.at(entry.severity))},
        Member{"held_by", Value::text("unless")},
        Member{"reminder", entry.reminder}};
    recorder.take(input::AlarmLog::entry_of({second * kSecond, entry.event, fields}),
                  Value::map(fields));
  }
  return measure_health(std::move(recorder).finish().excursions, period.since(), period.until());
}

void check_load(const std::vector<Story>& alarms, const report::Health& health) {
  std::vector<std::size_t> load(kEndSecond - kFirstSecond + 600);
  for (const Story& alarm : alarms) {
    for (std::int64_t later = 0; later < 600; ++later) {
      ++load[static_cast<std::size_t>(alarm.raised - kFirstSecond + later)];
    }
  }
  load.resize(kEndSecond - kFirstSecond);
  bool is_flood = false;
  std::size_t floods = 0;
  std::int64_t seconds = 0;
  for (const std::size_t count : load) {
    floods += !is_flood && count > 10 ? 1 : 0;
    is_flood = is_flood ? count >= 5 : count > 10;
    seconds += is_flood ? 1 : 0;
  }
  const auto total = static_cast<double>(load.size());
  CHECK(health.peak == std::ranges::max(load));
  CHECK(health.floods == floods);
  CHECK(health.flood_percent() == doctest::Approx(100 * static_cast<double>(seconds) / total));
  CHECK(health.alarms_per_interval() ==
        doctest::Approx(static_cast<double>(alarms.size()) / (total / 600)));
}

void check_sources(const std::vector<Story>& alarms, const report::Health& health) {
  std::map<std::int64_t, std::size_t> counts;
  std::set<std::string> chattering;
  for (const Story& alarm : alarms) {
    ++counts[alarm.key];
    if (std::ranges::count_if(alarms, [&](const Story& other) {
          return other.key == alarm.key && other.raised >= alarm.raised &&
                 other.raised < alarm.raised + 60;
        }) >= 3) {
      chattering.insert(std::to_string(alarm.key));
    }
  }
  double worst = 0;
  for (int place = 0; place < 10; ++place) {
    const auto most = std::ranges::max_element(counts, {}, [](auto& each) { return each.second; });
    worst += static_cast<double>(std::exchange(most->second, 0));
  }
  CHECK(health.worst_percent() ==
        doctest::Approx(100 * worst / static_cast<double>(alarms.size())));
  std::set<std::string> found;
  for (const report::Health::Source& source : health.chattering) {
    found.insert(source.key);
  }
  CHECK(found == chattering);
}

void check_stale(const std::vector<Story>& stories, const report::Health& health) {
  std::set<std::int64_t> ever;
  std::size_t most = 0;
  for (std::int64_t now = kFirstSecond; now < kEndSecond; now += 100) {
    std::size_t count = 0;
    for (const Story& story : stories) {
      if (story.raised + 86'400 <= now && now < story.cleared) {
        ++count;
        ever.insert(story.key);
      }
    }
    most = std::max(most, count);
  }
  CHECK(health.stale == ever.size());
  CHECK(health.most_stale_at_once == most);
}

void check_responses(const std::vector<Story>& alarms, const report::Health& health) {
  std::vector<Duration> waits;
  for (const Story& alarm : alarms) {
    if (alarm.acknowledged) {
      waits.push_back((*alarm.acknowledged - alarm.raised) * kSecond);
    }
  }
  std::ranges::sort(waits);
  CHECK(health.to_acknowledge == waits);
  while (waits.size() > 2) {
    waits = {waits.begin() + 1, waits.end() - 1};
  }
  CHECK(health.median_to_acknowledge() == (waits.front() + waits.back()) / 2);
  for (std::size_t severity = 0; severity < 3; ++severity) {
    const auto count = static_cast<double>(std::ranges::count(alarms, severity, &Story::severity));
    CHECK(health.severity_percent(static_cast<plan::Severity>(severity)) ==
          doctest::Approx(100 * count / static_cast<double>(alarms.size())));
  }
}

TEST_CASE("every measure agrees with a naive count") {
  std::array<std::size_t, 4> seen{};
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    const std::vector<Story> stories = make_stories(seed);
    std::vector<Story> alarms = stories;
    std::erase_if(alarms, [](const Story& each) {
      return each.is_held || each.raised < kFirstSecond || each.raised >= kEndSecond;
    });
    const report::Health health = measured(stories);
    CHECK(health.alarms == alarms.size());
    CHECK(std::cmp_equal(health.held_back, std::ranges::count_if(stories, [](const Story& each) {
                           return each.is_held && each.cleared >= kFirstSecond &&
                                  each.raised < kEndSecond;
                         })));
    check_load(alarms, health);
    check_sources(alarms, health);
    check_stale(stories, health);
    check_responses(alarms, health);
    seen = {seen[0] + health.floods, seen[1] + health.chattering.size(), seen[2] + health.stale,
            seen[3] + health.held_back};
  }
  CHECK(std::ranges::min(seen) >= 10);
}

TEST_CASE("a measure is judged against its target, unless there is too little to judge by") {
  const auto verdicts = [](const report::Health& health) {
    std::string line;
    for (const report::Measure& measure : measures_of(health)) {
      const char verdict = measure.is_met == true ? 'y' : 'n';
      line += measure.is_met ? verdict : '-';
    }
    return line;
  };
  CHECK(verdicts({}) == "-------");
  CHECK(verdicts({.observed = kDay}) == "yy-yy--");
  CHECK(verdicts({.observed = kDay,
                  .alarms = 288,
                  .in_flood = 863 * kSecond,
                  .worst = {{.alarms = 14}},
                  .most_stale_at_once = 4,
                  .by_severity = {230, 44, 14}}) == "yyyyyy-");
  CHECK(verdicts({.observed = kDay,
                  .alarms = 289,
                  .in_flood = 864 * kSecond,
                  .worst = {{.alarms = 15}},
                  .chattering = {{}},
                  .most_stale_at_once = 5,
                  .by_severity = {0, 289, 0}}) == "nnnnnn-");
}

}  // namespace
}  // namespace weir::test
