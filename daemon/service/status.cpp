#include "service/status.h"

#include <algorithm>
#include <cstddef>

#include "base/json_writer.h"

namespace weir::service {
namespace {

void write_count(JsonWriter& json, std::string_view name, std::uint64_t count) {
  json.key(name).integer(static_cast<std::int64_t>(count));
}

void write_sinks(JsonWriter& json, const std::vector<delivery::SinkStatus>& sinks) {
  const auto down = std::ranges::count_if(
      sinks, [](const delivery::SinkStatus& sink) { return !sink.url.empty() && !sink.connected; });
  json.key("connected").boolean(down == 0);
  json.key("brokers_down").integer(down);
  json.key("brokers").begin_object();
  for (const delivery::SinkStatus& sink : sinks) {
    json.key(sink.name).begin_object();
    json.key("connected").boolean(sink.connected);
    write_count(json, "received", sink.received);
    write_count(json, "delivered", sink.outputs.delivered);
    write_count(json, "queued", sink.outputs.queued);
    json.end_object();
  }
  json.end_object();
}

void write_pipelines(JsonWriter& json, const engine::Stats& stats) {
  engine::PipelineStats sum;
  for (const engine::PipelineStats& pipeline : stats.pipelines) {
    sum.keys += pipeline.keys;
    sum.memory += pipeline.memory;
    sum.raised += pipeline.raised;
  }
  write_count(json, "keys", sum.keys);
  write_count(json, "memory_bytes", sum.memory);
  write_count(json, "alerts_raised", sum.raised);
}

void write_drops(JsonWriter& json, const DaemonStatus& status) {
  const DropCounts drops = status.drops();
  std::uint64_t dropped = status.outputs.refused;
  json.key("drops").begin_object();
  for (std::size_t index = 0; index < kDropNames.size(); ++index) {
    write_count(json, kDropNames[index], drops.counts[index]);
    dropped += is_kept(static_cast<Drop>(index)) ? 0 : drops.counts[index];
  }
  write_count(json, "refused", status.outputs.refused);
  json.end_object();
  write_count(json, "dropped", dropped);
}

void write_disk(JsonWriter& json, const durability::DiskStatus& disk) {
  json.key("disk_ok").boolean(disk.problem.empty());
  json.key("disk_problem").value(disk.problem.empty() ? Value() : Value::text(disk.problem));
  if (disk.free_bytes) {
    write_count(json, "disk_free_bytes", *disk.free_bytes);
  }
  write_count(json, "journal_bytes", disk.journal_bytes);
  write_count(json, "bytes_written", disk.bytes_written);
  write_count(json, "snapshots", disk.snapshots);
  if (disk.snapshot_age) {
    json.key("snapshot_age").integer(*disk.snapshot_age / kSecond);
  }
  json.key("write_budget_ok").boolean(!disk.missed.write_budget);
  json.key("recover_within_ok").boolean(!disk.missed.recover_within);
}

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

std::string health_json(const DaemonStatus& status) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("uptime").integer(status.uptime / kSecond);
  write_sinks(json, status.sinks);
  write_count(json, "messages", status.engine.messages);
  write_count(json, "redeliveries", status.redeliveries);
  write_count(json, "backlog_bytes", status.backlog_bytes);
  json.key("backlog_age").real(to_seconds(status.backlog_age));
  json.key("input_paused").boolean(status.input_paused);
  write_count(json, "delivered", status.outputs.delivered);
  write_count(json, "queued", status.outputs.queued);
  write_count(json, "queued_bytes", status.outputs.bytes);
  write_pipelines(json, status.engine);
  write_drops(json, status);
  write_disk(json, status.disk);
  json.key("state_ok").boolean(status.losses.empty());
  input::describe_losses(status.losses, json.key("losses"));
  json.key("tables_ok").boolean(status.table_problems.empty());
  json.key("plugins_ok").boolean(status.quarantines.empty() && status.plugin_refusals.empty());
  if (status.failover) {
    write_status(*status.failover, json);
  }
  json.end_object();
  return text;
}

}  // namespace weir::service
