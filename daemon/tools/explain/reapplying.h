// What the parts of past.h share to run journalled inputs through a machine of their own.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "explain/past.h"

namespace weir::explain {

using PlanPtr = std::shared_ptr<const plan::Plan>;

// It discards every line, as the daemon has logged it all before.
host::Log& no_log();

// The expanded configuration, if the record is a reload.
std::optional<std::string_view> reloaded_by(const store::JournalRecord& record);

// These apply inputs that are not in the journal.
void give(input::Machine& machine, Stamp now, const input::Input& input);
void tick(input::Machine& machine, Stamp now);
void give_tables(input::Machine& machine, Stamp now, const std::vector<plan::Table>& tables);

// Those of its plan, with the rows that it last read.
std::vector<plan::Table> tables_in(const engine::Engine& engine);

// Follows the positions of the records that it is shown.
struct Surveyor {
  // Says whether inputs are missing before this one.
  bool note(const store::JournalRecord& record) {
    const store::Position gap = record.position - std::exchange(expected, record.position + 1);
    if (reach.from) {
      reach.missing += gap;
    } else {
      reach = {.from = record.stamp.wall, .trimmed = gap > 0};
    }
    last = record.stamp;
    reach.until = last.wall;
    return gap > 0;
  }

  Reach reach;
  Stamp last;
  store::Position expected = 0;
};

}  // namespace weir::explain
