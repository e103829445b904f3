#include "plan/describe.h"

#include <fmt/format.h>

#include <array>

namespace weir::plan {
namespace {

using SettingKind = AlertSetting::Kind;

// A setting as its expression, or else as `fixed`.
std::string setting_text(const Alert& alert, SettingKind kind, std::size_t level,
                         std::string_view fixed) {
  const AlertSetting* computed = alert.find_computed(kind, level);
  return computed != nullptr ? "(" + computed->value.text() + ")" : std::string(fixed);
}

std::string period_text(const Alert& alert, SettingKind kind, std::optional<Duration> fixed) {
  return setting_text(alert, kind, 0, fixed ? format_duration(*fixed) : "");
}

std::string wait_text(const Alert& alert, SettingKind kind, std::size_t level, Duration fixed) {
  const std::string wait =
      setting_text(alert, kind, level, fixed > 0 ? format_duration(fixed) : "");
  return wait.empty() ? "" : " for " + wait;
}

std::string severity_text(const Alert& alert, Severity fixed, bool may_be_computed) {
  const std::string_view name = kSeverityNames.at(static_cast<std::size_t>(fixed));
  return may_be_computed ? setting_text(alert, SettingKind::kSeverity, 0, name) : std::string(name);
}

void describe_alert(const Alert& alert, std::vector<std::string>& lines) {
  lines.push_back(alert.internal ? alert.name + ", which gives no notice" : alert.name);
  for (std::size_t i = 0; i < alert.levels.size(); ++i) {
    const AlertLevel& level = alert.levels[i];
    lines.push_back(fmt::format("  {} when {}{}; clears when {}{}",
                                severity_text(alert, level.severity, !alert.has_named_levels),
                                level.when.text(),
                                wait_text(alert, SettingKind::kFor, i, level.raise_after),
                                level.clear ? level.clear->text() : "that is false",
                                wait_text(alert, SettingKind::kClearFor, i, level.clear_for)));
  }
  if (alert.minds_silence()) {
    lines.push_back(
        fmt::format("  {} after {} without data; keys watched from the start: {}",
                    severity_text(alert, alert.severity, true),
                    period_text(alert, SettingKind::kMissing, alert.missing),
                    alert.watched_table ? "those of a table" : std::to_string(alert.watch.size())));
  }
  if (alert.clear_after) {
    lines.push_back(
        fmt::format("  clears {} after it was last met", format_duration(*alert.clear_after)));
  }
  if (const std::string repeat = period_text(alert, SettingKind::kRepeat, alert.repeat);
      !repeat.empty()) {
    lines.push_back("  reminds every " + repeat);
  }
  if (!alert.unless.empty()) {
    lines.push_back(fmt::format("  held back by {}", fmt::join(alert.unless, ", ")));
  }
  if (alert.message) {
    lines.push_back("  says " + alert.message->text());
  }
}

struct StepDescriber {
  StepDescription operator()(const Where& where) const {
    return {"where", {where.condition.text()}};
  }

  StepDescription operator()(const Set& set) const {
    StepDescription description{.kind = "set"};
    for (const Assignment& field : set.fields) {
      description.lines.push_back(describe(field));
    }
    if (!set.dropped.empty()) {
      description.lines.emplace_back("drops the fields that only the query needed");
    }
    return description;
  }

  StepDescription operator()(const Select& select) const {
    StepDescription description = (*this)(select.computed);
    description.kind = "select";
    description.lines.emplace_back("drops the fields that it does not name, except the key");
    return description;
  }

  StepDescription operator()(const Throttle& throttle) const {
    return {"throttle",
            {"one record in " + format_duration(throttle.interval) +
             (throttle.of_notices ? "; each alert's latest notice waits its turn" : "")}};
  }

  StepDescription operator()(const Join& join) const {
    StepDescription description{.kind = "join"};
    description.lines.push_back(
        join.latest ? fmt::format("{} = its last record, if younger than {}", join.name,
                                  format_duration(*join.latest))
                    : fmt::format("{} = each of its records from {} before to {} after", join.name,
                                  format_duration(join.before), format_duration(join.after)));
    if (join.where) {
      description.lines.push_back("where " + join.where->text());
    }
    if (join.keeps_unmatched) {
      description.lines.emplace_back("also passes records with no partner");
    }
    return description;
  }

  StepDescription operator()(const Lookup& lookup) const {
    std::vector<std::string_view> key;
    key.reserve(lookup.key.size());
    for (const expr::Expression& part : lookup.key) {
      key.emplace_back(part.text());
    }
    StepDescription description{
        "lookup", {fmt::format("{} = the row for {}", lookup.name, fmt::join(key, ", "))}};
    if (lookup.where) {
      description.lines.push_back("where " + lookup.where->text());
    }
    if (!lookup.keeps_unmatched) {
      description.lines.emplace_back("drops records with no row");
    }
    return description;
  }

  StepDescription operator()(const Pattern& pattern) const {
    return {"pattern", pattern.explanation};
  }

  StepDescription operator()(const Aggregate& aggregate) const {
    return {"aggregate", aggregate.explanation};
  }

  StepDescription operator()(const Alerts& alerts) const {
    StepDescription description{.kind = "alert"};
    for (const Alert& alert : alerts.alerts) {
      describe_alert(alert, description.lines);
    }
    return description;
  }
};

}  // namespace

StepDescription describe(const Step& step) { return std::visit(StepDescriber(), step.work); }

std::string describe(const Assignment& assignment) {
  const std::string name = expr::to_text(expr::Node::field(assignment.name));
  const std::string& value = assignment.value.text();
  return name == value ? name : name + " = " + value;
}

std::string describe(const Path& path) {
  std::string text = "$";
  for (const auto& part : path) {
    const auto* name = std::get_if<std::string>(&part);
    text += name != nullptr ? "." + expr::to_text(expr::Node::field(*name))
                            : fmt::format("[{}]", std::get<std::size_t>(part));
  }
  return text.starts_with("$.") ? text.substr(2) : text;
}

std::string_view describe(Format format) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"auto", "json", "text", "csv", "influx", "senml", "sparkplug", "cbor", "msgpack"});
  return kNames.at(static_cast<std::size_t>(format));
}

std::string_view describe(Retained retained) {
  constexpr auto kNames = std::to_array<std::string_view>({"new", "skip", "always"});
  return kNames.at(static_cast<std::size_t>(retained));
}

std::string describe_size(std::uint64_t bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB"});
  std::size_t unit = 0;
  for (; bytes >= kKiB && bytes % kKiB == 0 && unit + 1 < kUnits.size(); ++unit) {
    bytes /= kKiB;
  }
  return fmt::format("{}{}", bytes, kUnits.at(unit));
}

const std::string& name_of(const Input& input, const Plan& plan) {
  return input.kind == Input::Kind::kSource ? plan.sources[input.index].name
                                            : plan.pipelines[input.index].name;
}

std::vector<std::string> wanted_fields(const Source& source) {
  std::vector<std::string> names;
  for (const Layout::Field& field : source.layout->fields()) {
    if (field.wanted) {
      names.push_back(field.name);
    }
  }
  return names;
}

}  // namespace weir::plan
