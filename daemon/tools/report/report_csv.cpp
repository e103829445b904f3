// One sheet, so that any program can read it. Its first column says what a line is.
#include <fmt/format.h>

#include <array>
#include <initializer_list>
#include <utility>

#include "base/csv_cell.h"
#include "base/value_text.h"
#include "report/report.h"

namespace weir::report {
namespace {

class CsvReport {
 public:
  CsvReport(const Report& report, std::string& text) : report_(report), text_(text) {}

  void write() {
    write_header();
    std::size_t first_column = kHeadings.size();
    for (const TableRecord& table : report_.tables) {
      for (const KeyRecord& key : table.keys) {
        for (std::size_t day = 0; day < key.days.size(); ++day) {
          write_day(table, key, day, first_column);
        }
        write_excursions(table.name, key.excursions);
      }
      first_column += table.columns.size();
    }
    write_excursions("", report_.other_excursions);
    write_health();
    write_events();
  }

 private:
  enum Column : std::uint8_t {
    kSection,
    kTable,
    kKey,
    kDate,
    kStart,
    kTime,
    kStatus,
    kName,
    kValue,
    kTarget,
    kBy,
    kWhy,
    kDetails
  };
  static constexpr auto kHeadings =
      std::to_array<std::string_view>({"section", "table", "key", "day", "start", "time", "status",
                                       "name", "value", "target", "by", "why", "details"});

  using Cells = std::initializer_list<std::pair<Column, std::string_view>>;

  void set(Cells cells) {
    for (const auto& [column, text] : cells) {
      line_[column] = text;
    }
  }
  void end_line(Cells cells = {}) {
    set(cells);
    for (std::string& cell : line_) {
      text_.append(cell.empty() ? "" : csv_cell(cell)).push_back(',');
      cell.clear();
    }
    text_.back() = '\n';
  }
  std::string local(Time time) const {
    return time == kNever ? "" : report_.period.exact_text(time);
  }

  void write_header() {
    line_.assign(kHeadings.begin(), kHeadings.end());
    for (const TableRecord& table : report_.tables) {
      for (const std::string& column : table.columns) {
        line_.push_back(table.name + "." + column);
      }
    }
    end_line();
  }

  void write_day(const TableRecord& table, const KeyRecord& key, std::size_t number,
                 std::size_t first_column) {
    const Day& day = key.days[number];
    const auto end_day_line = [&] {
      end_line({{kSection, "day"},
                {kTable, table.name},
                {kKey, key_label(key.key)},
                {kDate, report_.period.date_text(report_.period.day_start(number))},
                {kStatus, day.status_text()}});
    };
    if (day.row_count == 0) {
      end_day_line();
      return;
    }
    for (const DayRow& row : day.rows) {
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        line_[first_column + i] = row.cells[i].is_null() ? "" : to_text(row.cells[i]);
      }
      set({{kStart, local(row.start == row.end ? kNever : row.start)}, {kTime, local(row.end)}});
      end_day_line();
    }
    if (table.lists_rows) {
      return;
    }
    for (const auto& [name, part] :
         {std::pair("min", &Summary::min), std::pair("mean", &Summary::mean),
          std::pair("max", &Summary::max)}) {
      set_summaries(day, part, first_column);
      set({{kName, name}, {kValue, std::to_string(day.row_count)}});
      end_day_line();
    }
  }

  void set_summaries(const Day& day, double Summary::* part, std::size_t first_column) {
    for (std::size_t i = 0; i < day.summaries.size(); ++i) {
      const Summary& summary = day.summaries[i];
      line_[first_column + i] = summary.count == 0 ? "" : to_text(Value::real(summary.*part));
    }
  }

  void write_excursions(std::string_view table, const std::vector<std::size_t>& places) {
    for (const std::size_t place : places) {
      const Excursion& each = report_.alarms.excursions[place];
      const auto end_line_of = [&](std::string_view section, Cells cells) {
        set(cells);
        end_line({{kSection, section},
                  {kTable, table},
                  {kKey, each.label()},
                  {kDate, report_.period.date_text(each.began)},
                  {kStart, local(each.began)},
                  {kName, each.alert}});
      };
      if (const Action* action = each.acknowledgement()) {
        set({{kBy, action->by}, {kWhy, action->why}});
      }
      const bool is_held = each.raised_at == kNever && !each.held_by.empty();
      end_line_of("excursion",
                  {{kTime, local(each.ended)},
                   {kStatus, is_held ? "held back by " + each.held_by : "raised"},
                   {kValue, plan::kSeverityNames.at(static_cast<std::size_t>(each.severity))},
                   {kDetails, each.no_data ? "no data; " + each.message : each.message}});
      for (const Action& action : each.actions) {
        end_line_of("action", {{kTime, local(action.at)},
                               {kStatus, action.event},
                               {kBy, action.by},
                               {kWhy, action.why}});
      }
    }
  }

  void write_health() {
    for (const Measure& measure : measures_of(report_.health)) {
      if (measure.is_met) {
        set({{kStatus, *measure.is_met ? "met" : "not met"}});
      }
      end_line({{kSection, "health"},
                {kName, measure.name},
                {kValue, measure.value ? to_text(Value::real(*measure.value)) : measure.value_text},
                {kTarget, measure.target},
                {kDetails, measure.remark}});
    }
    for (const auto& [section, sources] : {std::pair("worst", &report_.health.worst),
                                           std::pair("chattering", &report_.health.chattering)}) {
      for (const Health::Source& source : *sources) {
        end_line({{kSection, section},
                  {kKey, source.key},
                  {kName, source.alert},
                  {kValue, std::to_string(source.alarms)}});
      }
    }
  }

  void write_events() {
    for (const Outage& outage : report_.alarms.outages) {
      end_line({{kSection, "outage"},
                {kDate, report_.period.date_text(outage.since)},
                {kStart, local(outage.since)},
                {kTime, local(outage.until)},
                {kStatus, outage.event},
                {kDetails, outage.cause}});
    }
    for (const Change& change : report_.alarms.changes) {
      end_line({{kSection, "change"},
                {kKey, change.key},
                {kDate, report_.period.date_text(change.at)},
                {kTime, local(change.at)},
                {kStatus, change.event},
                {kName, change.subject},
                {kBy, change.by},
                {kWhy, change.why},
                {kDetails, change.details}});
    }
    for (const std::string& caveat : report_.caveats) {
      end_line({{kSection, "caveat"}, {kDetails, caveat}});
    }
  }

  const Report& report_;
  std::string& text_;
  std::vector<std::string> line_;
};

}  // namespace

std::string report_csv(const Report& report) {
  std::string text;
  CsvReport(report, text).write();
  return text;
}

}  // namespace weir::report
