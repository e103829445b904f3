// Makes the report of a year of 200 sensors' daily rows, with 20 acknowledged alarms a day.
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "bench/report.h"
#include "input/alarm_log.h"
#include "report/report.h"
#include "store/history_writer.h"

namespace weir::bench {
namespace {

constexpr Time kNewYear = 1'767'225'600 * kSecond;
constexpr std::size_t kSensors = 200;
constexpr std::int64_t kDays = 365;
constexpr std::int64_t kAlarmsADay = 20;

std::string sensor_name(std::uint64_t number) { return fmt::format("freezer-{}", number); }

void write_rows(Time day, std::mt19937& random, store::HistoryWriter& writer) {
  std::vector<std::string> names(kSensors);
  std::vector<std::array<Member, 6>> fields(kSensors);
  std::vector<store::HistoryRow> rows;
  for (std::size_t i = 0; i < kSensors; ++i) {
    const double mean = -20 + (static_cast<double>(random() % 200) / 100);
    names[i] = sensor_name(i);
    fields[i] = {{{"device", Value::text(names[i])},
                  {"window_start", Value::time(day)},
                  {"window_end", Value::time(day + kDay)},
                  {"lowest", Value::real(mean - 1)},
                  {"mean", Value::real(mean)},
                  {"highest", Value::real(mean + 2)}}};
    rows.push_back({"daily", names[i], names[i], day + kDay, false, Value::map(fields[i])});
  }
  check(static_cast<bool>(writer.write(rows)), "the rows are written");
}

void write_alarms(Time day, std::mt19937& random, store::HistoryWriter& writer) {
  std::vector<store::LogEntry> entries;
  for (Time at = day; at < day + kDay; at += kDay / kAlarmsADay) {
    const std::string name = sensor_name(random() % kSensors);
    const std::string id = fmt::format("{:016x}", at);
    const std::array key{Member{"device", Value::text(name)}};
    const std::array fields{Member{"alert", Value::text("too_warm")},
                            Member{"key", Value::map(key)},
                            Member{"severity", Value::text("warning")},
                            Member{"alert_id", Value::text(id)},
                            Member{"message", Value::text("It is at -11.5 degrees")},
                            Member{"by", Value::text("night shift")},
                            Member{"why", Value::text("The door was left open")}};
    entries.push_back(input::AlarmLog::entry_of({at, "raised", fields}));
    entries.push_back(input::AlarmLog::entry_of({at + kMinute, "acknowledged", fields}));
    entries.push_back(input::AlarmLog::entry_of({at + kHour, "cleared", fields}));
  }
  check(static_cast<bool>(writer.write_log(entries, {0, day})), "the entries are written");
}

void measure_reports(const std::string& folder) {
  const report::Period year(kNewYear, kNewYear + (kDays * kDay), {});
  heading("A year of 200 sensors' daily rows, from the file to the last byte");
  for (const auto& [name, write] :
       {std::pair("HTML", &report::report_html), std::pair("JSON", &report::report_json),
        std::pair("CSV", &report::report_csv)}) {
    std::size_t bytes = 0;
    const auto work = [&, writer = write] {
      Result<report::Archive> archive = report::Archive::open(folder, {});
      const Result<report::Report> made = make_report(*archive, year, "", year.until());
      check(made->tables.at(0).keys.size() == kSensors, "every sensor is in the report");
      bytes = writer(*made).size();
    };
    figure(name, best_ns(1, work, 2) / 1e9, "s", at_most(3));
    figure("  its size", static_cast<double>(bytes) / (1 << 20), "MiB");
  }
}

}  // namespace
}  // namespace weir::bench

int main() {
  using namespace weir;
  std::string folder = (std::filesystem::temp_directory_path() / "weir-XXXXXX").string();
  check(::mkdtemp(folder.data()) != nullptr, "a folder can be made");
  {
    store::HistoryWriter writer(store::real_files(), folder, {}, 0);
    std::mt19937 random(1);
    for (Time day = 0; day < bench::kDays; ++day) {
      bench::write_rows(bench::kNewYear + (day * kDay), random, writer);
      bench::write_alarms(bench::kNewYear + (day * kDay), random, writer);
    }
  }
  bench::measure_reports(folder);
  std::filesystem::remove_all(folder);
}
