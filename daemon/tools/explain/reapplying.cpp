#include "explain/reapplying.h"

#include <string>

#include "plan/table_rows.h"

namespace weir::explain {

host::Log& no_log() {
  static struct Silent final : host::Log {
    void log(host::Severity /*severity*/, std::string_view /*line*/) override {}
  } log;
  return log;
}

std::optional<std::string_view> reloaded_by(const store::JournalRecord& record) {
  const std::optional<input::Input> input = input::decode_input(record.body);
  const auto* reload = input ? std::get_if<input::ReloadInput>(&*input) : nullptr;
  return reload != nullptr ? std::optional(reload->expanded) : std::nullopt;
}

void give(input::Machine& machine, Stamp now, const input::Input& input) {
  std::string body;
  input::encode_input(input, body);
  machine.apply({machine.position(), now, body});
}

void tick(input::Machine& machine, Stamp now) { give(machine, now, input::TickInput{}); }

void give_tables(input::Machine& machine, Stamp now, const std::vector<plan::Table>& tables) {
  for (const plan::Table& table : tables) {
    if (table.rows) {
      give(machine, now, input::TableInput{table.name, table.rows->bytes()});
    }
  }
}

std::vector<plan::Table> tables_in(const engine::Engine& engine) {
  std::vector<plan::Table> tables = engine.plan().tables;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    tables[i].rows = engine.table_rows(i);
  }
  return tables;
}

}  // namespace weir::explain
