#include "service/problems.h"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "plan/plan.h"

namespace weir::service {
namespace {

using host::Severity;

constexpr std::uint64_t kLittleRoom = 32 * plan::kMiB;
constexpr std::uint64_t kLongBacklog = plan::kMiB;
constexpr Duration kOldBacklog = 10 * kSecond;
constexpr Duration kTimeToHear = kMinute;

constexpr std::string_view kEaseTheLoad =
    "Narrow the sources' topics, or find the busiest pipeline with `weir top`.";

// Empty for what the configuration asks for.
std::string_view advice_on(Drop reason) {
  switch (reason) {
    case Drop::kUnreadable:
      return "See the payloads with `weir record`; then set `format`, or `exclude` their topics.";
    case Drop::kTooLarge:
      return "Raise `limits.payload`, or `exclude` their topics.";
    case Drop::kTooDeep:
      return "Raise `limits.depth`, or `exclude` their topics.";
    case Drop::kBadTime:
      return "Check the source's `time`, `time_unit` and `timezone` against `weir record`.";
    case Drop::kGap:
      return "Messages of a Sparkplug node were lost. With `rebirth`, Weir asks for its values.";
    case Drop::kDuplicate:
    case Drop::kHistorical:
      return "";
    case Drop::kLate:
    case Drop::kPartlyLate:
      return "Give the pipeline a `delay`, or its window `lateness`, for records out of order.";
    case Drop::kTooManyKeys:
      return "Check that `by` names a device and not a reading; else raise `max_keys`.";
    case Drop::kMemory:
      return "Raise `limits.memory`, or shorten windows and `ttl` where most memory goes.";
    case Drop::kBadTopic:
      return "Check the fields in the topic of `to`; `weir tap` shows their values.";
    case Drop::kOverload:
      return kEaseTheLoad;
    case Drop::kQueueFull:
      return "Raise `limits.queue` to outlast outages, or publish less often.";
    case Drop::kExpired:
      return "They outwaited their `expire`. Lengthen it if they are still of use that late.";
    case Drop::kTooManyAttempts:
      return "Give the pattern a shorter `within` or a rarer first symbol, or raise "
             "`max_attempts`.";
    case Drop::kQuarantined:
      return "They came while a plugin that had crashed or hung was quarantined.";
    case Drop::kTooManySensors:
      return "Use `select` to pick the fields that Home Assistant should show.";
    case Drop::kTooCostly:
      return "A function gave null at one of its limits; the log says which. Give it less to read.";
  }
  return "";
}

class ProblemFinder {
 public:
  ProblemFinder(const service::DaemonStatus& now, const service::DaemonStatus& before)
      : now_(now), before_(before) {}

  std::vector<Problem> find() {
    for (const delivery::SinkStatus& sink : now_.sinks) {
      if (sink.is_input) {
        examine_input(sink);
      } else {
        examine(sink);
      }
    }
    for (const input::Loss& loss : now_.losses) {
      subject_ = "state";
      add(Severity::kError, "state_lost", "was lost: " + loss.text(),
          "Alarms from before may be missing until their devices report again. Check the devices, "
          "then run `weir dismiss`.");
    }
    examine(now_.disk);
    examine(now_.alarm_log);
    examine_daemon();
    examine_plugins();
    if (now_.failover && !now_.failover->in_step) {
      examine(*now_.failover);
    }
    for (const table::Problem& problem : now_.table_problems) {
      subject_ = "table " + problem.table;
      add(Severity::kError, "table_unreadable", problem.message,
          "Mend the file or the query. Until then the table keeps the rows it had.");
    }
    for (const engine::SourceStats& source : now_.engine.sources) {
      examine(source);
    }
    for (const engine::PipelineStats& pipeline : now_.engine.pipelines) {
      examine(pipeline);
    }
    for (const engine::PolicyStats& policy : now_.engine.policies) {
      examine(policy);
    }
    for (const engine::ContactStats& contact : now_.engine.contacts) {
      subject_ = "contact " + contact.name;
      add_count(name_of(Drop::kBadTopic), "messages not sent, as bad_topic",
                contact.drops[Drop::kBadTopic],
                service::namesake(before_.engine.contacts, contact).drops[Drop::kBadTopic],
                "Check the fields in its topic; the log shows what they made.");
    }
    if (now_.engine.memory_is_tight && !now_.engine.pipelines.empty()) {
      blame_memory(
          *std::ranges::max_element(now_.engine.pipelines, {}, &engine::PipelineStats::memory));
    }
    std::ranges::stable_sort(found_, std::greater<>(), &Problem::severity);
    return std::move(found_);
  }

