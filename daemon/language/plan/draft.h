// What a front end has read: parsed, but with no name resolved and no field given its slot. Each
// part remembers where it was written, so that problems can point there.
//
// A front end that cannot read a part reports that itself, and leaves a stand-in (a null
// expression, an empty step, `doubtful`) so that the rest can be checked without follow-on errors.
#pragma once

#include <any>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax.h"
#include "plan/match.h"
#include "plan/plan.h"

namespace weir::plan::draft {

// A piece of text, numbered as the front end likes.
using Origin = std::size_t;

struct Name {
  std::string text;
  Origin origin = 0;
};

struct Code {
  expr::Node tree;
  Origin origin = 0;
};

struct Template {
  expr::TemplateSyntax syntax;
  Origin origin = 0;
};

// A field that is only listed has itself as its value.
struct Field {
  Name name;
  Code value;
};

using Fields = std::vector<Field>;

struct Output {
  plan::Output settings;  // All but the templates.
  Template topic;
  std::optional<Template> payload;
  bool is_csv = false;
};

struct Source {
  plan::Source settings;  // All but the layout, the expressions and the outputs.
  Origin origin = 0;
  Fields fields;
  std::optional<Fields> by;
  std::optional<Code> time;
  std::optional<Code> dedupe;
  std::optional<Fields> dedupe_by;
  std::vector<Output> rejects;
  bool doubtful = false;  // Its key could not be read.
};

struct Where {
  Code condition;
};

struct Set {
  Fields fields;
  std::vector<std::string> dropped;  // Written by earlier steps, and taken out afterwards.
};

struct Select {
  Fields fields;
};

struct Aggregate {
  AggregateSpec settings;  // All but `fields`, `feeds_alert` and `memory_limit`.
  Fields fields;
  std::vector<Origin> windows;
  Origin lateness = 0;
  Origin early = 0;
  Origin empty = 0;
  Origin hold = 0;
  bool doubtful = false;  // Its windows are stand-ins.
};

struct AlertLevel {
  plan::AlertLevel settings;  // All but the expressions.
  Code when;
  std::optional<Code> clear;
};

// An entry of `watch`. A lone value has one part, with no name.
struct WatchedKey {
  struct Part {
    std::string name;
    std::string text;
    bool quoted = false;  // Text, even if it spells a number.
  };

  std::vector<Part> parts;
  Origin origin = 0;
};

struct AlertSetting {
  plan::AlertSetting::Kind kind = plan::AlertSetting::Kind::kFor;
  std::size_t level = 0;
  Code code;
};

struct Alert {
  plan::Alert settings;  // Its name, and the severity and durations that are fixed.
  Origin origin = 0;
  std::vector<AlertLevel> levels;
  std::vector<WatchedKey> watch;
  std::optional<Name> watched_table;
  std::vector<Name> unless;
  std::vector<AlertSetting> computed;
  std::optional<Template> message;
};

struct Alerts {
  std::vector<Alert> alerts;
};

struct Switch {
  plan::Switch settings;  // Its durations and `fallback`.
  Code on_when;
  std::optional<Code> off_when;
  std::vector<WatchedKey> watch;
  std::optional<Name> watched_table;
};

struct Join {
  plan::Join settings;  // Its name, durations and `keeps_unmatched`.
  Name with;
  std::optional<Fields> by;  // The other side's values for the key, if not found the same way.
  std::optional<Code> where;
};

struct Pattern {
  PatternRules rules;
  Match match;
  Origin match_origin = 0;
  Fields define;
  Fields fields;
  Name skip_to;  // The symbol, for Skip::kToFirstOf and Skip::kToLastOf.
  // Expressions mean what they do in MATCH_RECOGNIZE: in a symbol's condition the record at hand
  // counts as taken, `prev` does not pass over nulls, and a symbol with no condition fits anything.
  bool sql = false;
};

struct Lookup {
  Name table;
  std::string name;  // The field that the row is nested under.
  bool keeps_unmatched = true;
  // Conditions joined by `and`, among them `name.column = value` for each key column. Without it,
  // each key column must equal the record's field of that name.
  std::optional<Code> on;
  std::optional<Code> where;
};

struct Step {
  // One of the structs above, which SQL and the Flink export share, or one that only the step's
  // descriptor knows (config/step_kind.h). It is empty if the step could not be read.
  std::any work;
  Origin origin = 0;

  // Null if the step is of another kind.
  template <typename Work>
  const Work* as() const {
    return std::any_cast<Work>(&work);
  }
  // Whether it must be told of a window that has emptied, as an alert must in order to clear.
  bool judges_the_present() const { return as<Alerts>() != nullptr || as<Switch>() != nullptr; }
};

struct Pipeline {
  plan::Pipeline settings;  // Its name, `delay`, `ttl` and `max_keys`.
  Origin origin = 0;
  std::vector<Name> from;
  std::optional<Fields> by;
  std::optional<Duration> idle;
  std::optional<Duration> max_skew;
  std::vector<Step> steps;
  std::vector<Output> outputs;
  std::vector<Output> rejects;
  bool doubtful = false;  // Its key or some of its inputs could not be read.
};

struct Table {
  plan::Table settings;
  Origin origin = 0;
};

struct Schedule {
  plan::Schedule settings;  // All but the table.
  Origin origin = 0;
  std::optional<Name> table;
};

struct Contact {
  Name name;
  std::vector<Output> outputs;
};

struct Route {
  Name contact;
  Duration after = 0;
  std::optional<Code> where;
  std::vector<Name> during;
  std::vector<Name> except;
};

struct Policy {
  plan::Policy settings;  // Its name, its durations and `link`.
  Origin origin = 0;
  std::vector<Name> alerts;
  std::optional<Code> where;
  std::optional<std::vector<Name>> group_by;
  std::vector<Route> routes;
};

struct WrittenKey {
  std::string_view section;  // The name of its table of keys, such as "alert".
  Name name;
};

struct Plan {
  plan::Plan settings;  // All but the parts that are drafted below.
  std::vector<Source> sources;
  std::vector<Table> tables;
  std::vector<Schedule> schedules;
  std::vector<Pipeline> pipelines;
  std::vector<Contact> contacts;
  std::vector<Policy> policies;
  bool doubtful = false;  // Some definitions could not be read, so a name may only seem unknown.
  bool flawed = false;    // The front end has reported an error, and may have left a part out.
  bool saved = false;     // It is from a Plan::expanded, which leaves out what may be secret.
  // For an export: the keys written in each source and pipeline, and under "" the file's own.
  std::map<std::string, std::vector<WrittenKey>> written_keys;
};

}  // namespace weir::plan::draft
