#include "report/report.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <random>

#include "base/time_text.h"
#include "control/protocol.h"
#include "input/alarm_log.h"
#include "store/history_writer.h"

namespace weir::test {
namespace {

Time instant(std::string_view text) { return read_time(Value::text(text))->time; }

report::Period period_of(const report::PeriodText& text) {
  const Result<report::Period> period = report::Period::read(text, instant("2027-06-01T12:00:00Z"));
  REQUIRE(period);
  return *period;
}

// A state folder with the table `daily`, whose key is `device`.
class HistoryRig {
 public:
  HistoryRig() { REQUIRE(::mkdtemp(folder_.data()) != nullptr); }
  HistoryRig(const HistoryRig&) = delete;
  HistoryRig& operator=(const HistoryRig&) = delete;
  ~HistoryRig() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  void add_row(std::string_view device, Time start, Time end, Member reading) {
    const std::span<Member> fields = arena_.allocate<Member>(3);
    fields[0] = {"device", Value::text(arena_.copy(device))};
    fields[1] = {"window_start", Value::time(start)};
    fields[2] = reading;
    rows_.push_back({"daily", arena_.copy(std::to_string(rows_.size())), arena_.copy(device), end,
                     false, Value::map(fields)});
  }

  void add_event(Time at, std::string_view event, std::string_view device,
                 std::vector<Member> fields) {
    const std::array key{Member{"device", Value::text(device)}};
    fields.push_back({"key", Value::map(key)});
    fields.push_back({"alert", Value::text("warm")});
    entries_.push_back(input::AlarmLog::entry_of({at, event, fields}));
  }

  report::Archive archive() {
    store::HistoryWriter writer(store::real_files(), folder_, {}, 0);
    REQUIRE(writer.write(rows_));
    REQUIRE(writer.write_log(entries_, {0, 0}));
    const auto unstored = control::Document::parse(R"({"tables": [{"table": "daily",
      "key": ["device"], "windowed": true, "listed": [{"device": "dead"}],
      "unrelated": ["pumps"]}]})");
    Result<report::Archive> opened = report::Archive::open(folder_, unstored->root());
    REQUIRE(opened);
    return std::move(*opened);
  }

  report::Report report_of(const report::Period& period) {
    report::Archive opened = archive();
    Result<report::Report> made = make_report(opened, period, "", period.until());
    REQUIRE(made);
    return std::move(*made);
  }

 private:
  std::string folder_ = (std::filesystem::temp_directory_path() / "weir-XXXXXX").string();
  Arena arena_;
  std::vector<store::HistoryRow> rows_;
  std::vector<store::LogEntry> entries_;
};

// For each key, its label and a letter for each day's status.
std::string days_in(const report::Report& made) {
  std::string line;
  for (const report::KeyRecord& key : made.tables.at(0).keys) {
    line += (line.empty() ? "" : " ") + report::key_label(key.key) + ":";
    for (const report::Day& day : key.days) {
      line += std::string_view("-?c#").at(static_cast<std::size_t>(day.status));
    }
  }
  return line;
}

TEST_CASE("a period is read in its zone, and ends now at the latest") {
  const report::Period march = period_of({.month = "2027-03", .timezone = "Europe/Berlin"});
  CHECK(march.exact_text(march.since()) == "2027-03-01T00:00:00+01:00");
  CHECK(march.exact_text(march.until()) == "2027-04-01T00:00:00+02:00");
  CHECK(march.days() == 31);
  CHECK(march.day_end(27) - march.day_start(27) == 23 * kHour);
  CHECK(period_of({.month = "2026-12", .timezone = "UTC"}).until() ==
        instant("2027-01-01T00:00:00Z"));
  CHECK(period_of({"2027-05-30", "", "", "-03:30"}).since() == instant("2027-05-30T03:30:00Z"));
  CHECK(period_of({"2d", "2028-01-01", "", "UTC"}).days() == 3);
  for (const report::PeriodText& bad :
       std::vector<report::PeriodText>{{},
                                       {"7"},
                                       {"1d", "2d"},
                                       {"1d", "soon"},
                                       {"1d", "", "2027-01"},
                                       {"1900-01-01"},
                                       {.month = "2027-13"},
                                       {.month = "2027-07"},
                                       {"1d", "", "", "Mars/Base"}}) {
    CAPTURE(bad.since + bad.until + bad.month);
    CHECK(!report::Period::read(bad, instant("2027-06-01T12:00:00Z")));
  }
}