 private:
  void examine(const delivery::SinkStatus& sink) {
    subject_ = (sink.is_broker ? "broker " : "output ") + sink.name;
    if (sink.url.empty()) {
      add(Severity::kWarning, "broker_removed",
          fmt::format("is not in the configuration, but {} outputs wait for it",
                      sink.outputs.queued),
          "Put it back, under that name, to deliver them.");
    } else if (!sink.connected && !sink.is_broker) {
      add(Severity::kError, "output_failing", sink.trouble.failure,
          "Check its options, and what it writes to. Weir keeps trying, and queues its messages.");
    } else if (!sink.connected) {
      add(Severity::kError, "broker_down",
          "is not connected" + (sink.problem.empty() ? " yet" : ": " + sink.problem),
          "Check that it runs at " + sink.url +
              " and accepts the login. Weir keeps trying, and queues outputs.");
    } else if (!sink.problem.empty()) {
      add(Severity::kError, "subscription_refused", sink.problem,
          "Allow the topic in the broker's access list, then run `weir reload`.");
    }
    examine_delivery(sink, service::namesake(before_.sinks, sink));
    examine(sink.session, service::namesake(before_.sinks, sink).session);
  }

  void examine_input(const delivery::SinkStatus& link) {
    subject_ = "input " + link.name;
    if (!link.connected) {
      add(Severity::kError, "input_down",
          link.problem.empty() ? "is not up yet" : "is down: " + link.problem,
          "Check its options, and the equipment behind it. Weir keeps trying.");
    }
    add_count("turned_away", "messages turned away", link.turned_away,
              service::namesake(before_.sinks, link).turned_away, "The log has the reasons.");
  }

  void examine_delivery(const delivery::SinkStatus& sink, const delivery::SinkStatus& before) {
    const delivery::Trouble& trouble = sink.trouble;
    const std::string_view check = sink.is_broker
                                       ? "Check the broker's quota, access list and limit on sizes."
                                       : "Check its options, and the log of what it writes to.";
    const std::string waits = fmt::format("{} Weir keeps trying.", check);
    if (sink.is_broker && sink.connected && !trouble.failure.empty()) {
      add(Severity::kError, "outputs_waiting", "its messages wait: " + trouble.failure, waits);
    } else if (trouble.lanes_refused > 0) {
      add(Severity::kError, "outputs_waiting",
          fmt::format("messages wait on {} of its topics or keys: {}", trouble.lanes_refused,
                      trouble.refusal),
          waits);
    }
    add_count("refused", "outputs refused", sink.outputs.refused, before.outputs.refused,
              trouble.last_drop.empty()
                  ? std::string(check)
                  : fmt::format("{} The last reason was: {}.", check, trouble.last_drop));
    if (sink.outputs.evicted > 0) {
      add(sink.outputs.evicted > before.outputs.evicted ? Severity::kWarning : Severity::kInfo,
          "outputs_lost", "its queue was full, and lost " + store::describe(sink.loss),
          advice_on(Drop::kQueueFull));
    }
  }

  void examine(const delivery::SessionStatus& session, const delivery::SessionStatus& before) {
    add_count("session_lost", "sessions lost, with the messages that waited in them",
              session.losses, before.losses,
              "Have the broker save its sessions, and keep them for longer than Weir is away.");
    if (session.grant.shorter_expiry) {
      add(Severity::kWarning, "session_expiry", session.grant.describe_expiry(),
          "Raise the broker's limit on the session expiry to a year.");
    }
    if (!session.grant.at_qos_0.empty()) {
      add(Severity::kWarning, "subscription_qos", session.grant.describe_qos(),
          "Allow QoS 1 on the broker. If it has none, give the source `qos: 0`.");
    }
  }

