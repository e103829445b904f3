// The checked description of sources, pipelines and outputs. Plain data: front ends make it, and
// the engine runs it without checking it again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/layout.h"
#include "base/time_text.h"
#include "base/topic.h"
#include "plan/aggregate.h"
#include "plan/alert.h"
#include "plan/calls.h"
#include "plan/format.h"
#include "plan/notation.h"
#include "plan/notify.h"
#include "plan/pattern.h"
#include "plan/schedule.h"
#include "plan/settings.h"
#include "plan/steps.h"
#include "plan/switch.h"
#include "plan/table.h"
#include "plan/test_case.h"

namespace weir::plugin {
struct Destination;
struct InputUse;
class Model;
struct Plugin;
}  // namespace weir::plugin

namespace weir::plan {

// A table of the history file.
struct HistoryTable {
  std::string name;
  Duration keep = 30 * kDay;  // kNever for `forever`.
};

// The queue of all tables' rows. A row's topic is this, a slash and its table's name.
inline constexpr std::string_view kHistoryQueue = "$table";

struct MqttTopic {
  std::size_t broker = 0;
  int qos = 1;
  std::optional<bool> retain;                // By default, only notices are retained.
  std::string discovery_prefix;              // Empty unless it is announced to Home Assistant.
  std::map<std::string, std::string> units;  // Of its sensors there, by field.
};

// Its output's topic starts with `$KIND/`.
struct PluginOutput {
  std::shared_ptr<const plugin::Destination> destination;
};

// Its templates call no remembering function.
struct Output {
  expr::Template topic;
  std::optional<expr::Template> payload;
  std::optional<Duration> expire;
  std::variant<MqttTopic, PluginOutput, HistoryTable> to;

  // Each is null for the other kinds.
  const MqttTopic* mqtt() const { return std::get_if<MqttTopic>(&to); }
  const PluginOutput* plugin() const { return std::get_if<PluginOutput>(&to); }
  const HistoryTable* table() const { return std::get_if<HistoryTable>(&to); }

