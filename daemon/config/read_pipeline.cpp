#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"

namespace weir::config {
namespace {

constexpr std::string_view kSeverities = "info warning critical";
constexpr Key kWhenKey{"when", kExpression, "", "Raises the alert"};
constexpr Key kForKey =
    or_expression({"for", kDuration, "0", "How long `when` must be true first"});
constexpr Key kClearKey{"clear", kExpression, "", "Clears the alert; by default `not when`"};
constexpr Key kClearForKey =
    or_expression({"clear_for", kDuration, "0", "How long `clear` must be true first"});

constexpr auto kWindowKeys = std::to_array<Key>({
    safe({"name", kText, "", "In a list of windows, what results carry as `window`"}),
    safe({"size", kPeriod, "", "The length of a tumbling, sliding or per-record window"}),
    safe({"every", kPeriod, "", "The step: a duration, `record`, or with `count` a number",
          "record"}),
    safe({"offset", kDuration, "0", "Shifts the window's edges"}),
    safe({"calendar", kChoice, "", "A window of local time", "hour day week month year"}),
    safe({"timezone", kText, "UTC", "The zone of a calendar window"}),
    safe({"gap", kPeriod, "", "The silence that ends a session"}),
    safe({"max", kPeriod, "", "The longest that a session lasts"}),
    safe({"count", kCount, "", "The number of records in a count window"}),
    safe({"while", kExpression, "", "The window lasts while this is true"}),
});
constexpr Keys kWindowSection{"window", "a window", kWindowKeys, "", "size"};

constexpr auto kAggregateKeys = std::to_array<Key>({
    safe(nested("window", kSections, kWindowSection, "A window, or a list of named ones")),
    safe({"fields", kFields, "", "The result's fields, as expressions over aggregates"}),
    safe({"lateness", kDuration, "0", "How long after its end a window still takes records"}),
    safe({"early", kPeriod, "", "Also emits a changed, open window at each multiple of this"}),
    safe({"empty", kBoolean, "false", "Whether to emit windows that hold no record"}),
    safe({"hold", kPeriod, "", "How long a value holds until the next one", "forever"}),
});
constexpr Keys kAggregateSection{"aggregate", "`aggregate`", kAggregateKeys, "window fields"};

constexpr auto kLevelKeys = std::to_array<Key>({
    safe({"severity", kChoice, "", "Higher than that of the level before", kSeverities}),
    safe(kWhenKey),
    safe(kForKey),
    safe(kClearKey),
    safe(kClearForKey),
});
constexpr Keys kLevelSection{"level", "a level", kLevelKeys, "severity when"};

constexpr auto kAlertKeys = std::to_array<Key>({
    safe({"name", kText, "", "Unique among all alerts; by default the pipeline's"}),
    safe(kWhenKey),
    safe(kForKey),
    safe(kClearKey),
    safe(kClearForKey),
    safe(nested("levels", kList, kLevelSection,
                "In place of `when`: conditions of rising severity")),
    safe(or_expression(
        {"missing", kPeriod, "", "Raises the alert after this long without a record"})),
    safe({"watch", kAnything, "",
          "Keys for `missing` to expect: values, maps of key fields, or a table"}),
    safe({"clear_after", kPeriod, "", "Clears this long after the last record that met `when`"}),
    safe(or_expression({"severity", kChoice, "warning", "How serious the alert is", kSeverities})),
    safe({"message", kTemplate, "", "The notice's text; {expr} inserts a value"}),
    safe(or_expression({"repeat", kPeriod, "", "Announces a raised alert again after this long"})),
    safe({"unless", kTexts, "", "Alerts that hold this one back while they are raised"}),
    safe({"internal", kBoolean, "false",
          "Whether it only serves others' `unless`, and gives no notice"}),
});
constexpr Keys kAlertSection{"alert", "an alert", kAlertKeys};

constexpr auto kJoinKeys = std::to_array<Key>({
    safe({"with", kText, "", "The other side: a source or pipeline"}),
    safe({"as", kText, "",
          "The field that a partner is nested under; by default the other side's name"}),
    safe({"within", kDuration, "", "Pairs records that are at most this far apart"}),
    safe({"before", kDuration, "", "How much earlier a partner may be; by default `within`"}),
    safe({"after", kDuration, "", "How much later a partner may be; by default `within`"}),
    safe({"latest", kPeriod, "", "Pairs with the other side's last record, if younger than this"}),
    safe({"where", kExpression, "", "Keeps the pairs for which this is true"}),
    safe({"unmatched", kChoice, "drop", "What becomes of a record with no partner", "drop keep"}),
});
constexpr Keys kJoinSection{"join", "`join`", kJoinKeys, "with"};

constexpr auto kLookupKeys = std::to_array<Key>({
    safe({"table", kText, "", "The table; its key columns must equal the fields of those names"}),
    safe({"as", kText, "", "The field that the row is nested under; by default the table's name"}),
    safe({"where", kExpression, "", "The row counts only if this is true"}),
    safe({"unmatched", kChoice, "keep", "What becomes of a record with no row", "drop keep"}),
});
constexpr Keys kLookupSection{"lookup", "`lookup`", kLookupKeys, "table", "table"};

constexpr auto kPatternKeys = std::to_array<Key>({
    safe({"match", kText, "",
          "A regular expression over the symbols, such as `low high+ no(ok, 30s)`"}),
    safe({"define", kFields, "", "Each symbol's condition"}),
    safe({"fields", kFields, "", "The match's fields, as expressions over what the symbols took"}),
    safe({"within", kPeriod, "", "An attempt ends unmatched this long after its first record"}),
    safe({"strict", kBoolean, "false", "Whether an attempt may skip no record"}),
    safe({"overlap", kBoolean, "false", "Whether other attempts go on after a match"}),
    safe({"max_attempts", kCount, "1000", "For each key; beyond it the oldest is given up"}),
});
constexpr Keys kPatternSection{"pattern", "`pattern`", kPatternKeys, "match define"};

constexpr auto kStepKeys = std::to_array<Key>({
    safe({"where", kExpression, "", "Keeps the records for which this is true"}),
    safe({"set", kFields, "", "Adds or replaces fields, in order"}),
    safe({"select", kFieldList, "", "Keeps only these fields, and the key"}),
    safe({"throttle", kPeriod, "", "Passes a record, then none for this long"}),
    safe(nested("aggregate", kSection, kAggregateSection, "Sums up records over windows")),
    safe(nested("join", kSection, kJoinSection, "Pairs records with those of another input")),
    safe(nested("lookup", kSection, kLookupSection, "Adds a table's row to each record")),
    safe(nested("pattern", kSection, kPatternSection, "Finds sequences of records")),
    safe(nested("alert", kSections, kAlertSection, "Turns records into notices")),
});
constexpr Keys kStepSection{"step", "a step", kStepKeys};

constexpr auto kPipelineKeys = std::to_array<Key>({
    safe({"from", kTexts, "", "The sources and pipelines to read"}),
    safe({"by", kFieldList, "", "The key; by default that of the inputs"}),
    safe({"sql", kText, "", "A query, in place of `from` and `by`"}),
    safe(nested("steps", kList, kStepSection, "Run in order, separately for each key")),
    safe(nested("to", kSections, kOutputSection, "Where to publish the results")),
    safe(nested("rejects", kSections, kOutputSection, "Where to publish what the pipeline drops")),
    safe({"delay", kDuration, "0", "How long to wait for records out of order"}),
    safe({"idle", kDuration, "", "How long a key is silent before its clock runs on by itself"}),
    safe({"max_skew", kDuration, "2m", "How far the clocks of one key's senders may differ"}),
    safe({"ttl", kPeriod, "7d", "A key that is silent for this long is forgotten"}),
    safe({"max_keys", kCount, "100000", "Records of further keys are dropped"}),
});

namespace draft = plan::draft;

// Without fields that can be read, nothing is known of what the step makes.
template <typename Work>
decltype(draft::Step::work) with_fields(const Section& step, std::string_view key) {
  if (std::optional<draft::Fields> fields = step.fields(key)) {
    return Work{std::move(*fields)};
  }
  return draft::Unreadable();
}

template <typename Work>
decltype(draft::Step::work) or_unreadable(std::optional<Work> work) {
  if (work) {
    return std::move(*work);
  }
  return draft::Unreadable();
}

decltype(draft::Step::work) read_join(const Section& section) {
  const std::optional<std::string> with = section.text("with");
  if (!with) {
    return draft::Unreadable();
  }
  draft::Join join{.with = {*with, section.origin("with")}, .where = section.code("where")};
  plan::Join& settings = join.settings;
  settings.name = section.text("as").value_or(*with);
  settings.before = settings.after = section.quantity("within").value_or(0);
  settings.keeps_unmatched = section.quantity("unmatched") == 1;
  section.read("before", settings.before);
  section.read("after", settings.after);
  section.read("latest", settings.latest);
  if (section.has("latest")) {
    section.refuse("within before after", "does not go with `latest`");
  } else if (section.understood() && !section.has("within") && !section.has("before") &&
             !section.has("after")) {
    section.report().error(section.title(), "a join must say how far apart partners may be",
                           "add `within: 5s`, or `latest: 1h` for the other side's last record");
  }
  return join;
}

decltype(draft::Step::work) read_work(const Section& step, std::string_view kind,
                                      const std::string& pipeline) {
  if (kind == "where") {
    return draft::Where{*step.code(kind)};
  }
  if (kind == "set") {
    return with_fields<draft::Set>(step, kind);
  }
  if (kind == "select") {
    return with_fields<draft::Select>(step, kind);
  }
  if (kind == "throttle") {
    return draft::Throttle{step.quantity(kind).value_or(kSecond)};
  }
  if (kind == "aggregate") {
    return read_aggregate(step.sections(kind).front());
  }
  if (kind == "join") {
    return read_join(step.sections(kind).front());
  }
  if (kind == "lookup") {
    return or_unreadable(read_lookup(step.sections(kind).front()));
  }
  if (kind == "pattern") {
    return or_unreadable(read_pattern(step.sections(kind).front()));
  }
  return read_alerts(step, pipeline);
}

void read_step(const Section& section, draft::Pipeline& pipeline) {
  Report& report = section.report();
  if (section.given().empty() && section.understood()) {
    report.error(section.title(), "this step is empty",
                 "write one of: where, set, select, throttle, aggregate, join, lookup, pattern, "
                 "alert");
  }
  for (const Section::Given& given : section.given()) {
    if (&given != &section.given().front()) {
      report.error(*given.name, fmt::format("`{}` must be a step of its own", given.key->name),
                   "put `- ` before it");
    }
    // With no value, its keys are probably beside it, and have been reported as unknown.
    if (section.understood() || !given.value->is(Node::Kind::kNull)) {
      pipeline.steps.push_back(
          {read_work(section, given.key->name, pipeline.settings.name), given.name->id});
    }
  }
  if (!section.understood()) {
    pipeline.steps.push_back({draft::Unreadable(), section.title().id});
  }
}

std::vector<draft::Name> read_inputs(const Section& section) {
  constexpr std::size_t kMostInputs = 10'000;  // A record numbers its input in 16 bits.
  std::vector<draft::Name> inputs;
  for (const Node* name : section.scalars("from")) {
    if (inputs.size() == kMostInputs) {
      section.refuse("from", fmt::format("can have at most {} inputs", kMostInputs));
    } else if (std::ranges::count(inputs, name->text, &draft::Name::text) > 0) {
      section.report().error(*name, fmt::format("the input `{}` is repeated", name->text),
                             "list it once");
    } else {
      inputs.push_back({name->text, name->id});
    }
  }
  return inputs;
}

}  // namespace

constexpr Keys kPipelineSection{.name = "pipeline",
                                .what = "a pipeline",
                                .keys = kPipelineKeys,
                                .required = "from",
                                .instead = "sql"};

plan::draft::Pipeline read_pipeline(const Section& section, const plan::draft::Plan& plan) {
  draft::Pipeline pipeline{.origin = section.title().id,
                           .from = read_inputs(section),
                           .by = section.fields("by"),
                           .idle = section.quantity("idle"),
                           .max_skew = section.quantity("max_skew"),
                           .outputs = read_outputs(section, "to", plan),
                           .rejects = read_outputs(section, "rejects", plan)};
  pipeline.settings.name = section.title().text;
  section.read("delay", pipeline.settings.delay);
  section.read("ttl", pipeline.settings.ttl);
  section.read("max_keys", pipeline.settings.max_keys);
  const std::vector<Section> steps = section.sections("steps");
  for (const Section& step : steps) {
    read_step(step, pipeline);
  }
  if (steps.size() != section.items("steps").size()) {
    const Node& unread = *section.find("steps")->value;
    if (!unread.is(Node::Kind::kNull)) {
      pipeline.steps.push_back({draft::Unreadable(), unread.id});
    }
  }
  if (section.has("sql")) {
    section.refuse("from by", "does not go with `sql`", "the query says that itself");
  }
  pipeline.doubtful = !section.understood() || (pipeline.from.empty() && !section.has("sql")) ||
                      pipeline.from.size() != section.items("from").size() ||
                      section.has("by") != pipeline.by.has_value();
  return pipeline;
}

}  // namespace weir::config