TEST_CASE_FIXTURE(HistoryRig, "rows fall on their local day, as a naive count has it") {
  const report::Period period = period_of({"2027-03-25", "2027-03-31", "", "Europe/Berlin"});
  std::mt19937_64 random(1);
  std::map<std::string, std::vector<double>> expected;
  for (Time start = period.since() - kDay; start < period.until() + kDay; start += kHour) {
    for (const std::string device : {"a", "b"}) {
      if (const auto value = static_cast<double>(random() % 100); value < 70) {
        add_row(device, start, start + kHour, {"t", Value::real(value)});
        expected[device + period.date_text(start)].push_back(value);
      }
    }
  }
  const report::Report made = report_of(period);
  REQUIRE(days_in(made) == "a:###### b:###### dead:------");
  for (const report::KeyRecord& key : made.tables[0].keys) {
    for (std::size_t number = 0; number < key.days.size(); ++number) {
      const std::vector<double>& values =
          expected[key.key[0] + period.date_text(period.day_start(number))];
      std::vector<double> found;
      double sum = 0;
      for (const report::DayRow& row : key.days[number].rows) {
        sum += found.emplace_back(row.cells[0].number());
      }
      REQUIRE(found == values);
      for (const report::Summary& summary : key.days[number].summaries) {
        CHECK(summary.min == std::ranges::min(values));
        CHECK(summary.max == std::ranges::max(values));
        CHECK(summary.mean == doctest::Approx(sum / static_cast<double>(values.size())));
      }
    }
  }
}

TEST_CASE_FIXTURE(HistoryRig, "no day and no device that should have data is left out") {
  const Time first = instant("2027-05-29T00:00:00Z");
  const Member reading{"t", Value::integer(4)};
  add_row("f10", first, first + kDay, reading);
  add_row("f10", first + kDay, first + (2 * kDay), {"t", Value()});
  add_row("f10", first + (2 * kDay), first + (3 * kDay), reading);
  add_row("f2", first - (9 * kDay), first - (8 * kDay), reading);
  add_row("scrapped", first - (9 * kDay), first - (8 * kDay), reading);
  add_row("weekly", first - (5 * kDay), first + (2 * kDay), reading);
  add_event(first - kDay, "forgotten", "scrapped", {});
  add_event(first + kDay, "raised", "new", {{"alert_id", Value::text("1")}});
  add_event(first + kDay, "raised", "pump",
            {{"alert_id", Value::text("2")}, {"pipeline", Value::text("pumps")}});
  for (const std::string zone : {"UTC", "America/New_York", "Asia/Tokyo"}) {
    CAPTURE(zone);
    const report::Report made = report_of(period_of({"2027-05-29", "", "", zone}));
    CHECK(days_in(made) == "dead:---? f2:---? f10:#-#? new:---? weekly:#c-?");
    REQUIRE(made.other_excursions.size() == 1);
    CHECK(made.alarms.excursions.at(made.other_excursions[0]).label() == "pump");
  }
}

TEST_CASE_FIXTURE(HistoryRig, "an excursion has what happened before and after the period") {
  const report::Period period = period_of({.month = "2027-01", .timezone = "UTC"});
  const Member id{"alert_id", Value::text("1")};
  add_event(period.since() - kDay, "raised", "dead", {id, {"reason", Value::text("no_data")}});
  add_event(period.until() + kHour, "cleared", "dead", {id});
  add_event(period.until() + kDay, "acknowledged", "dead",
            {id, {"by", Value::text("ann")}, {"why", Value::text("new probe")}});
  add_event(period.until() + kDay, "raised", "dead", {{"alert_id", Value::text("2")}});
  const report::Report made = report_of(period);
  REQUIRE(made.tables[0].keys.at(0).excursions.size() == 1);
  const report::Excursion& excursion = made.alarms.excursions.at(0);
  CHECK(excursion.no_data);
  CHECK(excursion.ended - excursion.began == (32 * kDay) + kHour);
  CHECK(excursion.acknowledgement()->why == "new probe");
  CHECK(made.health.alarms == 0);
  CHECK(made.health.stale == 1);
  CHECK(made.caveats.empty());
}

TEST_CASE("a start with a wrong clock is not reported as weeks of downtime") {
  const report::Period period = period_of({.month = "2027-01", .timezone = "UTC"});
  const Time stopped = period.since() + kDay;
  for (const Time wrong : {stopped + (40 * kDay), Time{0}}) {
    CAPTURE(wrong);
    HistoryRig rig;
    rig.add_event(stopped, "reloaded", "", {});
    rig.add_event(wrong, "down", "", {{"since", Value::time(stopped)}});
    rig.add_event(stopped + kHour, "down", "", {{"since", Value::time(wrong + kMinute)}});
    Duration down = 0;
    const report::Report made = rig.report_of(period);
    for (const report::Outage& outage : made.alarms.outages) {
      down += outage.until - outage.since;
    }
    CHECK(down == kHour);
  }
}

