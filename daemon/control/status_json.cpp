#include "control/status_json.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "control/problems.h"
#include "control/protocol.h"

namespace weir::control {
namespace {

class StatusWriter {
 public:
  StatusWriter(std::string& out, const service::DaemonStatus& status,
               const service::DaemonStatus* earlier)
      : json_(out),
        now_(status),
        running_(earlier != nullptr),
        before_(running_ ? *earlier : status) {}

  void write() {
    json_.begin_object();
    if (running_) {
      write_daemon();
      write_list("brokers", now_.sinks);
      write_disk();
      if (now_.failover) {
        write_status(*now_.failover, json_);
      }
    }
    write_count(json_, "messages", now_.engine.messages);
    write_rate("messages_per_second", now_.engine.messages, before_.engine.messages);
    write_count(json_, "unmatched", now_.engine.unmatched);
    write_count(json_, "published", now_.engine.published);
    write_rate("published_per_second", now_.engine.published, before_.engine.published);
    write_count(json_, "queued", now_.outputs.queued);
    write_count(json_, "queued_bytes", now_.outputs.bytes);
    write_drops(now_.drops());
    write_list("sources", now_.engine.sources);
    write_list("pipelines", now_.engine.pipelines);
    write_list("tables", now_.engine.tables);
    json_.key("state_ok").boolean(now_.losses.empty());
    input::describe_losses(now_.losses, json_.key("losses"));
    write_list("problems", find_problems(now_, before_));
    json_.end_object();
  }

 private:
  void write_daemon() {
    json_.key("pid").integer(::getpid());
    json_.key("uptime").real(to_seconds(now_.uptime));
    json_.key("ready").boolean(now_.ready);
    write_count(json_, "backlog_bytes", now_.backlog_bytes);
    json_.key("backlog_age").real(to_seconds(now_.backlog_age));
    json_.key("input_paused").boolean(now_.input_paused);
    write_count(json_, "redeliveries", now_.redeliveries);
    write_count(json_, "commands_done", now_.commands_done);
    write_count(json_, "commands_refused", now_.commands_refused);
  }

  void write_disk() {
    const durability::DiskStatus& disk = now_.disk;
    json_.key("disk").begin_object();
    json_.key("ok").boolean(disk.problem.empty());
    if (disk.free_bytes) {
      write_count(json_, "free_bytes", *disk.free_bytes);
    }
    write_count(json_, "journal_bytes", disk.journal_bytes);
    write_count(json_, "bytes_written", disk.bytes_written);
    write_rate("bytes_per_second", disk.bytes_written, before_.disk.bytes_written);
    write_count(json_, "snapshots", disk.snapshots);
    if (disk.snapshot_age) {
      json_.key("snapshot_age").real(to_seconds(*disk.snapshot_age));
    }
    json_.end_object();
  }

  template <typename Item>
  void write_list(std::string_view name, const std::vector<Item>& items) {
    json_.key(name).begin_list();
    for (const Item& item : items) {
      json_.begin_object();
      write_members(item);
      json_.end_object();
    }
    json_.end_list();
  }

  void write_members(const delivery::SinkStatus& sink) {
    const delivery::SinkStatus before = namesake(before_.sinks, sink);
    json_.key("name").text(sink.name);
    json_.key("url").text(sink.url);
    json_.key("connected").boolean(sink.connected);
    write_count(json_, "received", sink.received);
    write_rate("received_per_second", sink.received, before.received);
    write_count(json_, "delivered", sink.outputs.delivered);
    write_rate("delivered_per_second", sink.outputs.delivered, before.outputs.delivered);
    write_count(json_, "refused", sink.outputs.refused);
    write_count(json_, "queued", sink.outputs.queued);
    write_count(json_, "queued_bytes", sink.outputs.bytes);
  }

  void write_members(const engine::SourceStats& source) {
    json_.key("name").text(source.name);
    write_count(json_, "messages", source.messages);
    write_rate("messages_per_second", source.messages,
               namesake(before_.engine.sources, source).messages);
    write_count(json_, "records", source.records);
    write_count(json_, "evicted", source.evicted);
    write_drops(source.drops);
  }

  void write_members(const engine::PipelineStats& pipeline) {
    const engine::PipelineStats before = namesake(before_.engine.pipelines, pipeline);
    json_.key("name").text(pipeline.name);
    write_count(json_, "records_in", pipeline.records_in);
    write_rate("in_per_second", pipeline.records_in, before.records_in);
    write_count(json_, "records_out", pipeline.records_out);
    write_rate("out_per_second", pipeline.records_out, before.records_out);
    write_count(json_, "keys", pipeline.keys);
    write_count(json_, "memory_bytes", pipeline.memory);
    write_count(json_, "alerts_raised", pipeline.raised);
    json_.key("quarantined").boolean(pipeline.quarantined);
    write_drops(pipeline.drops);
    write_count(json_, "bad_clocks", pipeline.bad_clocks);
    write_texts("bad_clock_examples", pipeline.bad_clock_examples);
    write_texts("stragglers", pipeline.stragglers);
    write_list("blind_alerts", pipeline.blind_alerts);
  }

  void write_members(const engine::TableStats& table) {
    json_.key("name").text(table.name);
    write_count(json_, "rows", table.rows);
  }

  void write_members(const engine::BlindAlert& blind) {
    json_.key("alert").text(blind.alert);
    write_texts("fields_seen", blind.fields_seen);
    write_count(json_, "key_count", blind.key_count);
    write_list("keys", blind.keys);
  }

  void write_members(const engine::BlindKey& blind) {
    json_.key("key").text(blind.key);
    json_.key("cause").text(blind.cause);
  }

  void write_members(const Problem& problem) {
    json_.key("severity").text(kProblemSeverities.at(static_cast<std::size_t>(problem.severity)));
    json_.key("code").text(problem.code);
    json_.key("subject").text(problem.subject);
    json_.key("message").text(problem.message);
    json_.key("advice").text(problem.advice);
  }

  void write_texts(std::string_view name, const std::vector<std::string>& texts) {
    json_.key(name).begin_list();
    for (const std::string& text : texts) {
      json_.text(text);
    }
    json_.end_list();
  }

  void write_drops(const DropCounts& drops) {
    json_.key("drops").begin_object();
    for (std::size_t index = 0; index < kDropNames.size(); ++index) {
      if (drops.counts[index] > 0) {
        write_count(json_, kDropNames[index], drops.counts[index]);
      }
    }
    json_.end_object();
  }

  void write_rate(std::string_view name, std::uint64_t count, std::uint64_t before) {
    if (running_) {
      // A reload can start a count afresh.
      const auto growth = static_cast<double>(count >= before ? count - before : count);
      const double seconds = to_seconds(std::max(now_.now.steady - before_.now.steady, kSecond));
      json_.key(name).real(std::round(growth / seconds * 1000) / 1000);
    }
  }

  JsonWriter json_;
  const service::DaemonStatus& now_;
  bool running_;
  const service::DaemonStatus& before_;
};

}  // namespace

std::string status_json(const service::DaemonStatus& status, const service::DaemonStatus* earlier) {
  std::string text;
  StatusWriter(text, status, earlier).write();
  return text;
}

}  // namespace weir::control
