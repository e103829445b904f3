#include "cli/try_contact.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>
#include <utility>

#include "base/json_writer.h"
#include "base/mutex.h"
#include "base/text.h"
#include "cli/configuration.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "mqtt/connection.h"
#include "notify/message.h"
#include "os/clocks.h"
#include "plugin/output.h"
#include "steps/fields.h"

namespace weir::cli {
namespace {

struct ContactTrial {
  std::string output;
  bool arrived = false;
  std::string answer;
};

class TrialListener final : public mqtt::Listener {
 public:
  void on_connected(bool /*session_present*/) override {}
  void on_subscribed() override {}
  void on_refused(std::string_view /*filter*/, std::string_view /*cause*/) override {}
  void on_message(const mqtt::Incoming& /*message*/) override {}
  void on_lost(std::string_view cause) override { settle(Error{std::string(cause)}); }
  void on_delivery(std::uint64_t /*token*/, mqtt::Delivery delivery,
                   std::string_view cause) override {
    settle(delivery == mqtt::Delivery::kConfirmed ? Status() : Error{std::string(cause)});
  }

  std::optional<Status> outcome() const {
    const MutexLock lock(mutex_);
    return outcome_;
  }

 private:
  void settle(Status status) {
    const MutexLock lock(mutex_);
    if (!outcome_) {
      outcome_ = std::move(status);
    }
  }

  mutable Mutex mutex_;
  std::optional<Status> outcome_ ABSL_GUARDED_BY(mutex_);
};

// Under a client id of its own, so that the daemon keeps its session. It is never retained, since
// nothing would ever take it back.
ContactTrial try_broker(plan::Broker broker, const plugin::Message& message, int qos) {
  const std::string name = fmt::format("{} on broker {}", message.topic, broker.name);
  broker.status_topic.clear();
  TrialListener listener;
  mqtt::Connection connection(
      std::move(broker), {.client_id = "weir-" + message.id, .reconnects = false, .lasts = false},
      listener);
  const Time end = os::monotonic_now() + (30 * kSecond);
  for (bool is_taken = false; !listener.outcome() && os::monotonic_now() < end;) {
    is_taken = is_taken || connection.publish({.topic = message.topic,
                                               .payload = message.payload,
                                               .qos = std::max(qos, 1),
                                               .id = message.id});
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const Status outcome = listener.outcome().value_or(Error{"no answer came in time"});
  return {name, static_cast<bool>(outcome),
          outcome ? "the broker took it" : outcome.error().message};
}

ContactTrial try_plugin(const plan::PluginOutput& to, plugin::Message message) {
  message.topic.erase(0, to.destination->kind->topic_prefix().size());
  const plugin::Sent sent = plugin::Channel(to.destination).send(std::span(&message, 1));
  return {to.destination->name, sent.count == 1, sent.cause};
}

ContactTrial try_output(const plan::Plan& plan, const plan::Output& output, const Record& record,
                        Arena& arena) {
  std::random_device random;
  plugin::Message message{.id = fmt::format("{:08x}{:08x}", random(), random()),
                          .key = "test",
                          .time = record.header.time(),
                          .notice = true,
                          .test = true};
  const expr::Frame frame{record, arena};
  output.topic.render(frame, message.topic);
  if (const Status valid = check_topic(message.topic); !valid) {
    return {message.topic, false, valid.error().message};
  }
  if (output.payload) {
    output.payload->render(frame, message.payload);
  } else {
    message.payload = to_json(steps::fields_of(record, *plan.message_layout, arena));
  }
  return output.is_mqtt() ? try_broker(plan.brokers[output.broker()], message, output.qos())
                          : try_plugin(*output.plugin(), std::move(message));
}

std::string trials_as_json(const std::vector<ContactTrial>& trials) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("outputs").begin_list();
  for (const ContactTrial& trial : trials) {
    json.begin_object();
    json.key("output").text(trial.output);
    json.key("sent").value(Value::boolean(trial.arrived));
    json.key("answer").text(trial.answer);
    json.end_object();
  }
  json.end_list();
  json.end_object();
  return text;
}

std::string trial_as_text(const ContactTrial& trial) {
  constexpr std::size_t kLongestAnswer = 400;
  return fmt::format("{} {}{}{}\n",
                     trial.arrived ? paint("sent  ", Tone::kGood) : paint("failed", Tone::kBad),
                     printable(trial.output), trial.answer.empty() ? "" : ": ",
                     printable(trial.answer, kLongestAnswer));
}

}  // namespace

Exit try_contact(const Arguments& arguments, std::string_view name) {
  const std::shared_ptr<const plan::Plan> plan = load_configuration(arguments);
  if (!plan) {
    return Exit::kUsage;
  }
  const auto contact = std::ranges::find(plan->contacts, name, &plan::Contact::name);
  if (contact == plan->contacts.end()) {
    std::vector<std::string_view> names(plan->contacts.size());
    std::ranges::transform(plan->contacts, names.begin(), &plan::Contact::name);
    return fail(Exit::kUsage,
                fmt::format("there is no contact `{}`; the configuration has {}", printable(name),
                            names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
  }
  Arena arena;
  const Record record = notify::sample_message(contact->name, os::wall_now(), arena);
  std::vector<ContactTrial> trials;
  for (const plan::Output& output : contact->outputs) {
    // The history reaches nobody, and belongs to the daemon.
    if (output.table() != nullptr) {
      continue;
    }
    trials.push_back(try_output(*plan, output, record, arena));
    if (!arguments.has(kJsonOption)) {
      print(trial_as_text(trials.back()));
      flush_output();
    }
  }
  if (trials.empty()) {
    return fail(Exit::kFailure, "the contact has no output that reaches anybody");
  }
  if (arguments.has(kJsonOption)) {
    print_json(trials_as_json(trials));
  }
  return std::ranges::all_of(trials, &ContactTrial::arrived) ? Exit::kSuccess : Exit::kFailure;
}

}  // namespace weir::cli
