#include <fmt/core.h>
#include <pthread.h>

#include <csignal>
#include <random>

#include "base/mutex.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/topic.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "config/load.h"
#include "discover/starter.h"
#include "mqtt/connection.h"
#include "os/clocks.h"
#include "plan/endpoint.h"
#include "textfile/json_lines.h"

namespace weir::cli {
namespace {

constexpr Positional kDiscoverCapture{
    .name = "CAPTURE",
    .help = "Read this capture, or - for standard input, in place of a broker",
    .count = Positional::Count::kOptional};
constexpr Option kDiscoverBrokerOption{.name = "broker",
                                       .value_name = "URL",
                                       .help = "The broker to listen to",
                                       .default_value = "mqtt://localhost:1883"};
constexpr Option kDiscoverConfigOption{
    .name = "config",
    .value_name = "FILE",
    .help = "Listen to this file's first broker, with its password and certificates",
    .letter = 'c'};
constexpr Option kDiscoverTopicOption{
    .name = "topic", .value_name = "FILTER", .help = "Only these topics", .default_value = "#"};
constexpr Option kDiscoverForOption{.name = "for",
                                    .value_name = "DURATION",
                                    .help = "Listen this long, or until Ctrl-C",
                                    .default_value = "1m"};

// Takes the messages that are wanted into a survey.
struct Gathering {
  void take(const codec::Captured& message) {
    if (std::vector<std::string_view> named; !is_done() && filter.match(message.topic, named)) {
      survey.take(message);
    }
  }
  bool is_done() const { return std::cmp_greater_equal(survey.messages(), most); }

  TopicPattern filter;
  std::int64_t most = 0;
  discover::Survey survey;
};

Status gather_capture(const std::string& path, const std::string& encoding, Gathering& gathering) {
  constexpr std::size_t kLongestLine = 16 * plan::kMiB;
  Result<textfile::LineReader> lines = textfile::LineReader::open(path, kLongestLine, {encoding});
  Status is_text = lines ? lines->check_start() : lines.error();
  if (!is_text) {
    return is_text;
  }
  textfile::JsonLines values(*lines);
  codec::CaptureReader reader;
  std::uint64_t bad_lines = 0;
  for (auto text = values.next(); !text || *text; text = values.next()) {
    const Result<codec::Captured> message = text ? reader.read(**text) : text.error();
    if (message) {
      gathering.take(*message);
    } else if (bad_lines++ == 0) {
      print_aside(
          fmt::format("warning: line {} is skipped, like any other that is no capture's: {}\n",
                      values.line(), message.error().message));
    }
    if (gathering.is_done()) {
      break;
    }
  }
  return lines->status();
}

class GatheringListener final : public mqtt::Listener {
 public:
  explicit GatheringListener(Gathering& gathering) : gathering_(gathering) {}

  void on_connected(bool /*session_present*/) override {}
  void on_subscribed() override {
    const MutexLock lock(mutex_);
    if (!std::exchange(subscribed_, true) && status_) {
      print_aside("Listening; Ctrl-C ends it early\n");
    }
  }
  void on_refused(std::string_view filter, std::string_view cause) override {
    const MutexLock lock(mutex_);
    status_ = Error{fmt::format("it refuses `{}`: {}; try a narrower --topic", filter, cause)};
  }
  void on_lost(std::string_view cause) override {
    const MutexLock lock(mutex_);
    if (subscribed_) {
      print_aside(fmt::format("warning: lost the broker, so pauses may seem longer: {}\n", cause));
    } else {
      status_ = Error{std::string(cause)};
    }
  }
  void on_message(const mqtt::Incoming& message) override {
    const MutexLock lock(mutex_);
    gathering_.take({os::wall_now(), message.topic, message.payload, message.retained});
  }
  void on_delivery(std::uint64_t /*token*/, mqtt::Delivery /*outcome*/,
                   std::string_view /*cause*/) override {}

  // Set once there is no reason to go on.
  std::optional<Status> outcome() const {
    const MutexLock lock(mutex_);
    return !status_ || gathering_.is_done() ? std::optional(status_) : std::nullopt;
  }