TEST_CASE("a power cut is reported in full, also if the clock is set only after the start") {
  const report::Period period = period_of({.month = "2027-01", .timezone = "UTC"});
  const Time stopped = period.since() + kDay;
  for (const Time booted : {stopped + kMinute, stopped - kHour, Time{0}}) {
    CAPTURE(booted);
    HistoryRig rig;
    rig.add_event(booted, "down", "", {{"since", Value::time(stopped)}});
    rig.add_event(stopped + (5 * kHour) + kMinute, "clock_stepped", "",
                  {{"from", Value::time(booted + kMinute)}});
    rig.add_event(stopped + (9 * kDay), "clock_stepped", "",
                  {{"from", Value::time(stopped + (8 * kDay))}});
    Duration down = 0;
    const report::Report made = rig.report_of(period);
    for (const report::Outage& outage : made.alarms.outages) {
      down += outage.until - outage.since;
    }
    CHECK(down == 5 * kHour);
  }
}

TEST_CASE("a wrong clock at the first start does not decide when the log begins") {
  const report::Period period = period_of({.month = "2027-01", .timezone = "UTC"});
  for (const Time wrong : {period.since() + (40 * kDay), Time{0}}) {
    CAPTURE(wrong);
    HistoryRig rig;
    rig.add_event(wrong, "started", "", {});
    rig.add_event(period.since() + kDay, "raised", "a", {{"alert_id", Value::text("1")}});
    const report::Report made = rig.report_of(period);
    CHECK(made.alarms.log_begins == period.since() + kDay);
    CHECK(made.health.alarms == 1);
  }
}

TEST_CASE_FIXTURE(HistoryRig, "users' text stays text in the page and in a spreadsheet") {
  constexpr std::string_view kOdd = "=1+1<img src=\"x\">{}";
  const Value odd = Value::text(kOdd);
  const report::Period period = period_of({.month = "2027-01", .timezone = "UTC"});
  const Time at = period.since();
  add_row(kOdd, at, at + kDay, {kOdd, Value::real(-1.5)});
  add_row(kOdd, at + kDay, at + (2 * kDay), {kOdd, odd});
  const std::array ids{odd};
  for (const std::string_view event :
       {"raised", "notified", "shelved", "acknowledged", "cleared", "limit_changed", "deaf"}) {
    std::vector<Member> fields = {{"alert_ids", Value::list(ids)}};
    for (const std::string_view name : {"alert_id", "message", "by", "why", "reason", "contact",
                                        "column", "old", "new", "broker"}) {
      fields.push_back({name, odd});
    }
    add_event(at, event, kOdd, fields);
  }
  const report::Report made = report_of(period);
  const std::string html = report_html(made);
  CHECK(html.find("<img") == std::string::npos);
  CHECK(html.find("\"x\"") == std::string::npos);
  CHECK(html.find("=1+1&#60;img src=&#34;x&#34;&#62;{}") != std::string::npos);
  const std::string csv = report_csv(made);
  CHECK(csv.find(",\"=") == std::string::npos);
  CHECK(csv.find(",=") == std::string::npos);
  CHECK(csv.find(",\"'=1+1") != std::string::npos);
  CHECK(csv.find(",-1.5\n") != std::string::npos);
  CHECK(control::Document::parse(report_json(made)));
}

TEST_CASE_FIXTURE(HistoryRig, "a series is thinned without losing a peak") {
  for (std::int64_t hour = 0; hour < 1000; ++hour) {
    add_row("a", hour * kHour, (hour + 1) * kHour, {"t", Value::integer(hour == 700 ? 501 : 1)});
  }
  add_row("b", 0, kHour, {"t", Value::integer(7)});
  report::Archive opened = archive();
  const Result<std::string> json = series_json(opened, {"daily", "a", 0, 1000 * kHour, 2});
  REQUIRE(json);
  const auto answer = control::Document::parse(*json);
  const std::span<const Value> series = (*answer)["series"].as_list();
  REQUIRE(series.size() == 1);
  const std::span<const Value> points = series[0].member("points").as_list();
  REQUIRE(points.size() == 2);
  CHECK(points[0].as_list()[3].number() == 1);
  CHECK(points[1].as_list()[2].number() == doctest::Approx(2));
  CHECK(points[1].as_list()[3].number() == 501);
  CHECK(!series_json(opened, {"hourly", "a", 0, kHour}));
}

TEST_CASE_FIXTURE(HistoryRig, "a report says so if the log has lost entries of its period") {
  const report::Period period = period_of({.month = "2027-01", .timezone = "UTC"});
  add_event(period.since(), "started", "", {});
  add_event(period.since() + kDay, "entries_lost", "", {{"message", Value::text("7 are lost")}});
  CHECK(
      report_of(period).caveats ==
      std::vector<std::string>{"The alarm log has a gap before 2027-01-02 00:00:00: 7 are lost."});
}

}  // namespace
}  // namespace weir::test
