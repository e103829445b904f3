#include "service/status.h"

#include <unistd.h>

#include <cmath>
#include <cstddef>
#include <type_traits>

namespace weir::service {
namespace {

// Each `fields` lists the fields of one part of the status, a row for each.
class StatusTable {
 public:
  using Fields = std::vector<StatusField>;

  StatusTable(const DaemonStatus& status, const DaemonStatus* earlier, bool for_health)
      : now_(status),
        before_(earlier != nullptr ? *earlier : status),
        running_(earlier != nullptr),
        for_health_(for_health) {}

  Fields fields() const {
    const engine::Stats& stats = now_.engine;
    const auto down = std::ranges::count_if(
        now_.sinks, [](const auto& sink) { return !sink.url.empty() && !sink.connected; });
    const DropCounts drops = now_.drops();
    return {
        {"pid", live(of(::getpid()))},
        {"uptime", live(seconds(now_.uptime)), "", "", "uptime_seconds",
         "How long the daemon has run"},
        {"", of(now_.uptime / kSecond), "uptime"},
        {"ready", live(of(now_.ready)), "", "", "ready", "Whether the first subscriptions stand"},
        {"backlog_bytes", live(of(now_.backlog_bytes)), "backlog_bytes", "", "backlog_bytes",
         "Input that waits for the pipelines"},
        {"backlog_age", live(seconds(now_.backlog_age)), "backlog_age", "", "backlog_age_seconds",
         "How far the pipelines are behind"},
        {"input_paused", live(of(now_.input_paused)), "input_paused"},
        {"redeliveries", live(of(now_.redeliveries)), "redeliveries"},
        {"ids_evicted", live(of(now_.ids_evicted))},
        {"commands_done", live(of(now_.commands_done))},
        {"commands_refused", live(of(now_.commands_refused))},
        {"alarm_log_removed_early", live(of(now_.alarm_log.removed_early))},
        {"", of(down == 0), "connected"},
        {"", of(down), "brokers_down"},
        {"brokers", for_health_ ? sinks_by_name() : live(list(now_.sinks)), "brokers"},
        {"disk", live(of(now_.disk))},
        {"failover", now_.failover ? live(of(*now_.failover)) : "", "failover"},
        {"messages", of(stats.messages), "messages", "", "messages_total",
         "Messages given to the pipelines"},
        {"messages_per_second", rate(stats.messages, before_.engine.messages)},
        {"unmatched", of(stats.unmatched), "", "", "unmatched_total",
         "Messages that no source wanted"},
        {"published", of(stats.published), "", "", "published_total", "Outputs made"},
        {"published_per_second", rate(stats.published, before_.engine.published)},
        {"", of(now_.outputs.delivered), "delivered"},
        {"queued", of(now_.outputs.queued), "queued", "", "queued_outputs",
         "Outputs that wait for delivery"},
        {"queued_bytes", of(now_.outputs.bytes), "queued_bytes", "", "queued_bytes",
         "The size of those outputs"},
        {"replaced_commands", of(now_.outputs.replaced), "", "", "replaced_commands_total",
         "Commands of switches that a later one replaced while they waited"},
        {"", total(&engine::PipelineStats::keys), "keys"},
        {"", total(&engine::PipelineStats::memory), "memory_bytes"},
        {"", total(&engine::PipelineStats::raised), "alerts_raised"},
        {"drops", of(drops), "drops", "", "drops_total", "Drops anywhere in the daemon"},
        {"", of(dropped(drops)), "dropped"},
        {"sources", list(stats.sources)},
        {"pipelines", list(stats.pipelines)},
        {"tables", list(stats.tables)},
        {"state_ok", of(now_.losses.empty()), "state_ok", "", "state_ok",
         "Whether no loss of state waits to be dismissed"},
        {"losses", losses(), "losses"},
        {"", of(now_.table_problems.empty()), "tables_ok"},
        {"", of(now_.quarantines.empty() && now_.plugin_refusals.empty()), "plugins_ok"},
    };
  }

  // In `$health` these stand at the top level.
  Fields fields(const durability::DiskStatus& disk) const {
    const std::optional<Duration> age = disk.snapshot_age;
    return {
        {"ok", of(disk.problem.empty()), "disk_ok", "", "disk_ok",
         "Whether writes to the state folder succeed"},
        {"", or_null(disk.problem), "disk_problem"},
        {"free_bytes", disk.free_bytes ? of(*disk.free_bytes) : "", "disk_free_bytes", "",
         "disk_free_bytes", "Room left on its disk"},
        {"journal_bytes", of(disk.journal_bytes), "journal_bytes", "", "journal_bytes",
         "The size of the journal"},
        {"bytes_written", of(disk.bytes_written), "bytes_written", "", "disk_written_bytes_total",
         "Bytes written to it"},
        {"bytes_per_second", rate(disk.bytes_written, before_.disk.bytes_written)},
        {"snapshots", of(disk.snapshots), "snapshots"},
        {"snapshot_age", age ? seconds(*age) : "", "", "", "snapshot_age_seconds",
         "The time since the last snapshot"},
        {"", age ? of(*age / kSecond) : "", "snapshot_age"},
        {"", of(!disk.missed.write_budget), "write_budget_ok"},
        {"", of(!disk.missed.recover_within), "recover_within_ok"},
    };
  }

