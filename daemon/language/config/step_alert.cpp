// The step `alert`. Its expressions are compiled in plan/compile_alert_step.cpp.
#include <fmt/format.h>

#include <algorithm>

#include "config/step_kind.h"
#include "config/values.h"

namespace weir::config {
namespace {

constexpr std::string_view kSeverities = "info warning critical";
constexpr Key kWhenKey{"when", kExpression, "", "Raises the alert"};
constexpr Key kForKey =
    or_expression({"for", kDuration, "0", "How long `when` must be true first"});
constexpr Key kClearKey{"clear", kExpression, "", "Clears the alert; by default `not when`"};
constexpr Key kClearForKey =
    or_expression({"clear_for", kDuration, "0", "How long `clear` must be true first"});

constexpr auto kLevelKeys = std::to_array<Key>({
    safe({"severity", kChoice, "", "Higher than that of the level before", kSeverities}),
    safe(kWhenKey),
    safe(kForKey),
    safe(kClearKey),
    safe(kClearForKey),
});
constexpr Keys kLevelSection{"level", "a level", kLevelKeys, "severity when"};

using SettingKind = plan::AlertSetting::Kind;

// Reads a setting into `fixed`, or as an expression into the alert.
template <typename T>
void read_setting(const Section& section, SettingKind kind, std::size_t level, T& fixed,
                  draft::Alert& alert) {
  const std::string_view key = plan::kAlertSettingKeys.at(static_cast<std::size_t>(kind));
  const Section::Given* given = section.find(key);
  if (given != nullptr && holds_expression(*given->value, *given->key)) {
    alert.computed.push_back({kind, level, *section.code(key)});
  } else {
    section.read(key, fixed);
  }
}

// From an alert with a plain `when`, or from an entry of `levels`.
void read_level(const Section& section, plan::Severity severity, draft::Alert& alert) {
  draft::AlertLevel level{
      .when = section.code("when").value_or(draft::Code{{}, section.title().id}),
      .clear = section.code("clear")};
  const std::size_t place = alert.levels.size();
  level.settings.severity = severity;
  read_setting(section, SettingKind::kFor, place, level.settings.raise_after, alert);
  read_setting(section, SettingKind::kClearFor, place, level.settings.clear_for, alert);
  alert.levels.push_back(std::move(level));
}

void read_levels(const Section& alert, draft::Alert& into) {
  alert.refuse("when for clear clear_for", "cannot stand beside `levels`", "move it into a level");
  if (!alert.has("missing")) {
    alert.refuse("severity", "cannot stand beside `levels`", "each level has its own");
  }
  const Node& list = *alert.find("levels")->value;
  if (list.items.empty() && (list.is(Node::Kind::kList) || list.is(Node::Kind::kNull))) {
    alert.refuse("levels", "needs at least one level");
  }
  into.settings.has_named_levels = true;
  std::optional<std::int64_t> before;
  for (const Section& section : alert.sections("levels")) {
    const std::optional<std::int64_t> severity = section.quantity("severity");
    if (into.levels.size() < plan::kSeverityNames.size()) {
      read_level(section, static_cast<plan::Severity>(severity.value_or(0)), into);
    }
    if (severity && severity <= before) {
      section.refuse("severity", "must be higher than that of the level before",
                     "list the levels in the order info, warning, critical");
    }
    before = severity;
  }
}

void check_conditions(const Section& alert) {
  const bool has_condition = alert.has("when") || alert.has("levels");
  if (!has_condition && !alert.has("missing")) {
    alert.report().error(alert.title(), "an alert needs `when`, `levels` or `missing`");
    return;
  }
  if (!has_condition) {
    alert.refuse("for clear clear_for clear_after", "needs `when`",
                 "`missing` raises after its own wait, and the next record clears it");
  }
  if (!alert.has("missing")) {
    alert.refuse("watch", "needs `missing`", "say how long a watched key may stay silent");
  }
}

void read_watched(const Section& section, std::string_view /*key*/, draft::Alert& alert) {
  read_watch(section, alert.watch, alert.watched_table);
}

void read_message(const Section& section, std::string_view key, draft::Alert& alert) {
  alert.message = section.text_template(key);
}

void read_unless(const Section& section, std::string_view key, draft::Alert& alert) {
  for (const Node* other : section.scalars(key)) {
    alert.unless.push_back({other->text, other->id});
  }
}

template <auto Member>
void read_into(const Section& section, std::string_view key, draft::Alert& alert) {
  section.read(key, alert.settings.*Member);
}

template <auto Member, SettingKind Kind>
void read_or_compute(const Section& section, std::string_view /*key*/, draft::Alert& alert) {
  read_setting(section, Kind, 0, alert.settings.*Member, alert);
}

// A setting as its expression, or else as `fixed`.
std::string setting_text(const plan::Alert& alert, SettingKind kind, std::size_t level,
                         std::string_view fixed) {
  const plan::AlertSetting* computed = alert.find_computed(kind, level);
  return computed != nullptr ? "(" + computed->value.text() + ")" : std::string(fixed);
}

std::string period_text(const plan::Alert& alert, SettingKind kind, std::optional<Duration> fixed) {
  return setting_text(alert, kind, 0, fixed ? format_duration(*fixed) : "");
}

std::string wait_text(const plan::Alert& alert, SettingKind kind, std::size_t level,
                      Duration fixed) {
  const std::string wait =
      setting_text(alert, kind, level, fixed > 0 ? format_duration(fixed) : "");
  return wait.empty() ? "" : " for " + wait;
}

std::string severity_text(const plan::Alert& alert, plan::Severity fixed, bool may_be_computed) {
  const std::string_view name = plan::kSeverityNames.at(static_cast<std::size_t>(fixed));
  return may_be_computed ? setting_text(alert, SettingKind::kSeverity, 0, name) : std::string(name);
}

std::string describe_missing(const plan::Alert& alert) {
  if (!alert.minds_silence()) {
    return "";
  }
  return fmt::format("{} after {} without data; keys watched from the start: {}",
                     severity_text(alert, alert.severity, true),
                     period_text(alert, SettingKind::kMissing, alert.missing),
                     alert.watched_table ? "those of a table" : std::to_string(alert.watch.size()));
}

std::string describe_clear_after(const plan::Alert& alert) {
  return alert.clear_after
             ? "clears " + format_duration(*alert.clear_after) + " after it was last met"
             : "";
}

std::string describe_repeat(const plan::Alert& alert) {
  const std::string period = period_text(alert, SettingKind::kRepeat, alert.repeat);
  return period.empty() ? "" : "reminds every " + period;
}

struct AlertKey {
  Key key;
  // Null for the name, the severity and the conditions, which are read together.
  void (*read)(const Section& section, std::string_view key, draft::Alert& alert) = nullptr;
  // Gives the key's line in the alert's description, or empty text for none.
  std::string (*describe)(const plan::Alert& alert) = nullptr;
};

constexpr auto kAlertTable = std::to_array<AlertKey>({
    {safe({"name", kText, "", "Unique among all alerts; by default the pipeline's"})},
    {safe(kWhenKey)},
    {safe(kForKey)},
    {safe(kClearKey)},
    {safe(kClearForKey)},
    {safe(nested("levels", kList, kLevelSection,
                 "In place of `when`: conditions of rising severity"))},
    {safe(or_expression(
         {"missing", kPeriod, "", "Raises the alert after this long without a record"})),
     read_or_compute<&plan::Alert::missing, SettingKind::kMissing>, describe_missing},
    {safe({"watch", kAnything, "",
           "Keys for `missing` to expect: values, maps of key fields, or a table"}),
     read_watched},
    {safe({"clear_after", kPeriod, "", "Clears this long after the last record that met `when`"}),
     read_into<&plan::Alert::clear_after>, describe_clear_after},
    {safe(
        or_expression({"severity", kChoice, "warning", "How serious the alert is", kSeverities}))},
    {safe({"message", kTemplate, "", "The notice's text; {expr} inserts a value"}), read_message},
    {safe(or_expression({"repeat", kPeriod, "", "Announces a raised alert again after this long"})),
     read_or_compute<&plan::Alert::repeat, SettingKind::kRepeat>, describe_repeat},
    {safe({"unless", kTexts, "", "Alerts and schedules that hold this one back"}), read_unless},
    {safe({"internal", kBoolean, "false",
           "Whether it only serves others' `unless`, and gives no notice"}),
     read_into<&plan::Alert::internal>},
});
constexpr auto kAlertKeys = column_of_keys(kAlertTable, &AlertKey::key);
constexpr Keys kAlertSection{"alert", "an alert", kAlertKeys};

// If `default_name` is empty, the alert needs a name of its own.
draft::Alert read_alert(const Section& section, std::string_view default_name) {
  draft::Alert alert{.origin = section.origin("name")};
  plan::Alert& settings = alert.settings;
  if (!section.has("name")) {
    settings.name = default_name;
    if (default_name.empty() && section.understood()) {
      section.report().error(section.title(), "an alert in a list needs a `name`");
    }
  } else if (const std::optional<std::string> name = section.text("name")) {
    check_name(*section.find("name")->value, section.report());
    settings.name = *name;
  }
  read_setting(section, SettingKind::kSeverity, 0, settings.severity, alert);
  if (section.has("levels")) {
    read_levels(section, alert);
  } else if (section.has("when")) {
    read_level(section, settings.severity, alert);
  }
  for (const AlertKey& row : kAlertTable) {
    if (row.read != nullptr) {
      row.read(section, row.key.name, alert);
    }
  }
  if (section.understood()) {
    check_conditions(section);
  }
  return alert;
}

std::optional<draft::Alerts> read_alerts(const WrittenStep& written) {
  const std::vector<Section> sections = written.item.sections(written.key);
  if (sections.empty()) {
    written.item.refuse(written.key, "cannot be an empty list");
  }
  draft::Alerts alerts;
  for (const Section& section : sections) {
    alerts.alerts.push_back(read_alert(section, sections.size() == 1 ? written.pipeline : ""));
  }
  return alerts;
}

void describe_alert(const plan::Alert& alert, const Registry& registry,
                    std::vector<std::string>& lines) {
  lines.push_back(alert.internal ? alert.name + ", which gives no notice" : alert.name);
  for (std::size_t i = 0; i < alert.levels.size(); ++i) {
    const plan::AlertLevel& level = alert.levels[i];
    lines.push_back(fmt::format("  {} when {}{}; clears when {}{}",
                                severity_text(alert, level.severity, !alert.has_named_levels),
                                level.when.text(),
                                wait_text(alert, SettingKind::kFor, i, level.raise_after),
                                level.clear ? level.clear->text() : "that is false",
                                wait_text(alert, SettingKind::kClearFor, i, level.clear_for)));
  }
  for (const AlertKey& row : kAlertTable) {
    if (const std::string line = row.describe != nullptr ? row.describe(alert) : "";
        !line.empty()) {
      lines.push_back("  " + line);
    }
  }
  std::vector<std::string> unless = alert.unless;
  for (const std::size_t schedule : alert.unless_during) {
    unless.push_back(registry.schedules[schedule]);
  }
  if (!unless.empty()) {
    lines.push_back(fmt::format("  held back by {}", fmt::join(unless, ", ")));
  }
  if (alert.message) {
    lines.push_back("  says " + alert.message->text());
  }
}

std::optional<plan::Step> compile_alerts(const draft::Alerts& step,
                                         const plan::StepContext& context) {
  plan::Step compiled{.work = plan::compile_alert_step(step, context)};
  for (const plan::Alert& alert : std::get<plan::Alerts>(compiled.work).alerts) {
    describe_alert(alert, context.compiler.registry(), compiled.description);
  }
  return compiled;
}

}  // namespace

constexpr StepKind kAlertStep = step_kind<draft::Alerts, read_alerts, compile_alerts>(
    safe(nested("alert", kSections, kAlertSection, "Turns records into notices")));

}  // namespace weir::config
