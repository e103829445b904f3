#include "config/keys.h"

#include <algorithm>
#include <array>

#include "plan/notation.h"

namespace weir::config {
namespace {

using enum Takes;

constexpr Key nested(std::string_view name, Takes takes, const Keys& section,
                     std::string_view help) {
  return {.name = name, .takes = takes, .help = help, .section = &section};
}

constexpr Key or_expression(Key key) {
  key.or_expression = true;
  return key;
}

constexpr std::string_view kSeverities = "info warning critical";

constexpr Key kPayloadKey{"payload", kTemplate, "", "What to send; by default the record as JSON"};
constexpr Key kOutputFormatKey{"format", kChoice, "auto",
                               "With `csv`, a message is a row whose cells are quoted and defused",
                               "auto csv"};
constexpr Key kExpireKey{"expire", kPeriod, "",
                         "A message that has waited this long is never sent"};

constexpr auto kOutputKeys = std::to_array<Key>({
    {"topic", kTemplate, "", "Where to publish; {expr} inserts a value"},
    {"broker", kText, "", "The broker's name; by default the first"},
    {"qos", kChoice, "1", "The MQTT quality of service", "0 1 2"},
    {"retain", kBoolean, "", "Whether the broker keeps the message; by default only notices"},
    kPayloadKey,
    kOutputFormatKey,
    kExpireKey,
    {"discovery", kBoolean, "false", "Whether to announce results and alerts to Home Assistant"},
    {"discovery_prefix", kTopic, "homeassistant", "The topic under which Home Assistant looks"},
    {"units", kFields, "", "The unit of each field that is a sensor in Home Assistant"},
    {"table", kText, "", "In place of `topic`: a table of the history file"},
    {"keep", kPeriod, "30d", "How long the table keeps a row", "forever"},
});
constexpr Keys kOutput{
    .name = "output", .what = "an output", .keys = kOutputKeys, .shorthand = "topic"};

constexpr auto kPluginOutputKeys = std::to_array<Key>({
    {"name", kText, "", "Tells its queue from that of another output of its kind"},
    {"topic", kTemplate, "", "Passed to the plugin; by default the pipeline's name"},
    kPayloadKey,
    kOutputFormatKey,
    kExpireKey,
});
constexpr Keys kPluginOutput{"plugin_output", "a plugin's output", kPluginOutputKeys};

constexpr Key kDateOrderKey{"date_order", kChoice, "auto", "How to read a date such as 01/02/2026",
                            plan::kDateOrderWords};
constexpr Key kDecimalKey{"decimal", kChoice, "auto", "The decimal mark of numbers in CSV",
                          plan::kDecimalWords};

constexpr auto kSourceKeys = std::to_array<Key>({
    {"topic", kTexts, "", "Topic filters; {name} and {name...} make levels into fields"},
    {"exclude", kTexts, "", "Topic filters to leave out"},
    {"broker", kText, "", "The broker's name; by default the first"},
    {"qos", kChoice, "1", "The MQTT quality of service", "0 1 2"},
    {"format", kChoice, "auto", "How payloads are read",
     "auto json text csv influx senml sparkplug cbor msgpack"},
    {"columns", kTexts, "", "For `csv`: the names of the cells, if payloads have no header"},
    {"rebirth", kPeriod, "1m", "For `sparkplug`: asks a node for its births, at most this often",
     "never"},
    {"historical", kChoice, "skip", "For `sparkplug`: what becomes of stored values", "skip keep"},
    {"each", kTexts, "", "Paths of lists whose elements become records, outermost first"},
    {"fields", kFields, "", "Fields to add or replace, before `time` and `by` are read"},
    {"by", kFieldList, "", "The key that pipelines get; by default the named levels"},
    {"time", kExpression, "", "The record's own time; by default its arrival"},
    {"time_unit", kChoice, "auto", "What a numeric time counts", "auto s ms us ns excel"},
    kDateOrderKey,
    kDecimalKey,
    {"timezone", kText, "", "The zone of times written without one; by default UTC"},
    {"max_ahead", kDuration, "1m", "A time further ahead of arrival is not believed"},
    {"max_behind", kDuration, "30d", "A time further behind arrival is not believed"},
    {"retained", kChoice, "new", "Which stored messages to read", "new skip always"},
    {"dedupe", kExpression, "", "Drops a record that repeats this value on its topic"},
    {"dedupe_within", kPeriod, "10m", "How long `dedupe` remembers a value"},
    nested("rejects", kSections, kOutput, "Where to publish what the source drops"),
});
constexpr Keys kSource{"source", "a source", kSourceKeys, "topic"};

constexpr auto kWindowKeys = std::to_array<Key>({
    {"name", kText, "", "In a list of windows, what results carry as `window`"},
    {"size", kPeriod, "", "The length of a tumbling, sliding or per-record window"},
    {"every", kPeriod, "", "The step: a duration, `record`, or with `count` a number", "record"},
    {"offset", kDuration, "0", "Shifts the window's edges"},
    {"calendar", kChoice, "", "A window of local time", "hour day week month year"},
    {"timezone", kText, "UTC", "The zone of a calendar window"},
    {"gap", kPeriod, "", "The silence that ends a session"},
    {"max", kPeriod, "", "The longest that a session lasts"},
    {"count", kCount, "", "The number of records in a count window"},
    {"while", kExpression, "", "The window lasts while this is true"},
});
constexpr Keys kWindow{"window", "a window", kWindowKeys, "", "size"};

constexpr auto kAggregateKeys = std::to_array<Key>({
    nested("window", kSections, kWindow, "A window, or a list of named ones"),
    {"fields", kFields, "", "The result's fields, as expressions over aggregates"},
    {"lateness", kDuration, "0", "How long after its end a window still takes records"},
    {"early", kPeriod, "", "Also emits a changed, open window at each multiple of this"},
    {"empty", kBoolean, "false", "Whether to emit windows that hold no record"},
    {"hold", kPeriod, "", "How long a value holds until the next one", "forever"},
});
constexpr Keys kAggregate{"aggregate", "`aggregate`", kAggregateKeys, "window fields"};

constexpr Key kWhenKey{"when", kExpression, "", "Raises the alert"};
constexpr Key kForKey =
    or_expression({"for", kDuration, "0", "How long `when` must be true first"});
constexpr Key kClearKey{"clear", kExpression, "", "Clears the alert; by default `not when`"};
constexpr Key kClearForKey =
    or_expression({"clear_for", kDuration, "0", "How long `clear` must be true first"});

constexpr auto kLevelKeys = std::to_array<Key>({
    {"severity", kChoice, "", "Higher than that of the level before", kSeverities},
    kWhenKey,
    kForKey,
    kClearKey,
    kClearForKey,
});
constexpr Keys kLevel{"level", "a level", kLevelKeys, "severity when"};

constexpr auto kAlertKeys = std::to_array<Key>({
    {"name", kText, "", "Unique among all alerts; by default the pipeline's"},
    kWhenKey,
    kForKey,
    kClearKey,
    kClearForKey,
    nested("levels", kList, kLevel, "In place of `when`: conditions of rising severity"),
    or_expression({"missing", kPeriod, "", "Raises the alert after this long without a record"}),
    {"watch", kAnything, "",
     "Keys for `missing` to expect: values, maps of key fields, or a table"},
    {"clear_after", kPeriod, "", "Clears this long after the last record that met `when`"},
    or_expression({"severity", kChoice, "warning", "How serious the alert is", kSeverities}),
    {"message", kTemplate, "", "The notice's text; {expr} inserts a value"},
    or_expression({"repeat", kPeriod, "", "Announces a raised alert again after this long"}),
    {"unless", kTexts, "", "Alerts that hold this one back while they are raised"},
    {"internal", kBoolean, "false", "Whether it only serves others' `unless`, and gives no notice"},
});
constexpr Keys kAlert{"alert", "an alert", kAlertKeys};

constexpr auto kJoinKeys = std::to_array<Key>({
    {"with", kText, "", "The other side: a source or pipeline"},
    {"as", kText, "", "The field that a partner is nested under; by default the other side's name"},
    {"within", kDuration, "", "Pairs records that are at most this far apart"},
    {"before", kDuration, "", "How much earlier a partner may be; by default `within`"},
    {"after", kDuration, "", "How much later a partner may be; by default `within`"},
    {"latest", kPeriod, "", "Pairs with the other side's last record, if younger than this"},
    {"where", kExpression, "", "Keeps the pairs for which this is true"},
    {"unmatched", kChoice, "drop", "What becomes of a record with no partner", "drop keep"},
});
constexpr Keys kJoin{"join", "`join`", kJoinKeys, "with"};

constexpr auto kLookupKeys = std::to_array<Key>({
    {"table", kText, "", "The table; its key columns must equal the fields of those names"},
    {"as", kText, "", "The field that the row is nested under; by default the table's name"},
    {"where", kExpression, "", "The row counts only if this is true"},
    {"unmatched", kChoice, "keep", "What becomes of a record with no row", "drop keep"},
});
constexpr Keys kLookup{"lookup", "`lookup`", kLookupKeys, "table", "table"};

constexpr auto kPatternKeys = std::to_array<Key>({
    {"match", kText, "", "A regular expression over the symbols, such as `low high+ no(ok, 30s)`"},
    {"define", kFields, "", "Each symbol's condition"},
    {"fields", kFields, "", "The match's fields, as expressions over what the symbols took"},
    {"within", kPeriod, "", "An attempt ends unmatched this long after its first record"},
    {"strict", kBoolean, "false", "Whether an attempt may skip no record"},
    {"overlap", kBoolean, "false", "Whether other attempts go on after a match"},
    {"max_attempts", kCount, "1000", "For each key; beyond it the oldest is given up"},
});
constexpr Keys kPattern{"pattern", "`pattern`", kPatternKeys, "match define"};

constexpr auto kStepKeys = std::to_array<Key>({
    {"where", kExpression, "", "Keeps the records for which this is true"},
    {"set", kFields, "", "Adds or replaces fields, in order"},
    {"select", kFieldList, "", "Keeps only these fields, and the key"},
    {"throttle", kPeriod, "", "Passes a record, then none for this long"},
    nested("aggregate", kSection, kAggregate, "Sums up records over windows"),
    nested("join", kSection, kJoin, "Pairs records with those of another input"),
    nested("lookup", kSection, kLookup, "Adds a table's row to each record"),
    nested("pattern", kSection, kPattern, "Finds sequences of records"),
    nested("alert", kSections, kAlert, "Turns records into notices"),
});
constexpr Keys kStep{"step", "a step", kStepKeys};

constexpr auto kPipelineKeys = std::to_array<Key>({
    {"from", kTexts, "", "The sources and pipelines to read"},
    {"by", kFieldList, "", "The key; by default that of the inputs"},
    {"sql", kText, "", "A query, in place of `from` and `by`"},
    nested("steps", kList, kStep, "Run in order, separately for each key"),
    nested("to", kSections, kOutput, "Where to publish the results"),
    nested("rejects", kSections, kOutput, "Where to publish what the pipeline drops"),
    {"delay", kDuration, "0", "How long to wait for records out of order"},
    {"idle", kDuration, "", "How long a key is silent before its clock runs on by itself"},
    {"max_skew", kDuration, "2m", "How far the clocks of one key's senders may differ"},
    {"ttl", kPeriod, "7d", "A key that is silent for this long is forgotten"},
    {"max_keys", kCount, "100000", "Records of further keys are dropped"},
});
constexpr Keys kPipeline{.name = "pipeline",
                         .what = "a pipeline",
                         .keys = kPipelineKeys,
                         .required = "from",
                         .instead = "sql"};

constexpr auto kTableKeys = std::to_array<Key>({
    {"key", kTexts, "", "The columns that tell the rows apart"},
    {"file", kFile, "", "A CSV file with a header"},
    {"encoding", kText, "", "That of the file, such as windows-1252; by default UTF-8"},
    kDateOrderKey,
    kDecimalKey,
    {"sqlite", kFile, "", "An SQLite database, which is only read"},
    {"query", kText, "", "The SELECT that gives the database's rows"},
    {"rows", kAnything, "", "The rows themselves, as a list of maps"},
});
constexpr Keys kTable{"table", "a table", kTableKeys, "key"};

constexpr auto kBrokerKeys = std::to_array<Key>({
    {"url", kText, "mqtt://localhost:1883", "Starts with mqtt://, mqtts://, ws:// or wss://"},
    {"client_id", kText, "", "By default, one that is unique to the state folder"},
    {"username", kText, "", "The user to log in as"},
    {"password", kText, "", "The user's password"},
    {"password_file", kFile, "", "A file that holds the password"},
    {"ca_file", kFile, "", "The certificates to trust"},
    {"cert_file", kFile, "", "The client's certificate"},
    {"key_file", kFile, "", "The private key of that certificate"},
    {"version", kChoice, "auto", "Of MQTT; `auto` tries 5, then 3.1.1", "auto 5 3.1.1"},
    {"status_topic", kTopic, "", "Where to keep a retained `online` or `offline`"},
    {"command_topic", kTopic, "", "Where to listen for commands about alerts"},
    {"rate", kRate, "", "The most messages to publish in a second"},
});
constexpr Keys kBroker{"broker", "a broker", kBrokerKeys, "", "url"};

constexpr auto kModelKeys = std::to_array<Key>({
    {"file", kFile, "", "An ONNX file; replacing it swaps the model"},
    {"output", kText, "", "Which of the model's outputs to give; by default the first"},
});
constexpr Keys kModel{"model", "a model", kModelKeys, "file", "file"};

constexpr auto kStateKeys = std::to_array<Key>({
    {"journal", kSize, "64MiB", "How much recent input to keep on disk", "false"},
    {"sync", kPeriod, "5s", "The most input that a power cut may lose", "always"},
    {"recover_within", kPeriod, "2s", "How long a start after a crash may take"},
    {"write_budget", kSize, "", "The most bytes to write in a day"},
    {"snapshot_every", kPeriod, "auto", "The time between snapshots", "auto"},
});
constexpr Keys kState{"state", "`state`", kStateKeys};

constexpr auto kLimitsKeys = std::to_array<Key>({
    {"payload", kSize, "1MiB", "Larger messages are dropped"},
    {"depth", kCount, "64", "Payloads that are nested deeper are dropped"},
    {"queue", kSize, "64MiB", "For outputs that wait for a broker"},
    {"memory", kSize, "256MiB", "For the state of all pipelines"},
});
constexpr Keys kLimits{"limits", "`limits`", kLimitsKeys};

constexpr auto kFailoverKeys = std::to_array<Key>({
    {"topic", kTopic, "", "The two nodes talk below this topic, which no other pair may use"},
    {"broker", kText, "", "The broker that they talk through; by default the first"},
    {"node", kText, "", "This node's name in logs and status; by default from its state folder"},
    {"timeout", kPeriod, "3s", "How long the active node may be silent before it is replaced"},
});
constexpr Keys kFailover{"failover", "`failover`", kFailoverKeys, "topic"};

constexpr auto kTestInputKeys = std::to_array<Key>({
    {"at", kDuration, "", "When it arrives, from `start`; by default with the one before"},
    {"topic", kTopic, "", "The message's topic"},
    {"payload", kAnything, "", "Text, or a map or list that is sent as JSON"},
    {"payload_base64", kText, "", "In place of `payload`: any bytes"},
    {"retain", kBoolean, "false", "Whether the broker had stored it"},
});
constexpr Keys kTestInput{"test_input", "a test's input", kTestInputKeys, "topic"};

constexpr auto kExpectedKeys = std::to_array<Key>({
    {"at", kDuration, "", "When it is published, from `start`"},
    {"topic", kTopic, "", "The message's topic"},
    {"payload", kAnything, "", "Only the fields that matter; null matches an absent one"},
    {"retain", kBoolean, "", "Whether it is retained"},
});
constexpr Keys kExpected{"test_expect", "an expected message", kExpectedKeys, "topic"};

constexpr auto kTestKeys = std::to_array<Key>({
    {"name", kText, "", "What the test shows"},
    {"start", kText, "2026-01-01T00:00:00Z", "The time that `at` and `until` count from"},
    nested("input", kList, kTestInput, "The messages that arrive"),
    {"until", kText, "", "How far the clock runs: a duration from `start`, or a time"},
    nested("expect", kList, kExpected, "Every message published, in order within each topic"),
});
constexpr Keys kTest{"test", "a test", kTestKeys, "expect"};

constexpr auto kFileKeys = std::to_array<Key>({
    nested("brokers", kNamed, kBroker, "MQTT brokers, by name"),
    nested("sources", kNamed, kSource, "Topics to read, by name"),
    nested("pipelines", kNamed, kPipeline, "What to compute and publish, by name"),
    nested("tables", kNamed, kTable, "Rows for `lookup` and `watch`, by name"),
    nested("models", kNamed, kModel, "Trained models for `predict`, by name"),
    nested("state", kSection, kState, "How state is kept on disk"),
    nested("limits", kSection, kLimits, "Bounds on input and memory"),
    nested("failover", kSection, kFailover, "Pairs two daemons as active and standby"),
    nested("tests", kList, kTest, "Examples that `weir test` runs"),
    {"plugins", kTexts, "", "Plugin files or folders, searched before the installed folder"},
    {"include", kTexts, "", "More files to read; they may be globs"},
});
constexpr Keys kWholeFile{
    .name = "file", .what = "the file", .keys = kFileKeys, .spare_prefix = "x-"};

}  // namespace

const Key* Keys::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

std::vector<std::string_view> split_words(std::string_view words) {
  std::vector<std::string_view> split;
  while (!words.empty()) {
    split.push_back(words.substr(0, words.find(' ')));
    words.remove_prefix(std::min(words.size(), split.back().size() + 1));
  }
  return split;
}

const Keys& file_keys() { return kWholeFile; }
const Keys& output_keys() { return kOutput; }
const Keys& plugin_output_keys() { return kPluginOutput; }

std::vector<const Keys*> all_sections() {
  std::vector<const Keys*> found = {&kWholeFile};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const Key& key : found[i]->keys) {
      if (key.section != nullptr && std::ranges::count(found, key.section) == 0) {
        found.push_back(key.section);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace weir::config
