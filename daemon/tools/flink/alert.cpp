// A threshold alert. The moments at which `when` or `clear` begins to hold for long enough are
// merged, and a notice is each one that differs from the one before.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "flink/outer_join.h"
#include "flink/steps.h"

namespace weir::flink {
namespace {

void refuse_extras(const draft::Alert& alert, Job& job) {
  const plan::Alert& settings = alert.settings;
  for (const auto& [is_used, name] :
       {std::pair(settings.missing.has_value(), "`missing`"),
        std::pair(alert.levels.size() > 1, "`levels`"),
        std::pair(settings.clear_after.has_value(), "`clear_after`"),
        std::pair(settings.repeat.has_value(), "`repeat`"),
        std::pair(settings.internal, "`internal`"), std::pair(!alert.unless.empty(), "`unless`")}) {
    if (is_used) {
      job.refuse(alert.origin, fmt::format("an alert with {}", name), "keep it on the gateway");
    }
  }
  for (const draft::AlertSetting& setting : alert.computed) {
    job.refuse(setting.code.origin,
               fmt::format("an expression for `{}`",
                           plan::kAlertSettingKeys.at(static_cast<std::size_t>(setting.kind))),
               "write a fixed value, or keep the alert on the gateway");
  }
}

// The records from which `holds` is true for `wait`, with no record making it false in between.
Relation onsets(Relation input, const std::string& holds, Duration wait, Job& job) {
  if (wait == 0) {
    return job.settle(input, "WHERE " + holds);
  }
  input.put({"holds", {holds, SqlType::kBool}});
  const Relation known = job.settle(input, fmt::format("WHERE {} IS NOT NULL", holds));
  const Relation breaks = outer_side(known, job);
  Relation starts = known;
  starts.put({"held", {"LAG(`holds`) " + over(known), SqlType::kBool}});
  starts = outer_side(job.settle(job.settle(starts), "WHERE `holds` AND `held` IS NOT TRUE"), job);
  starts.needs.insert(breaks.needs.begin(), breaks.needs.end());

  // An outer join gives up on a partner by the watermark, which makes it a timer.
  // A window's result comes before a timer of its time, and any other record after it.
  const Duration reach = wait - kMillisecond + input.time_lag;
  std::string same_key;
  for (const std::string& name : known.key) {
    same_key += fmt::format("l.{0} = r.{0} AND ", name_of(name));
  }
  starts.drop("holds");
  starts.drop("held");
  for (Column& column : starts.columns) {
    column.value.text = "l." + column.value.text;
  }
  starts.from += " AS l";
  starts.time = fmt::format("l.{}", kTime);
  return job.settle(starts, fmt::format("LEFT JOIN {} AS r ON {}NOT r.`holds`\n"
                                        "    AND {}\n  WHERE r.`holds` IS NULL",
                                        breaks.from, same_key, outer_interval(0, reach)));
}

Sql constant(std::string_view text) {
  return {fmt::format("CAST({} AS STRING)", text_of(text)), SqlType::kText};
}

// The key, and those fields of a notice that its record decides.
Relation notice_parts(const draft::Alert& alert, const Relation& input,
                      const std::vector<std::string>& hidden, bool waits, Job& job) {
  Relation notice = input;
  notice.columns.clear();
  notice.openings.clear();
  for (const std::string& name : input.key) {
    notice.put({name, job.read(input, name).value_or(Sql())});
  }
  job.warn(alert.origin, waits ? "on Flink its notices have no `alert_id`, `message` or `data`"
                               : "on Flink its notices have no `alert_id`");
  if (waits) {
    return notice;
  }
  if (alert.message) {
    notice.put({"message", translate_template(*alert.message, input, job)});
  }
  for (const Column& column : input.columns) {
    if (std::ranges::count(hidden, column.name) == 0) {
      notice.put({"data." + column.name, column.value});
    }
  }
  for (Relation::Opening opening : input.openings) {
    opening.prefix = "data." + opening.prefix;
    notice.openings.push_back(std::move(opening));
  }
  return notice;
}

Relation export_alert(const draft::Alert& alert, Relation input, Job& job) {
  refuse_extras(alert, job);
  if (alert.levels.empty()) {
    return input;
  }
  draft::AlertLevel level = alert.levels.front();
  const Duration raise_after = level.settings.raise_after;
  const Duration clear_for = level.settings.clear_for;
  const bool waits = raise_after > 0 || clear_for > 0;
  if (waits && input.key.empty()) {
    job.refuse(alert.origin, "an alert with `for` or `clear_for` and no key");
  }
  if (input.counts) {
    job.warn(alert.origin, "Flink emits no empty window, so silence clears no alert on a count");
  }
  std::vector<std::string> hidden;
  remember(level.when, input, hidden, job);
  if (level.clear) {
    remember(*level.clear, input, hidden, job);
  }
  const std::string when = condition_of(level.when, input, job);
  const std::string clear = level.clear ? fmt::format("({} IS NOT TRUE AND {})", when,
                                                      condition_of(*level.clear, input, job))
                                        : fmt::format("(NOT {})", when);

  Relation changes = notice_parts(alert, input, hidden, waits, job);
  const auto onsets_of = [&](bool raises, const std::string& holds, Duration wait) {
    Relation events = changes;
    events.put({"raises", {raises ? "TRUE" : "FALSE", SqlType::kBool}});
    events.put({"time", {moved(input.time_value().text, wait), SqlType::kTime}});
    return onsets(events, holds, wait, job);
  };
  changes = job.merge({onsets_of(true, when, raise_after), onsets_of(false, clear, clear_for)});
  changes.put({"raised", {"LAG(`raises`) " + over(changes), SqlType::kBool}});
  changes = job.settle(job.settle(changes), "WHERE `raises` <> COALESCE(`raised`, FALSE)");

  const std::string began = changes.time_value().text;
  changes.put({"alert", constant(alert.settings.name)});
  changes.put({"state", {"IF(`raises`, CAST('raised' AS STRING), 'cleared')", SqlType::kText}});
  changes.put({"severity", constant(plan::kSeverityNames.at(
                               static_cast<std::size_t>(level.settings.severity)))});
  changes.put(
      {"since",
       {fmt::format("CASE WHEN `raises` THEN {0} ELSE LAG({0}) {1} END", began, over(changes)),
        SqlType::kTime}});
  changes.drop("raises");
  changes.drop("raised");
  changes.counts = false;
  return job.settle(changes);
}

}  // namespace

Relation export_alerts(const draft::Alerts& step, const Relation& input, Job& job) {
  std::vector<Relation> notices;
  notices.reserve(step.alerts.size());
  for (const draft::Alert& alert : step.alerts) {
    notices.push_back(export_alert(alert, input, job));
  }
  return job.merge(std::move(notices));
}

}  // namespace weir::flink
