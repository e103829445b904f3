#include "base/json_writer.h"
#include "control/protocol.h"
#include "report/report.h"

namespace weir::report {
namespace {

using control::write_count;

class JsonReport {
 public:
  JsonReport(const Report& report, std::string& text) : report_(report), json_(text) {}

  void write() {
    json_.begin_object();
    time("since", report_.period.since());
    time("until", report_.period.until());
    json_.key("timezone").text(report_.period.zone().name());
    time("made", report_.made);
    time("log_begins", report_.alarms.log_begins);
    texts("caveats", report_.caveats);
    write_health(report_.health);
    objects("tables", report_.tables, [&](const TableRecord& table) { write_table(table); });
    write_excursions("other_excursions", report_.other_excursions);
    objects("outages", report_.alarms.outages, [&](const Outage& outage) {
      json_.key("event").text(outage.event);
      text("cause", outage.cause);
      time("since", outage.since);
      time("until", outage.until);
    });
    json_.key("changes").begin_list();
    for (const Change& change : report_.alarms.changes) {
      json_.raw(change.json);
    }
    json_.end_list();
    json_.end_object();
  }

 private:
  void time(std::string_view name, Time value) {
    text(name, value == kNever ? "" : report_.period.exact_text(value));
  }
  void text(std::string_view name, std::string_view value) {
    json_.key(name).value(value.empty() ? Value() : Value::text(value));
  }
  void texts(std::string_view name, const std::vector<std::string>& values) {
    json_.key(name).begin_list();
    for (const std::string& value : values) {
      json_.text(value);
    }
    json_.end_list();
  }
  void objects(std::string_view name, const auto& items, const auto& write_members) {
    json_.key(name).begin_list();
    for (const auto& item : items) {
      json_.begin_object();
      write_members(item);
      json_.end_object();
    }
    json_.end_list();
  }

  void write_health(const Health& health) {
    json_.key("health").begin_object();
    objects("measures", measures_of(health), [&](const Measure& measure) {
      json_.key("name").text(measure.name);
      json_.key("value").value(measure.value ? Value::real(*measure.value) : Value());
      json_.key("text").text(measure.value_text);
      text("target", measure.target);
      json_.key("met").value(measure.is_met ? Value::boolean(*measure.is_met) : Value());
    });
    json_.key("observed_seconds").real(to_seconds(health.observed));
    write_count(json_, "alarms", health.alarms);
    write_count(json_, "held_back", health.held_back);
    write_count(json_, "most_in_10_minutes", health.peak);
    write_count(json_, "floods", health.floods);
    json_.key("flood_seconds").real(to_seconds(health.in_flood));
    write_count(json_, "stale", health.stale);
    write_count(json_, "acknowledged", health.to_acknowledge.size());
    json_.key("severities").begin_object();
    for (std::size_t i = 0; i < health.by_severity.size(); ++i) {
      write_count(json_, plan::kSeverityNames.at(i), health.by_severity.at(i));
    }
    json_.end_object();
    const auto write_source = [&](const Health::Source& source) {
      json_.key("alert").text(source.alert);
      json_.key("key").text(source.key);
      write_count(json_, "alarms", source.alarms);
    };
    objects("worst", health.worst, write_source);
    objects("chattering", health.chattering, write_source);
    json_.end_object();
  }

  void write_table(const TableRecord& table) {
    json_.key("table").text(table.name);
    texts("key_fields", table.key_fields);
    texts("columns", table.columns);
    objects("keys", table.keys, [&](const KeyRecord& key) {
      json_.key("key").text(key_label(key.key));
      json_.key("has_data").boolean(key.has_data());
      write_count(json_, "days_without_data", key.days_without_data());
      std::size_t number = 0;
      objects("days", key.days, [&](const Day& day) { write_day(table, number++, day); });
      write_excursions("excursions", key.excursions);
    });
  }

  void write_day(const TableRecord& table, std::size_t number, const Day& day) {
    json_.key("day").text(report_.period.date_text(report_.period.day_start(number)));
    json_.key("status").text(day.status_name());
    write_count(json_, "row_count", day.row_count);
    if (table.lists_rows) {
      objects("rows", day.rows, [&](const DayRow& row) { write_row(table, row); });
    }
    if (day.row_count > 1 || !table.lists_rows) {
      write_summaries(table, day);
    }
  }

  void write_row(const TableRecord& table, const DayRow& row) {
    if (row.start != row.end) {
      time("start", row.start);
    }
    time("time", row.end);
    json_.key("values").begin_object();
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      json_.key(table.columns[column]).value(row.cells[column]);
    }
    json_.end_object();
  }

  void write_summaries(const TableRecord& table, const Day& day) {
    json_.key("summary").begin_object();
    for (std::size_t column = 0; column < day.summaries.size(); ++column) {
      if (const Summary& summary = day.summaries[column]; summary.count > 0) {
        json_.key(table.columns[column]).begin_object();
        json_.key("min").real(summary.min);
        json_.key("mean").real(summary.mean);
        json_.key("max").real(summary.max);
        json_.end_object();
      }
    }
    json_.end_object();
  }

  void write_excursions(std::string_view name, const std::vector<std::size_t>& places) {
    objects(name, places, [&](std::size_t place) {
      const Excursion& excursion = report_.alarms.excursions[place];
      json_.key("alert").text(excursion.alert);
      json_.key("key").text(excursion.label());
      json_.key("alert_id").text(excursion.id);
      json_.key("severity")
          .text(plan::kSeverityNames.at(static_cast<std::size_t>(excursion.severity)));
      json_.key("no_data").boolean(excursion.no_data);
      text("message", excursion.message);
      time("began", excursion.began);
      time("raised", excursion.raised_at);
      time("ended", excursion.ended);
      text("ending", excursion.ending);
      text("held_by", excursion.held_by);
      texts("told", excursion.told);
      objects("actions", excursion.actions, [&](const Action& action) {
        json_.key("event").text(action.event);
        time("at", action.at);
        json_.key("by").text(action.by);
        json_.key("why").text(action.why);
      });
    });
  }

  const Report& report_;
  JsonWriter json_;
};

}  // namespace

std::string report_json(const Report& report) {
  std::string text;
  JsonReport(report, text).write();
  return text;
}

}  // namespace weir::report