  Fields fields(const failover::NodeStatus& node) const {
    return {
        {"role", of(name_of(node.role)), "role"},
        {"active", of(node.role == failover::Role::kActive), "", "", "failover_active",
         "Whether this node is the active one"},
        {"node", of(node.node), "node"},
        {"peer", or_null(node.peer), "peer"},
        {"epoch", of(node.epoch), "epoch"},
        {"in_step", of(node.in_step), "in_step", "", "failover_in_step",
         "Whether the standby has the active node's state"},
        {"lag", node.lag ? seconds(*node.lag) : "", "lag", "", "failover_lag_seconds",
         "How far the standby is behind"},
        {"lag_inputs", node.lag ? of(node.lag_inputs) : "", "lag_inputs"},
        {"problem", or_null(node.problem), "problem"},
    };
  }

  Fields fields(const delivery::SinkStatus& sink) const {
    const delivery::SinkStatus before = namesake(before_.sinks, sink);
    return {
        {"name", of(sink.name), "", "BROKER"},
        {"url", of(sink.url), "", "URL"},
        {"connected", of(sink.connected), "connected", "STATE", "broker_connected",
         "Whether the broker is connected"},
        {"received", of(sink.received), "received", ">RECEIVED", "broker_received_total",
         "Messages received from it"},
        {"received_per_second", rate(sink.received, before.received), "", ">IN/S"},
        {"turned_away", sink.is_input ? of(sink.turned_away) : "", "turned_away", "",
         "broker_turned_away_total", "Messages of an input that Weir did not take"},
        {"delivered", of(sink.outputs.delivered), "delivered", ">DELIVERED",
         "broker_delivered_total", "Outputs that it has taken"},
        {"delivered_per_second", rate(sink.outputs.delivered, before.outputs.delivered), "",
         ">OUT/S"},
        {"refused", of(sink.outputs.refused), "", "", "broker_refused_total",
         "Outputs that it has refused"},
        {"queued", of(sink.outputs.queued), "queued", ">QUEUED", "broker_queued_outputs",
         "Outputs that wait for it"},
        {"queued_bytes", of(sink.outputs.bytes)},
    };
  }

  Fields fields(const engine::SourceStats& source) const {
    const engine::SourceStats before = namesake(before_.engine.sources, source);
    return {
        {"name", of(source.name), "", "SOURCE"},
        {"messages", of(source.messages), "", ">MESSAGES", "source_messages_total",
         "Messages that the source matched"},
        {"messages_per_second", rate(source.messages, before.messages), "", ">IN/S"},
        {"records", of(source.records), "", ">RECORDS", "source_records_total",
         "Records made of them"},
        {"evicted", of(source.evicted)},
        {"drops", of(source.drops), "", "DROPS", "source_drops_total", "Drops in the source"},
    };
  }

  Fields fields(const engine::PipelineStats& pipeline) const {
    const engine::PipelineStats before = namesake(before_.engine.pipelines, pipeline);
    return {
        {"name", of(pipeline.name), "", "PIPELINE"},
        {"records_in", of(pipeline.records_in), "", ">IN", "pipeline_records_in_total",
         "Records into the pipeline"},
        {"in_per_second", rate(pipeline.records_in, before.records_in), "", ">IN/S"},
        {"records_out", of(pipeline.records_out), "", ">OUT", "pipeline_records_out_total",
         "Records out of it"},
        {"out_per_second", rate(pipeline.records_out, before.records_out), "", ">OUT/S"},
        {"keys", of(pipeline.keys), "", ">KEYS", "pipeline_keys", "Keys that it holds"},
        {"memory_bytes", of(pipeline.memory), "", ">MEMORY", "pipeline_memory_bytes",
         "The size of their state"},
        {"alerts_raised", of(pipeline.raised), "", ">RAISED", "pipeline_alerts_raised",
         "Its alerts that are raised"},
        {"quarantined", of(pipeline.quarantined)},
        {"paused", of(pipeline.paused), "", "", "pipeline_paused", "Whether it is paused"},
        {"drops", of(pipeline.drops), "", "DROPS", "pipeline_drops_total", "Drops in it"},
        {"bad_clocks", of(pipeline.bad_clocks), "", "", "pipeline_bad_clocks",
         "Keys whose last time was not believed"},
        {"bad_clock_examples", list(pipeline.bad_clock_examples)},
        {"stragglers", list(pipeline.stragglers)},
        {"blind_alerts", list(pipeline.blind_alerts)},
    };
  }

  Fields fields(const engine::TableStats& table) const {
    return {{"name", of(table.name), "", "TABLE"},
            {"rows", of(table.rows), "", ">ROWS"},
            {"changed_cells", of(table.changed_cells), "", ">CHANGED"}};
  }

  Fields fields(const engine::BlindAlert& blind) const {
    return {{"alert", of(blind.alert)},
            {"fields_seen", list(blind.fields_seen)},
            {"key_count", of(blind.key_count)},
            {"keys", list(blind.keys)}};
  }

