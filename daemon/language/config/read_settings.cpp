#include <fmt/format.h>

#include "base/value_text.h"
#include "config/readers.h"
#include "config/values.h"
#include "plan/endpoint.h"

namespace weir::config {
namespace {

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

constexpr auto kStateKeys = std::to_array<Key>({
    {"journal", kSize, "256MiB", "How much recent input to keep on disk", "false"},
    {"sync", kPeriod, "5s", "The most input that a power cut may lose", "always"},
    {"recover_within", kPeriod, "2s", "How long a start after a crash may take"},
    {"write_budget", kSize, "", "The most bytes to write in a day"},
    {"snapshot_every", kPeriod, "auto", "The time between snapshots", "auto"},
});

constexpr auto kLimitsKeys = std::to_array<Key>({
    {"payload", kSize, "1MiB", "Larger messages are dropped"},
    {"depth", kCount, "64", "Payloads that are nested deeper are dropped"},
    {"queue", kSize, "64MiB", "For outputs that wait for a broker"},
    {"memory", kSize, "256MiB", "For the state of all pipelines"},
});

constexpr auto kFailoverKeys = std::to_array<Key>({
    {"topic", kTopic, "", "The two nodes talk below this topic, which no other pair may use"},
    {"broker", kText, "", "The broker that they talk through; by default the first"},
    {"node", kText, "", "This node's name in logs and status; by default from its state folder"},
    {"timeout", kPeriod, "3s", "How long the active node may be silent before it is replaced"},
});

std::optional<double> read_rate(const Section& section) {
  const std::optional<std::string> text = section.text("rate");
  if (!text) {
    return std::nullopt;
  }
  const Value rate = parse_number(*text);
  if (rate.is_null() || rate.number() <= 0) {
    section.report().error(*section.find("rate")->value,
                           "`rate` must be a number of messages a second, above 0");
    return std::nullopt;
  }
  return rate.number();
}

// Empty text, as from `${USER:-}`, counts as not given.
void read_login(const Section& section, plan::Broker& broker) {
  const auto read_once = [&](std::string_view key, std::string& target) {
    const std::string value = section.text(key).value_or("");
    if (!value.empty() && !target.empty()) {
      section.refuse(key, "is also in the URL", "keep one of the two");
    } else if (!value.empty()) {
      target = value;
    }
  };
  read_once("username", broker.username);
  read_once("password", broker.password);
  section.read("password_file", broker.password_file);
  if (!broker.password.empty() && !broker.password_file.empty()) {
    section.refuse("password_file", "cannot stand beside a password", "keep one of the two");
  }
}

void read_certificates(const Section& section, plan::Broker& broker) {
  section.read("ca_file", broker.ca_file);
  section.read("cert_file", broker.cert_file);
  section.read("key_file", broker.key_file);
  if (!broker.key_file.empty() && !section.has("cert_file") && section.understood()) {
    section.refuse("key_file", "needs `cert_file`");
  }
}

plan::Broker read_broker(const Section& section) {
  Report& report = section.report();
  plan::Broker broker{.name = section.title().text};
  if (const Section::Given* password = section.find("password")) {
    report.hide(password->value->place);
  }
  read_certificates(section, broker);
  if (const std::optional<std::string> url = section.text("url")) {
    const Node& place = *section.find("url")->value;
    const Status status = plan::set_broker_url(broker, *url);
    const bool is_plain = broker.url.starts_with("mqtt:") || broker.url.starts_with("ws:");
    if (!status) {
      report.error(place, status.error().message);
    } else if (is_plain && !(broker.ca_file.empty() && broker.cert_file.empty())) {
      report.warn(place, "this connection is not encrypted, so its certificates go unused",
                  "start the URL with mqtts:// or wss://");
    }
  }
  read_login(section, broker);
  section.read("client_id", broker.client_id);
  section.read("version", broker.version);
  section.read("status_topic", broker.status_topic);
  section.read("command_topic", broker.command_topic);
  broker.rate = read_rate(section);
  return broker;
}

void read_state(const Section& section, plan::State& state) {
  if (section.says("journal", "false")) {
    state.journal = 0;
  } else {
    section.read("journal", state.journal);
  }
  if (section.says("sync", "always")) {
    state.sync = 0;
  } else {
    section.read("sync", state.sync);
  }
  if (!section.says("snapshot_every", "auto")) {
    section.read("snapshot_every", state.snapshot_every);
  }
  section.read("recover_within", state.recover_within);
  section.read("write_budget", state.write_budget);
}

void read_limits(const Section& section, plan::Limits& limits) {
  // MQTT carries no larger payload, and deeper values would overflow the stack.
  constexpr std::uint64_t kLargestPayload = 256 * plan::kMiB;
  constexpr std::size_t kGreatestDepth = 1000;
  section.read("payload", limits.payload);
  section.read("depth", limits.depth);
  section.read("queue", limits.queue);
  section.read("memory", limits.memory);
  if (limits.payload > kLargestPayload) {
    section.refuse("payload", "can be at most 256MiB");
  }
  if (limits.depth > kGreatestDepth) {
    section.refuse("depth", fmt::format("can be at most {}", kGreatestDepth));
  }
}

}  // namespace

constexpr Keys kBrokerSection{"broker", "a broker", kBrokerKeys, "", "url"};
constexpr Keys kStateSection{"state", "`state`", kStateKeys};
constexpr Keys kLimitsSection{"limits", "`limits`", kLimitsKeys};
constexpr Keys kFailoverSection{"failover", "`failover`", kFailoverKeys, "topic"};

void read_settings(const Section& file, plan::Plan& settings) {
  for (const Section& broker : file.sections("brokers")) {
    settings.brokers.push_back(read_broker(broker));
  }
  if (settings.brokers.empty()) {
    settings.brokers.emplace_back();
  }
  for (const Section& state : file.sections("state")) {
    read_state(state, settings.state);
  }
  for (const Section& limits : file.sections("limits")) {
    read_limits(limits, settings.limits);
  }
}

std::size_t read_broker_name(const Section& section, const plan::draft::Plan& plan) {
  const std::optional<std::string> name = section.text("broker");
  std::vector<std::string_view> known;
  for (const plan::Broker& broker : plan.settings.brokers) {
    if (!name || broker.name == name) {
      return known.size();
    }
    known.emplace_back(broker.name);
  }
  if (!plan.doubtful) {
    const bool is_url = name->find("://") != std::string::npos;  // It may hold a password.
    section.report().error(
        *section.find("broker")->value,
        is_url ? "`broker` takes a name, not a URL" : fmt::format("unknown broker `{}`", *name),
        is_url ? "give the URL a name under `brokers`" : plan::suggest_among(*name, known));
  }
  return known.size();
}

plan::Failover read_failover(const Section& section, const plan::draft::Plan& plan) {
  plan::Failover failover;
  section.read("topic", failover.topic);
  section.read("node", failover.node);
  section.read("timeout", failover.timeout);
  if (failover.timeout < 500 * kMillisecond || failover.timeout > kHour) {
    section.refuse("timeout", "must be between 500ms and 1h");
  }
  const std::vector<plan::Broker>& brokers = plan.settings.brokers;
  if (const std::size_t broker = read_broker_name(section, plan); broker < brokers.size()) {
    failover.broker = brokers[broker].name;
  }
  return failover;
}

}  // namespace weir::config
