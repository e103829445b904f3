// Timetables against a list of every stretch that their entries have, around changes of the clocks.
#include "plan/timetable.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "base/time_text.h"

namespace weir::plan {
namespace {

constexpr Duration kQuarter = 15 * kMinute;
constexpr int kQuartersADay = 96;
constexpr int kDaysLooked = 10;

Time instant(std::string_view text) { return read_time(Value::text(text))->time; }

std::vector<TimetableEntry> entries_of(const std::vector<std::string>& texts) {
  std::vector<TimetableEntry> entries;
  for (const std::string& text : texts) {
    const Result<TimetableEntry> entry = parse_timetable_entry(text);
    REQUIRE_MESSAGE(entry, text);
    entries.push_back(*entry);
  }
  return entries;
}

Timetable timetable_of(std::string_view zone, const std::vector<std::string>& times,
                       const std::vector<std::string>& except = {}) {
  return {*TimeZone::find(zone), entries_of(times), entries_of(except)};
}

std::string edges_of(const Timetable& timetable, std::string_view from, int count) {
  std::string text;
  for (Time time = instant(from); count > 0 && time != kNever; --count) {
    time = timetable.next_edge(time);
    text += (text.empty() ? "" : " ") + (time == kNever ? "never" : format_time(time));
  }
  return text;
}

struct ClockChange {
  std::string_view zone;
  CivilTime day;  // Four days before it.
};

// An hour and half an hour each way, a skipped midnight, a repeated one, and a skipped day.
constexpr auto kClockChanges = std::to_array<ClockChange>({{"Europe/Berlin", {2026, 3, 25}},
                                                           {"Europe/Berlin", {2026, 10, 21}},
                                                           {"Australia/Lord_Howe", {2026, 4, 1}},
                                                           {"Australia/Lord_Howe", {2026, 9, 30}},
                                                           {"America/Sao_Paulo", {2018, 10, 31}},
                                                           {"America/Sao_Paulo", {2019, 2, 13}},
                                                           {"Pacific/Apia", {2011, 12, 26}}});

// Random entries, as text and as the quarters of an hour that they cover.
class NaiveEntries {
 public:
  NaiveEntries(const ClockChange& change, std::mt19937& random, int count)
      : zone_(*TimeZone::find(change.zone)), first_day_(change.day), random_(random) {
    for (int i = 0; i < count; ++i) {
      add();
    }
  }

  bool contains(Time time) const {
    return std::ranges::any_of(
        stretches_, [&](const auto& each) { return each.first <= time && time < each.second; });
  }

  std::vector<std::string> texts;

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  // Most edges are at night, where the clocks change.
  int pick_quarter() { return pick(3) > 0 ? (pick(20) + 92) % kQuartersADay : pick(kQuartersADay); }

  CivilTime civil(int day, int quarter) const {
    return {first_day_.year, first_day_.month, first_day_.day + day, 0, 15 * quarter};
  }
  TimeZone::Local date_of(int day) const {
    return TimeZone().local(TimeZone().instants(civil(day, 0)).earlier);
  }
  std::string date_text(int day) const {
    const CivilTime date = date_of(day).civil;
    return fmt::format("{}-{:02}-{:02}", date.year, date.month, date.day);
  }

  void add() {
    constexpr auto kNames =
        std::to_array<std::string_view>({"mon", "tue", "wed", "thu", "fri", "sat", "sun"});
    const int kind = pick(3);
    const int first = pick(7);
    const int more = pick(2) * pick(6);
    std::string text;
    if (kind == 1) {
      text = fmt::format("{}-{} ", kNames.at(first), kNames.at((first + more) % 7));
    } else if (kind == 2) {
      text = date_text(first) + (more > 0 ? ".." + date_text(first + more) : "") + " ";
    }
    const bool has_hours = kind == 0 || pick(4) > 0;
    const int from = has_hours ? pick_quarter() : 0;
    const int until = has_hours ? pick_quarter() + 1 : kQuartersADay;
    if (has_hours) {
      text += fmt::format("{:02}:{:02}-{:02}:{:02}", from / 4, from % 4 * 15, until / 4,
                          until % 4 * 15);
    }
    texts.push_back(text);
    for (int day = -3; day < kDaysLooked + 3; ++day) {
      const bool by_weekday = (date_of(day).weekday - 1 - first + 7) % 7 <= more;
      const bool by_date = day >= first && day <= first + more;
      if (kind == 0 || (kind == 1 ? by_weekday : by_date)) {
        stretches_.emplace_back(zone_.instants(civil(day, from)).earlier,
                                zone_.instants(civil(until > from ? day : day + 1, until)).earlier);
      }
    }
  }

