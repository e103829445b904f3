#include "report/key_history.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/text.h"
#include "control/protocol.h"
#include "explain/alarm_periods.h"
#include "explain/alert_limit.h"
#include "explain/words.h"
#include "expr/parse.h"
#include "plan/columns.h"
#include "report/alarm_record.h"
#include "report/series.h"
#include "report/table_scan.h"

namespace weir::report {
namespace {

using explain::Limit;
using explain::text_in;

Value milliseconds_of(Time time) {
  return time == kNever ? Value() : Value::integer(floor_div(time, kMillisecond));
}

// The limits on the same side of the same reading as `like`, in the lines of an `edited` entry.
std::vector<Limit> limits_in_lines(const std::string& lines, const Limit& like,
                                   const explain::RowFields& rows) {
  static const RE2 level(" when (.*?)(?: for [^;]*)?; clears when ");
  std::vector<Limit> found;
  re2::StringPiece rest(lines);
  for (std::string condition; RE2::FindAndConsume(&rest, level, &condition);) {
    const auto when = expr::parse_expression(condition);
    std::ranges::copy_if(explain::limits_in(when ? *when : expr::Node(), rows),
                         std::back_inserter(found), [&](const Limit& each) {
                           return each.reading == like.reading && each.is_upper == like.is_upper;
                         });
  }
  return found;
}

// What `limit` was before an edit of its pipeline. None if the edit brought it in.
std::optional<Limit> limit_before(const Limit& limit, Value edit, const explain::RowFields& rows) {
  const std::vector<Limit> added = limits_in_lines(text_in(edit, "new"), limit, rows);
  const auto place = static_cast<std::size_t>(std::ranges::find(added, limit) - added.begin());
  if (place == added.size()) {
    return limit;
  }
  const std::vector<Limit> removed = limits_in_lines(text_in(edit, "old"), limit, rows);
  return removed.size() == added.size() ? std::optional(removed[place]) : std::nullopt;
}

class KeyHistory {
 public:
  KeyHistory(const KeyHistoryQuery& query, const TableSubject& table, const AlarmRecord& log,
             JsonWriter& json)
      : query_(query), plan_(query.plan), table_(table), log_(log), json_(json) {
    const std::vector<std::string> values =
        table.key_fields.size() == 1 ? std::vector{query.key} : absl::StrSplit(query.key, '/');
    for (std::size_t i = 0; values.size() == table.key_fields.size() && i < values.size(); ++i) {
      key_[table.key_fields[i]] = values[i];
    }
    for (const Change& change : log.changes) {
      if (change.event != "limit_changed" && change.event != "edited") {
        continue;
      }
      if (Result<control::Document> entry = control::Document::parse(change.json)) {
        changes_.emplace_back(change.at, std::move(*entry));
      }
    }
  }

  void write_quantities(const std::vector<std::string>& columns) {
    const auto writer = std::ranges::find_if(plan_.pipelines, [&](const plan::Pipeline& pipeline) {
      return std::ranges::any_of(pipeline.outputs, [&](const plan::Output& output) {
        return output.table() != nullptr && equal_ignoring_case(output.table()->name, table_.name);
      });
    });
    json_.begin_object();
    for (const std::string& column : columns) {
      json_.key(column).text(
          writer == plan_.pipelines.end()
              ? column
              : explain::quantity_of(plan_, *writer, writer->steps.size(), column));
    }
    json_.end_object();
  }

  void write_limits() {
    json_.begin_list();
    for (const plan::Pipeline& pipeline : plan_.pipelines) {
      for (const explain::AlertLimit& each : explain::limits_of(plan_, pipeline)) {
        if (is_related(pipeline.name) && !each.alert->internal) {
          write_limit(pipeline, each);
        }
      }
    }
    json_.end_list();
  }

  void write_periods() {
    std::vector<const Excursion*> own;
    for (const Excursion& excursion : log_.excursions) {
      if (is_related(excursion.pipeline) && is_own(excursion.key)) {
        own.push_back(&excursion);
      }
    }
    json_.begin_list();
    for (const Excursion* each :
         std::span(own).last(std::min(own.size(), explain::AlarmPeriods::kMostPeriods))) {
      const auto severity = static_cast<std::size_t>(each->severity);
      explain::write_period(
          {each->alert, std::string(plan::kSeverityNames.at(severity)), each->no_data,
           each->raised_at == kNever && !each->held_by.empty(), each->began, each->ended},
          json_);
    }
    json_.end_list();
  }

 private:
  bool is_related(const std::string& pipeline) const {
    return !pipeline.starts_with('$') && std::ranges::count(table_.unrelated, pipeline) == 0;
  }