  void examine(const durability::DiskStatus& disk) {
    subject_ = "disk";
    if (!disk.problem.empty()) {
      add(Severity::kError, "disk_failing", disk.problem,
          "Free some space or mend the disk. Until then Weir runs from memory: do not restart it.");
    } else if (disk.free_bytes.value_or(kLittleRoom) < kLittleRoom) {
      add(Severity::kWarning, "disk_low", "is nearly full",
          "Free some space, or lower `state.journal`.");
    }
    if (disk.missed.write_budget) {
      add(Severity::kWarning, "write_budget", "takes more writes than `state.write_budget`",
          "Lengthen `state.sync`, or set `state.journal: false`.");
    }
    if (disk.missed.recover_within) {
      add(Severity::kWarning, "recover_within",
          "a recovery would take longer than `state.recover_within`",
          "Raise it, or raise `state.write_budget` to allow more snapshots.");
    }
  }

  void examine(const durability::AlarmLogStatus& log) {
    subject_ = "alarm log";
    if (!log.problem.empty()) {
      add(Severity::kWarning, "alarm_log_failing", "cannot be written: " + log.problem,
          "Its entries wait with the state, up to 32 MiB of them.");
    }
    if (log.removed_early > 0) {
      add(log.is_full ? Severity::kWarning : Severity::kInfo, "alarm_log_full",
          fmt::format("old entries removed early, to make room: {}", log.removed_early),
          "Find the busiest alarms with `weir report`, and quieten them with `weir tune`.");
    }
  }

  void examine(const failover::NodeStatus& node) {
    subject_ = "failover";
    if (node.role == failover::Role::kRefused) {
      add(Severity::kError, "failover_refused", node.problem,
          "Give both nodes the same files and run `weir reload`. Until then it never takes over.");
    } else if (node.role == failover::Role::kWaiting) {
      add(Severity::kError, "no_active_node", node.problem,
          "If it lasts, check the broker, and that it lets both nodes use `failover.topic`.");
    } else {
      add(Severity::kWarning, "no_standby", node.problem,
          "If it lasts, read the log of the node that should stand by.");
    }
  }

  void examine_plugins() {
    for (const input::QuarantineStatus& quarantine : now_.quarantines) {
      subject_ = quarantine.title;
      add(Severity::kError, "quarantine", quarantine.text(),
          "Replace its file with a mended one, or take it out of the configuration and reload.");
    }
    subject_ = "plugins";
    for (const std::string& refusal : now_.plugin_refusals) {
      add(Severity::kWarning, "plugin_refused", refusal,
          "Mend the file. Until then its earlier version keeps running.");
    }
  }

  void examine_daemon() {
    if (now_.file_is_refused) {
      subject_ = "configuration";
      add(Severity::kWarning, "reload_refused",
          "has errors, so Weir could not start again after a crash or a power cut",
          "Mend what `weir check` shows, and run `weir reload`. Until then the old one runs.");
    }
    subject_ = "daemon";
    if (now_.input_paused) {
      add(Severity::kError, "backlog",
          "input waits at the brokers, which drop what their queues cannot hold, and no silence "
          "is counted",
          kEaseTheLoad);
    } else if (now_.backlog_bytes >= kLongBacklog || now_.backlog_age >= kOldBacklog) {
      add(Severity::kWarning, "backlog", "input arrives faster than the pipelines take it",
          kEaseTheLoad);
    }
    for (const Drop reason : {Drop::kOverload, Drop::kQueueFull, Drop::kExpired}) {
      add_drops(reason, now_.drops(), before_.drops());
    }
    add_count("commands_refused", "commands refused on `command_topic`", now_.commands_refused,
              before_.commands_refused, "The log has the reasons.");
  }

  void examine(const engine::SourceStats& source) {
    subject_ = "source " + source.name;
    const engine::SourceStats before = service::namesake(before_.engine.sources, source);
    if (source.messages == 0 && source.records == 0 && now_.uptime >= kTimeToHear) {
      add(Severity::kWarning, "no_messages", "has never had a message",
          "Compare its `topic` with what `mosquitto_sub -v -t '#'` shows, or check its input.");
    }
    add_all_drops(source.drops, before.drops);
    add_count("evicted", "topics or `dedupe` values forgotten early", source.evicted,
              before.evicted, "Shorten `dedupe_within`, or narrow `topic`.");
  }

