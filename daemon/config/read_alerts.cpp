#include "config/readers.h"
#include "config/values.h"

namespace weir::config {
namespace {

namespace draft = plan::draft;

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

std::vector<draft::WatchedKey> read_watch(const Section& alert) {
  Report& report = alert.report();
  std::vector<draft::WatchedKey> keys;
  for (const Node* item : alert.items("watch")) {
    draft::WatchedKey key{.origin = item->id};
    bool readable = true;
    const auto add = [&](std::string name, const Node& value) {
      readable = expect_scalar(value, "a key's value", report) && readable;
      key.parts.push_back({std::move(name), value.text, value.quoted});
    };
    if (item->is(Node::Kind::kMap)) {
      for (const auto& [name, value] : item->entries) {
        add(name->text, *value);
      }
    } else {
      add("", *item);
    }
    if (readable) {
      keys.push_back(std::move(key));
    }
  }
  return keys;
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

// With no `default_name` the alert needs its own.
draft::Alert read_alert(const Section& section, const std::string& default_name) {
  draft::Alert alert{.origin = section.origin("name"), .message = section.text_template("message")};
  if (const Section::Given* watch = section.find("watch");
      watch != nullptr && watch->value->is(Node::Kind::kScalar)) {
    alert.watched_table = {watch->value->text, watch->value->id};
  } else {
    alert.watch = read_watch(section);
  }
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
  read_setting(section, SettingKind::kMissing, 0, settings.missing, alert);
  section.read("clear_after", settings.clear_after);
  read_setting(section, SettingKind::kRepeat, 0, settings.repeat, alert);
  section.read("internal", settings.internal);
  for (const Node* other : section.scalars("unless")) {
    alert.unless.push_back({other->text, other->id});
  }
  if (section.understood()) {
    check_conditions(section);
  }
  return alert;
}

}  // namespace

plan::draft::Alerts read_alerts(const Section& step, const std::string& pipeline) {
  const std::vector<Section> sections = step.sections("alert");
  if (sections.empty()) {
    step.refuse("alert", "cannot be an empty list");
  }
  draft::Alerts alerts;
  for (const Section& section : sections) {
    alerts.alerts.push_back(read_alert(section, sections.size() == 1 ? pipeline : ""));
  }
  return alerts;
}

}  // namespace weir::config
