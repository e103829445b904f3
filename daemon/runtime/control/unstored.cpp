#include "control/unstored.h"

#include <algorithm>

#include "base/text.h"
#include "control/table_subjects.h"
#include "delivery/history.h"
#include "input/machine.h"

namespace weir::control {
namespace {

// This is limited because the engine waits while the rows are written.
constexpr std::size_t kMostUnstoredRows = 10'000;
constexpr std::size_t kMostUnstoredBytes = std::size_t{16} << 20;

// The fields that are known before any row has come.
void write_known_fields(const plan::Plan& plan, std::string_view table, JsonWriter& json) {
  const auto writes_to_it = [&](const plan::Output& output) {
    return output.table() != nullptr && equal_ignoring_case(output.table()->name, table);
  };
  json.begin_list();
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    if (std::ranges::none_of(pipeline.outputs, writes_to_it)) {
      continue;
    }
    for (const Layout::Field& field : pipeline.exit->fields()) {
      if (field.written && field.name != "partial") {
        json.text(field.name);
      }
    }
  }
  json.end_list();
}

void write_history_tables(const engine::Engine& engine, bool with_subjects, JsonWriter& json) {
  const plan::Plan& plan = engine.plan();
  json.begin_list();
  for (const store::HistoryRules& rules : delivery::history_rules(plan)) {
    json.begin_object();
    json.key("table").text(rules.table);
    json.key("windows_grow").boolean(rules.windows_grow);
    write_known_fields(plan, rules.table, json.key("fields"));
    if (with_subjects) {
      write_table_subject(engine, rules.table, json);
    }
    json.end_object();
  }
  json.end_list();
}

// The record goes as text, so that its depth is not the answer's.
void write_unstored_row(std::string_view table, std::string_view id, const store::Provenance& from,
                        std::string_view record, JsonWriter& json) {
  json.begin_object();
  json.key("table").text(table);
  json.key("id").text(id);
  json.key("series").text(from.key);
  json.key("microseconds").integer(from.time);
  json.key("revision").boolean(from.revision);
  json.key("record").text(record);
  json.end_object();
}

// Says whether that is all of them.
bool write_waiting_entries(const input::AlarmLog& log, JsonWriter& json) {
  const std::vector<store::LogEntry> entries = log.latest(kMostUnstoredRows);
  json.begin_list();
  for (const store::LogEntry& entry : entries) {
    json.begin_object();
    json.key("id").integer(static_cast<std::int64_t>(entry.id));
    json.key("microseconds").integer(entry.time);
    json.key("entry").text(entry.json);
    json.end_object();
  }
  json.end_list();
  return entries.size() < kMostUnstoredRows;
}

}  // namespace

std::string unstored_json(const input::Machine& machine, UnstoredParts parts) {
  const engine::Engine& engine = machine.engine();
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  write_history_tables(engine, parts.subjects, json.key("tables"));
  const bool all_logged = write_waiting_entries(machine.alarm_log(), json.key("log"));

  json.key("queued").begin_list();
  const bool all_queued =
      machine.outbox().peek(plan::kHistoryQueue, kMostUnstoredRows, [&](const store::Output& row) {
        if (text.size() < kMostUnstoredBytes) {
          write_unstored_row(row.topic.substr(plan::kHistoryQueue.size() + 1),
                             store::weir_id(row, 0), row.provenance.value_or(store::Provenance()),
                             row.payload, json);
        }
      });
  json.end_list();

  json.key("open").begin_list();
  std::size_t open = 0;
  const auto write_window = [&](const engine::OpenWindow& window) {
    const std::string series = input::history_series(window.pipeline.name, window.key);
    for (const plan::Output& output : window.pipeline.outputs) {
      if (const plan::HistoryTable* table = output.table()) {
        write_unstored_row(table->name, "", {series, window.time}, to_json(window.fields), json);
      }
    }
    return ++open <= kMostUnstoredRows && text.size() < kMostUnstoredBytes;
  };
  if (parts.open) {
    engine.preview_windows(write_window);
  }
  json.end_list();
  json.key("complete")
      .boolean(all_logged && all_queued && open <= kMostUnstoredRows &&
               text.size() < kMostUnstoredBytes);
  json.end_object();
  return text;
}

}  // namespace weir::control