  bool is_own(const NamedKey& key) const {
    return key_.size() == table_.key_fields.size() &&
           std::ranges::all_of(key_, [&](const auto& field) {
             return std::ranges::count(key, NamedKey::value_type(field)) > 0;
           });
  }

  // The name of the key's row in that table. None unless the key has all of its key columns.
  std::optional<std::string> row_in(const plan::Table& table) const {
    Key row;
    for (const std::string& column : table.key) {
      const auto own = key_.find(column);
      if (own == key_.end()) {
        return std::nullopt;
      }
      row.push_back(own->second);
    }
    return key_label(row);
  }

  // As it stood just before the change at that place in `changes_`; beyond the last, as it is now.
  Value value_before(const std::optional<Limit>& limit, std::size_t place) const {
    if (!limit || !limit->cell) {
      return limit ? limit->given({}) : Value();
    }
    const plan::Table& table = plan_.tables[limit->cell->table];
    const std::optional<std::string> row = row_in(table);
    if (!row) {
      return {};
    }
    for (const auto& [at, entry] : std::span(changes_).subspan(place)) {
      if (is_change_of(*limit, entry.root())) {
        return limit->given(entry["old"]);
      }
    }
    return limit->given(query_.cell(table.name, *row, limit->cell->column));
  }

  bool is_change_of(const Limit& limit, Value entry) const {
    if (!limit.cell) {
      return false;
    }
    const plan::Table& table = plan_.tables[limit.cell->table];
    return text_in(entry, "table") == table.name &&
           text_in(entry, "column") == limit.cell->column && text_in(entry, "key") == row_in(table);
  }

  void write_limit(const plan::Pipeline& pipeline, const explain::AlertLimit& present) {
    const explain::RowFields rows = explain::row_fields_of(plan_, pipeline);
    std::optional<Limit> limit = present.limit;
    std::vector<std::pair<Time, Value>> points;  // The newest first.
    Value value = value_before(limit, changes_.size());
    for (std::size_t place = changes_.size(); limit && place-- > 0;) {
      const Value entry = changes_[place].second.root();
      if (text_in(entry, "pipeline") == pipeline.name) {
        limit = limit_before(*limit, entry, rows);
      } else if (!is_change_of(*limit, entry)) {
        continue;
      }
      if (const Value earlier = value_before(limit, place); earlier != value) {
        points.emplace_back(changes_[place].first, std::exchange(value, earlier));
      }
    }
    points.emplace_back(query_.period.since(), value);

    const std::optional<Limit::Cell>& cell = present.limit.cell;
    const plan::Column* column =
        cell ? plan::find_column(plan_.tables[cell->table], cell->column) : nullptr;
    json_.begin_object();
    json_.key("name").text(explain::limit_name(*present.alert, *present.level, present.limit));
    json_.key("quantity")
        .text(explain::quantity_of(plan_, pipeline, present.step, present.limit.reading));
    json_.key("unit").text(column != nullptr ? std::string_view(column->unit) : "");
    json_.key("points").begin_list();
    for (const auto& [since, level] : std::views::reverse(points)) {
      json_.value(Value::list(std::array{milliseconds_of(since), level}));
    }
    json_.end_list();
    json_.end_object();
  }

  const KeyHistoryQuery& query_;
  const plan::Plan& plan_;
  const TableSubject& table_;
  const AlarmRecord& log_;
  JsonWriter& json_;
  std::map<std::string, std::string> key_;  // Empty if it cannot be taken apart.
  std::vector<std::pair<Time, control::Document>> changes_;
};

}  // namespace

Result<std::string> key_history_json(Archive& archive, const KeyHistoryQuery& query) {
  constexpr std::size_t kPoints = 800;
  const Period& period = query.period;
  const Result<std::string> readings =
      series_json(archive, {query.table, query.key, period.since(), period.until(), kPoints});
  if (!readings) {
    return readings.error();
  }
  const Result<AlarmRecord> log = read_alarm_record(archive, period);
  if (!log) {
    return log.error();
  }
  const TableSubject& table = **archive.table(query.table);
  std::string text;
  JsonWriter json(text);
  KeyHistory history(query, table, *log, json);
  json.begin_object();
  json.key("since").value(milliseconds_of(period.since()));
  json.key("until").value(milliseconds_of(period.until()));
  json.key("log_begins").value(milliseconds_of(log->log_begins));
  json.key("readings").raw(*readings);
  json.key("quantities");
  history.write_quantities(TableScan(archive, table).columns());
  json.key("limits");
  history.write_limits();
  json.key("periods");
  history.write_periods();
  json.end_object();
  return text;
}

}  // namespace weir::report