  TimeZone zone_;
  CivilTime first_day_;
  std::mt19937& random_;
  std::vector<std::pair<Time, Time>> stretches_;
};

TEST_CASE("a timetable agrees with a list of its stretches, however the clocks change") {
  int edges = 0;
  for (unsigned seed = 0; seed < 42; ++seed) {
    std::mt19937 random(seed);
    const ClockChange& change = kClockChanges.at(seed % kClockChanges.size());
    const NaiveEntries times(change, random, 1 + static_cast<int>(seed % 4));
    const NaiveEntries except(change, random, static_cast<int>(seed % 3));
    const Timetable timetable = timetable_of(change.zone, times.texts, except.texts);
    CAPTURE(seed);
    const Time start = TimeZone().instants(change.day).earlier;
    const Time end = start + (kDaysLooked * kDay);
    const auto is_inside = [&](Time time) {
      return times.contains(time) && !except.contains(time);
    };
    // Backwards, so that the next edge is always known.
    Time next_edge = end + 1;
    bool later = is_inside(end);
    for (Time quarter = end - kQuarter; quarter >= start; quarter -= kQuarter) {
      const bool inside = is_inside(quarter);
      if (std::exchange(later, inside) != inside) {
        next_edge = quarter + kQuarter;
        ++edges;
      }
      const Time time = quarter + (random() % 2 == 0 ? 0 : kQuarter - 1);
      REQUIRE_MESSAGE(timetable.contains(time) == inside, format_time(time));
      REQUIRE_MESSAGE(std::min(timetable.next_edge(time), end + 1) == next_edge, format_time(time));
    }
  }
  CHECK(edges > 300);
}

TEST_CASE("an edge falls at the end of a skipped hour, and in the first of a repeated one") {
  CHECK(edges_of(timetable_of("Europe/Berlin", {"02:30-04:00"}), "2026-03-28T12:00:00Z", 2) ==
        "2026-03-29T01:00:00Z 2026-03-29T02:00:00Z");
  const Timetable brief = timetable_of("Europe/Berlin", {"02:15-02:45"});
  CHECK(edges_of(brief, "2026-03-28T12:00:00Z", 1) == "2026-03-30T00:15:00Z");
  CHECK(edges_of(brief, "2026-10-24T12:00:00Z", 3) ==
        "2026-10-25T00:15:00Z 2026-10-25T00:45:00Z 2026-10-26T01:15:00Z");
}

TEST_CASE("the next edge may be centuries away, or never come") {
  CHECK(edges_of(timetable_of("UTC", {"mon-sun"}, {"9000-01-01"}), "2026-01-01T00:00:00Z", 3) ==
        "9000-01-01T00:00:00Z 9000-01-02T00:00:00Z never");
  CHECK(edges_of(timetable_of("UTC", {"sat"}, {"fri-sun"}), "2026-01-01T00:00:00Z", 1) == "never");
  CHECK(Timetable().next_edge(0) == kNever);
}

TEST_CASE("the usual week of a timetable has no dates and no zone") {
  const Timetable week =
      timetable_of("Asia/Tokyo", {"Saturday 14:00 - 16:00", "1970-01-06"}).weekly();
  CHECK(Timetable::weekly_text(week.next_edge(Timetable::kMonday)) == "sat 14:00");
}

TEST_CASE("what is no entry of a timetable is refused") {
  for (const std::string_view text :
       {"", "mo", "mon-", "mon tue", "7-9", "07:00", "07:00-25:00", "24:00-01:00", "07:60-08:00",
        "2026-02-30", "2026-13-01", "2026-03-02..2026-03-01", "07:00-08:00 mon", "12/24/2026"}) {
    CHECK_MESSAGE(!parse_timetable_entry(text), text);
  }
}

}  // namespace
}  // namespace weir::plan