  Fields fields(const engine::BlindKey& blind) const {
    return {{"key", of(blind.key)}, {"cause", of(blind.cause)}};
  }

  // `status` shows only the reasons that have occurred.
  Fields fields(const DropCounts& drops) const {
    Fields rows;
    for (std::size_t index = 0; index < kDropNames.size(); ++index) {
      const std::uint64_t count = drops.counts[index];
      rows.push_back({count > 0 ? kDropNames[index] : "", of(count), kDropNames[index]});
    }
    rows.push_back({"", of(now_.outputs.refused), "refused"});
    return rows;
  }

  void write(const Fields& rows, JsonWriter& json) const {
    for (const StatusField& field : rows) {
      const std::string_view name = for_health_ ? field.health : field.name;
      if (!name.empty() && !field.json.empty()) {
        json.key(name).raw(field.json);
      }
    }
  }

 private:
  // These and the following give JSON, or nothing for a value that is left out.
  template <typename Thing>
  std::string of(const Thing& thing) const {
    std::string text;
    JsonWriter json(text);
    if constexpr (std::is_same_v<Thing, bool>) {
      json.boolean(thing);
    } else if constexpr (std::is_integral_v<Thing>) {
      json.integer(static_cast<std::int64_t>(thing));
    } else if constexpr (std::is_convertible_v<Thing, std::string_view>) {
      json.text(thing);
    } else if constexpr (std::is_same_v<Thing, Fields>) {
      json.begin_object();
      write(thing, json);
      json.end_object();
    } else {
      text = of(fields(thing));
    }
    return text;
  }

  // `$health` has no such lists, so it does not pay for them.
  template <typename Item>
  std::string list(const std::vector<Item>& items) const {
    if (for_health_) {
      return "";
    }
    std::string text;
    for (const Item& item : items) {
      text += (text.empty() ? "" : ",") + of(item);
    }
    return "[" + text + "]";
  }

  template <typename Count>
  std::string total(Count engine::PipelineStats::* count) const {
    Count sum = 0;
    for (const engine::PipelineStats& pipeline : now_.engine.pipelines) {
      sum += pipeline.*count;
    }
    return of(sum);
  }

  std::string sinks_by_name() const {
    std::string text;
    for (const delivery::SinkStatus& sink : now_.sinks) {
      text += (text.empty() ? "" : ",") + of(sink.name) + ":" + of(sink);
    }
    return "{" + text + "}";
  }

  std::string losses() const {
    std::string text;
    JsonWriter json(text);
    input::describe_losses(now_.losses, json);
    return text;
  }

  std::string rate(std::uint64_t count, std::uint64_t before) const {
    // A reload can start a count afresh.
    const auto growth = static_cast<double>(count >= before ? count - before : count);
    const double span = to_seconds(std::max(now_.now.steady - before_.now.steady, kSecond));
    return live(to_json(Value::real(std::round(growth / span * 1000) / 1000)));
  }

  std::string live(const std::string& json) const { return running_ ? json : ""; }
  std::string or_null(const std::string& text) const { return text.empty() ? "null" : of(text); }
  static std::string seconds(Duration span) { return to_json(Value::real(to_seconds(span))); }

  std::uint64_t dropped(const DropCounts& drops) const {
    std::uint64_t sum = now_.outputs.refused;
    for (std::size_t index = 0; index < kDropNames.size(); ++index) {
      sum += is_kept(static_cast<Drop>(index)) ? 0 : drops.counts[index];
    }
    return sum;
  }

  const DaemonStatus& now_;
  const DaemonStatus& before_;
  bool running_;
  bool for_health_;
};

}  // namespace

DropCounts DaemonStatus::drops() const {
  DropCounts sum;
  sum[Drop::kOverload] = overloads;
  sum[Drop::kQueueFull] = outputs.evicted;
  sum[Drop::kExpired] = outputs.expired;
  const auto add = [&](const auto& part) {
    std::ranges::transform(sum.counts, part.drops.counts, sum.counts.begin(), std::plus<>());
  };
  std::ranges::for_each(engine.sources, add);
  std::ranges::for_each(engine.pipelines, add);
  return sum;
}

std::vector<StatusPart> status_parts() {
  const DaemonStatus none{};
  const StatusTable table(none, nullptr, false);
  return {{"", table.fields()},
          {"disk", table.fields(none.disk)},
          {"failover", table.fields(failover::NodeStatus())},
          {"brokers", table.fields(delivery::SinkStatus())},
          {"sources", table.fields(engine::SourceStats())},
          {"pipelines", table.fields(engine::PipelineStats())},
          {"tables", table.fields(engine::TableStats())}};
}

void write_status(const DaemonStatus& status, const DaemonStatus* earlier, JsonWriter& json) {
  const StatusTable table(status, earlier, false);
  table.write(table.fields(), json);
}

std::string health_json(const DaemonStatus& status) {
  const StatusTable table(status, &status, true);
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  table.write(table.fields(), json);
  table.write(table.fields(status.disk), json);
  json.end_object();
  return text;
}

}  // namespace weir::service