 private:
  mutable Mutex mutex_;
  Gathering& gathering_ ABSL_GUARDED_BY(mutex_);
  bool subscribed_ ABSL_GUARDED_BY(mutex_) = false;
  Status status_ ABSL_GUARDED_BY(mutex_);
};

// Publishes nothing, and leaves no session behind.
Status gather_live(plan::Broker broker, Duration how_long, Gathering& gathering) {
  constexpr timespec kGlanceEvery{0, 50'000'000};
  sigset_t interrupts;
  sigemptyset(&interrupts);
  sigaddset(&interrupts, SIGINT);
  sigaddset(&interrupts, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &interrupts, nullptr);
  broker.status_topic.clear();
  GatheringListener listener(gathering);
  const mqtt::Connection connection(
      std::move(broker),
      {.client_id = fmt::format("weir-discover-{:08x}", std::random_device()()),
       .subscriptions = {{gathering.filter.filter(), 0}},
       .lasts = false},
      listener);
  const Time end = os::monotonic_now() + how_long;
  while (!listener.outcome() && os::monotonic_now() < end &&
         sigtimedwait(&interrupts, nullptr, &kGlanceEvery) < 0) {
  }
  return listener.outcome().value_or(Status());
}

Result<plan::Broker> broker_to_hear(const Arguments& arguments) {
  plan::Broker broker;
  if (arguments.has(kDiscoverConfigOption)) {
    const config::Loaded loaded =
        config::load_file(arguments.value(kDiscoverConfigOption), arguments.value(kEncodingOption));
    if (!loaded.plan) {
      print_aside(config::format_diagnostics(loaded.diagnostics));
      return Error{"the configuration has errors"};
    }
    broker = loaded.plan->brokers.front();
  }
  const Status set = arguments.has(kDiscoverBrokerOption)
                         ? plan::set_broker_url(broker, arguments.value(kDiscoverBrokerOption))
                         : Status();
  return set ? Result(broker) : Error{"--broker: " + set.error().message};
}

Exit run_discover(const Arguments& arguments) {
  const Result<TopicPattern> filter = TopicPattern::parse(arguments.value(kDiscoverTopicOption));
  const Result<Duration> how_long = parse_duration(arguments.value(kDiscoverForOption));
  const Result<std::int64_t> most = positive_number(arguments, kCountOption);
  const Result<plan::Broker> broker = broker_to_hear(arguments);
  if (!filter || !how_long) {
    return fail(Exit::kUsage, filter ? "--for: " + how_long.error().message
                                     : "--topic: " + filter.error().message);
  }
  if (!most || !broker) {
    return fail(Exit::kUsage, (most ? broker.error() : most.error()).message);
  }
  const std::span<const std::string> capture = arguments.values(kDiscoverCapture);
  if (!capture.empty() &&
      (arguments.has(kDiscoverBrokerOption) || arguments.has(kDiscoverForOption))) {
    return fail(Exit::kUsage, "--broker and --for are for listening, not for a capture");
  }
  Gathering gathering{*filter, *most};
  const Status gathered =
      capture.empty()
          ? gather_live(*broker, *how_long, gathering)
          : gather_capture(capture.front(), arguments.value(kEncodingOption), gathering);
  const std::string place = printable(capture.empty() ? broker->url : capture.front());
  if (!gathered) {
    return fail(Exit::kFailure, fmt::format("cannot read {}: {}", place, gathered.error().message));
  }
  if (gathering.survey.topics().empty()) {
    return fail(Exit::kFailure,
                fmt::format("no message came from {}{}", place,
                            capture.empty() ? "; listen for longer, with --for" : ""));
  }
  print(discover::starter_configuration(gathering.survey, capture.empty() ? broker->url : ""));
  return Exit::kSuccess;
}

}  // namespace

Command discover_command() {
  return {
      .name = "discover",
      .summary = "Listen to a broker, or read a capture, and print a first configuration",
      .examples = {{"Listen for ten minutes",
                    "weir discover --broker mqtt://localhost:1883 --for 10m > weir.yaml"},
                   {"Look at part of a recorded day", "weir discover day.jsonl --topic 'tele/#'"}},
      .options = {kDiscoverBrokerOption, kDiscoverConfigOption, kEncodingOption,
                  kDiscoverTopicOption, kDiscoverForOption, kCountOption},
      .positionals = {kDiscoverCapture},
      .run = run_discover};
}

}  // namespace weir::cli