  // All kinds are queued alike. The others count as the first broker's, at QoS 1 and unretained.
  bool is_mqtt() const { return mqtt() != nullptr; }
  std::size_t broker() const { return is_mqtt() ? mqtt()->broker : 0; }
  int qos() const { return is_mqtt() ? mqtt()->qos : 1; }
  std::optional<bool> retain() const { return is_mqtt() ? mqtt()->retain : false; }
  std::string_view discovery_prefix() const {
    return is_mqtt() ? mqtt()->discovery_prefix : std::string_view();
  }
};

// Somebody who can be told. The templates of its outputs read `Plan::message_layout`.
struct Contact {
  std::string name;
  std::vector<Output> outputs;  // Never empty.
};

// The templates of a `rejects` output see a closed layout of these fields.
inline constexpr auto kRejectFields =
    std::to_array<std::string_view>({"reason", "topic", "payload"});

// The numbers are part of the stored format.
enum class Retained : std::uint8_t { kNew, kSkip, kAlways };

// Member names and list positions, outermost first. Empty for `$`.
using Path = std::vector<std::variant<std::string, std::size_t>>;

// The built-in source. It is in `Plan::sources`, with no topics, only if a pipeline reads it.
inline constexpr std::string_view kHealthSource = "$health";

// The built-in alert on Weir's own problems, and its pipeline. See `Plan::own`.
inline constexpr std::string_view kOwnAlert = "$weir";

// What plugins' inputs bring counts as coming from a broker of this name, which no real one can
// have. So no client of a broker can forge it. Its index follows those of `Plan::brokers`.
inline constexpr std::string_view kInputsBroker = "$inputs";

// Its expressions call no remembering function.
struct Source {
  std::string name;
  std::vector<TopicPattern> topics;
  std::vector<TopicPattern> exclude;
  std::size_t broker = 0;  // May be `Plan::inputs_broker()`.
  int qos = 1;
  Format format = Format::kAuto;
  Notation notation;
  std::vector<std::string> columns;  // Of the format `csv`; none if each payload has a header.
  std::optional<Duration> rebirth;   // As `codec::sparkplug::NodeTracker` takes it.
  bool keeps_historical = false;
  std::vector<Path> each;
  // Open. Every named level is a written field; the wanted ones come from the payload.
  std::shared_ptr<Layout> layout;
  std::vector<Assignment> fields;  // Followed by those that a map in `by` computes.
  std::optional<expr::Expression> time;
  TimeUnit time_unit = TimeUnit::kAuto;
  std::optional<TimeZone> timezone;
  Duration max_ahead = kMinute;
  Duration max_behind = 30 * kDay;
  Retained retained = Retained::kNew;
  std::optional<expr::Expression> dedupe;
  std::optional<std::vector<expr::Expression>> dedupe_by;  // In place of the topic.
  Duration dedupe_within = 10 * kMinute;
  std::vector<Output> rejects;
  Calls calls;
};

struct Input {
  enum class Kind : std::uint8_t { kSource, kPipeline };
  Kind kind = Kind::kSource;
  std::size_t index = 0;
  bool joined = false;  // The other side of a join. These come after the entries of `from`.
};

struct Step {
  std::shared_ptr<const Layout> input;
  Fingerprint input_meaning;  // The stream's, before the step.
  std::variant<Where, Set, Select, Throttle, Aggregate, Alerts, Join, Pattern, Lookup, Switch> work;
  std::string_view kind;                 // Its key in the configuration.
  std::vector<std::string> description;  // Lines for people, as `weir check` prints them.
  bool keeps_state = true;
  bool in_reach = false;  // A later step's refresh reaches back through it; see refresh.h.
};

struct Pipeline {
  std::string name;
  std::vector<Input> inputs;
  // A record enters by copying, into each slot of `entry`, the slot of the same name in its input's
  // layout (a source's `layout`, a pipeline's `exit`). So `entry` carries every field written
  // upstream, and whatever it wants has been read from each input's layout.
  std::shared_ptr<Layout> entry;
  std::shared_ptr<Layout> exit;  // `entry`, unless a step reshapes.
  std::vector<Assignment> key;   // Over `entry`; remembers nothing.
  // Covers the key and how the inputs tell time. While it and the name stay the same, so do the
  // keys and their clocks.
  Fingerprint key_meaning;
  std::vector<Step> steps;
  std::vector<Output> outputs;
  std::vector<Output> rejects;
  bool device_time = false;  // As in Stream.
  Duration delay = 0;
  Duration idle = 0;
  Duration max_skew = 2 * kMinute;
  Duration ttl = 7 * kDay;
  std::size_t max_keys = 100'000;
  Calls calls;
  bool gives_notices = false;

  bool retains_notices_on(const Output& output) const {
    return gives_notices && output.is_mqtt() && output.retain().value_or(true);
  }
};

struct Plan {
  std::vector<Broker> brokers;  // Never empty.
  State state;
  Limits limits;
  std::optional<Failover> failover;
  std::vector<Source> sources;
  std::vector<Table> tables;
  std::vector<Schedule> schedules;
  std::vector<Pipeline> pipelines;  // Each after those that feed it; else in the file's order.
  std::vector<Contact> contacts;
  std::vector<Policy> policies;
  std::shared_ptr<Layout> message_layout;  // Of kMessageFields.
  std::vector<TestCase> tests;
  std::vector<std::shared_ptr<const plugin::Plugin>> plugins;  // Those that it may use.
  std::vector<std::shared_ptr<const plugin::Model>> models;
  // The one source and the one pipeline behind `$weir`. They run beside those above, but are kept
  // apart because no list, count or export of the user's pipelines should have them.
  std::shared_ptr<const Plan> own;
  std::vector<std::shared_ptr<const plugin::InputUse>> inputs;  // None in a saved plan.
  // One self-contained text that config::load_saved turns into the same sources and pipelines in
  // any environment. It has no tests or `failover`, and of the brokers and plugin outputs only
  // their names and status topics, so it holds no secret.
  std::string expanded;

  std::size_t inputs_broker() const { return brokers.size(); }
  std::string_view broker_name(std::size_t index) const {
    return index == inputs_broker() ? kInputsBroker : std::string_view(brokers[index].name);
  }
};

}  // namespace weir::plan