  void examine(const engine::PipelineStats& pipeline) {
    for (const engine::BlindAlert& blind : pipeline.blind_alerts) {
      subject_ = "alert " + blind.alert;
      const std::string keys = blind.key_count > 0 ? " for " + blind.keys_text() : "";
      if (blind.never_known) {
        add(Severity::kError, "blind_alert",
            "cannot be raised: its `when` has only ever been null" + keys,
            fmt::format("Check the names in `when`. Its records have: {}.",
                        fmt::join(blind.fields_seen, ", ")));
      } else {
        add(Severity::kError, "blind_alert", "cannot be raised" + keys,
            "Fill in the table, or see with `weir why` what those devices send. `weir forget` "
            "retires one.");
      }
    }
    subject_ = "pipeline " + pipeline.name;
    if (const std::optional<engine::PauseStats>& pause = pipeline.pause) {
      add(Severity::kWarning, "paused",
          fmt::format("is {}, and raises and clears nothing{}", pause->text(),
                      pause->not_kept > 0 ? "; it misses more records than it can keep" : ""),
          "Run `weir resume " + pipeline.name + "`.");
    }
    if (pipeline.bad_clocks > 0) {
      add(Severity::kWarning, "bad_clock",
          fmt::format("keys whose clock is not believed: {}, such as {}{}{}", pipeline.bad_clocks,
                      fmt::join(pipeline.bad_clock_examples, ", "),
                      pipeline.stragglers.empty() ? "" : "; ",
                      fmt::join(pipeline.stragglers, "; ")),
          pipeline.stragglers.empty()
              ? "Set those devices' clocks; if it is all of them, check the gateway's, and `time`."
              : "Set those senders' clocks, give them a source with a `timezone`, or raise "
                "`max_skew`.");
    }
    add_all_drops(pipeline.drops, service::namesake(before_.engine.pipelines, pipeline).drops);
  }

  void examine(const engine::PolicyStats& policy) {
    subject_ = "notify " + policy.name;
    const engine::PolicyStats before = service::namesake(before_.engine.policies, policy);
    if (policy.quarantined) {
      add(Severity::kWarning, "quarantine",
          "a `where` calls a plugin that has crashed or hung, so one that gives null counts as met",
          "Mend the plugin. Until then its contacts may hear of more alarms than they should.");
    }
    add_count("alarms_dropped", "cleared alarms forgotten before anybody heard", policy.dropped,
              before.dropped,
              "See with `weir notify` whom they wait for, and put somebody on duty.");
    add_count("notices_abridged", "notices kept without their `data`", policy.abridged,
              before.abridged, "Use `select` before the alert, so that its notices are smaller.");
  }

  void blame_memory(const engine::PipelineStats& largest) {
    subject_ = "pipeline " + largest.name;
    add(Severity::kWarning, "memory_low",
        fmt::format("`limits.memory` is over three quarters full, and this holds the most: {} KiB "
                    "in {} keys, of which `{}` has {} KiB",
                    largest.memory / plan::kKiB, largest.keys, largest.largest_key,
                    largest.largest_key_memory / plan::kKiB),
        "Check that `by` names a device, shorten windows and `ttl`, or raise `limits.memory`.");
  }

  void add_all_drops(const DropCounts& drops, const DropCounts& before) {
    for (std::size_t index = 0; index < kDropNames.size(); ++index) {
      add_drops(static_cast<Drop>(index), drops, before);
    }
  }

  void add_drops(Drop reason, const DropCounts& drops, const DropCounts& before) {
    if (const std::string_view advice = advice_on(reason); !advice.empty()) {
      add_count(name_of(reason),
                fmt::format("{} as {}", is_kept(reason) ? "kept" : "dropped", name_of(reason)),
                drops[reason], before[reason], advice);
    }
  }

  void add_count(std::string_view code, std::string_view what, std::uint64_t count,
                 std::uint64_t before, std::string_view advice) {
    if (count > before) {
      add(Severity::kWarning, code, fmt::format("{}: {} ({} lately)", what, count, count - before),
          advice);
    } else if (count > 0) {
      add(Severity::kInfo, code, fmt::format("{}: {}", what, count), advice);
    }
  }

  void add(Severity severity, std::string_view code, std::string message, std::string_view advice) {
    found_.push_back({severity, code, subject_, std::move(message), std::string(advice)});
  }

  const service::DaemonStatus& now_;
  const service::DaemonStatus& before_;
  std::string subject_;
  std::vector<Problem> found_;
};

}  // namespace

std::vector<Problem> find_problems(const service::DaemonStatus& now,
                                   const service::DaemonStatus& before) {
  return ProblemFinder(now, before).find();
}

}  // namespace weir::service
