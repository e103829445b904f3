#include "console/metrics.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/drop.h"
#include "base/value_text.h"
#include "explain/words.h"

namespace weir::console {
namespace {

using explain::items_of;
using explain::text_in;

struct Metric {
  std::string_view name;   // A counter's ends in `_total`.
  std::string_view part;   // Of the status: a list of named things, an object, or the whole.
  std::string_view field;  // `drops` makes a sample for each reason.
  std::string_view help;
};

constexpr auto kMetrics = std::to_array<Metric>({
    {"uptime_seconds", "", "uptime", "How long the daemon has run"},
    {"ready", "", "ready", "Whether the first subscriptions stand"},
    {"messages_total", "", "messages", "Messages given to the pipelines"},
    {"unmatched_total", "", "unmatched", "Messages that no source wanted"},
    {"published_total", "", "published", "Outputs made"},
    {"drops_total", "", "drops", "Drops anywhere in the daemon"},
    {"backlog_bytes", "", "backlog_bytes", "Input that waits for the pipelines"},
    {"backlog_age_seconds", "", "backlog_age", "How far the pipelines are behind"},
    {"queued_outputs", "", "queued", "Outputs that wait for delivery"},
    {"queued_bytes", "", "queued_bytes", "The size of those outputs"},
    {"state_ok", "", "state_ok", "Whether no loss of state waits to be dismissed"},
    {"disk_ok", "disk", "ok", "Whether writes to the state folder succeed"},
    {"disk_free_bytes", "disk", "free_bytes", "Room left on its disk"},
    {"disk_written_bytes_total", "disk", "bytes_written", "Bytes written to it"},
    {"journal_bytes", "disk", "journal_bytes", "The size of the journal"},
    {"snapshot_age_seconds", "disk", "snapshot_age", "The time since the last snapshot"},
    {"failover_in_step", "failover", "in_step", "Whether the standby has the active node's state"},
    {"failover_lag_seconds", "failover", "lag", "How far the standby is behind"},
    {"broker_connected", "brokers", "connected", "Whether the broker is connected"},
    {"broker_received_total", "brokers", "received", "Messages received from it"},
    {"broker_delivered_total", "brokers", "delivered", "Outputs that it has taken"},
    {"broker_refused_total", "brokers", "refused", "Outputs that it has refused"},
    {"broker_queued_outputs", "brokers", "queued", "Outputs that wait for it"},
    {"source_messages_total", "sources", "messages", "Messages that the source matched"},
    {"source_records_total", "sources", "records", "Records made of them"},
    {"source_drops_total", "sources", "drops", "Drops in the source"},
    {"pipeline_records_in_total", "pipelines", "records_in", "Records into the pipeline"},
    {"pipeline_records_out_total", "pipelines", "records_out", "Records out of it"},
    {"pipeline_drops_total", "pipelines", "drops", "Drops in it"},
    {"pipeline_keys", "pipelines", "keys", "Keys that it holds"},
    {"pipeline_memory_bytes", "pipelines", "memory_bytes", "The size of their state"},
    {"pipeline_alerts_raised", "pipelines", "alerts_raised", "Its alerts that are raised"},
    {"pipeline_bad_clocks", "pipelines", "bad_clocks", "Keys whose last time was not believed"},
});

std::string label(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=\"";
  for (const char c : value) {
    text += c == '\\' || c == '"' || c == '\n' ? "\\" : "";
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

class Exposition {
 public:
  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP weir_{0} {1}.\n# TYPE weir_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }

  void sample(const std::string& labels, Value value) {
    value = value.is(Type::kBool) ? Value::integer(value.as_bool() ? 1 : 0) : value;
    if (value.is_number()) {
      text_ += fmt::format("weir_{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}",
                           to_text(value));
    }
  }

  // Every reason has its sample from the start, or `increase` would miss the first drop.
  void sample_field(const std::string& labels, Value owner, std::string_view field) {
    if (field != "drops") {
      sample(labels, owner.member(field));
      return;
    }
    for (const std::string_view reason : kDropNames) {
      const Value count = owner.member(field).member(reason);
      sample(labels + (labels.empty() ? "" : ",") + label("reason", reason),
             count.is_null() ? Value::integer(0) : count);
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

}  // namespace

std::string metrics_text(Value status) {
  Exposition out;
  out.begin("up", "Whether the daemon answers");
  out.sample("", Value::boolean(!status.is_null()));
  if (status.is_null()) {
    return out.text();
  }
  for (const Metric& metric : kMetrics) {
    out.begin(metric.name, metric.help);
    const Value part = metric.part.empty() ? status : status.member(metric.part);
    if (!part.is(Type::kList)) {
      out.sample_field("", part, metric.field);
    }
    for (const Value owner : items_of(part)) {
      const std::string_view singular = metric.part.substr(0, metric.part.size() - 1);
      out.sample_field(label(singular, text_in(owner, "name")), owner, metric.field);
    }
  }
  if (const Value pair = status.member("failover"); !pair.is_null()) {
    out.begin("failover_active", "Whether this node is the active one");
    out.sample("", Value::boolean(text_in(pair, "role") == "active"));
  }
  std::map<std::string, std::int64_t> problems;
  for (const Value problem : items_of(status.member("problems"))) {
    ++problems[label("code", text_in(problem, "code")) + "," +
               label("severity", text_in(problem, "severity"))];
  }
  out.begin("problems", "Problems that `weir status` lists");
  for (const auto& [labels, count] : problems) {
    out.sample(labels, Value::integer(count));
  }
  return out.text();
}

}  // namespace weir::console
