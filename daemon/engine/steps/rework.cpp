#include "steps/rework.h"

#include <algorithm>

#include "expr/condition_listener.h"

namespace weir::steps {

Rework::Rework(const plan::Reach& reach, const Layout& input, std::span<const Slot> key_slots)
    : reach_(reach),
      input_(input),
      key_slots_(key_slots),
      to_head_(input, reach.head ? *reach.head : input) {}

std::optional<Record> Rework::again(const KeptRecord& kept, Time time,
                                    const Context& context) const {
  Record record = kept.view(context.arena());
  if (record.header.has(kAbridged) || !fills_all(record, reach_.reserved)) {
    return std::nullopt;
  }
  if (!reach_.reworks) {
    return record;
  }
  const std::span<const Value> before = record.slots;
  run(record, reach_.step, time, context);
  // The answers of the refreshed step's own calls have no slots before a `select`.
  for (Slot slot = 0; slot < input_.size(); ++slot) {
    if (input_.fields()[slot].is_reserved() && record.slots[slot].is_absent()) {
      record.slots[slot] = before[slot];
    }
  }
  return record;
}

Record Rework::bare_key(const Context& context) const {
  Record record{.header = {.moment = context.clocks.clock, .arrival = context.now.wall},
                .slots = context.arena().allocate<Value>(input_.size())};
  std::ranges::fill(record.slots, Value::absent());
  for (std::size_t i = 0; i < key_slots_.size(); ++i) {
    record.slots[key_slots_[i]] = context.key[i];
  }
  return record;
}

Record Rework::of_key(const Context& context) const {
  Record record = bare_key(context);
  if (reach_.looks_up) {
    run(record, reach_.step, record.header.time(), context);
  }
  return record;
}

const plan::NeededCell* Rework::empty_cell(std::span<const plan::NeededCell> cells,
                                           const KeptRecord& kept, const Context& context) const {
  const auto found = std::ranges::find_if(cells, [&](const plan::NeededCell& cell) {
    Record record = kept.empty() ? bare_key(context) : kept.view(context.arena());
    run(record, cell.step + 1, context.clocks.clock.time(), context);
    const Value row = record.slots[cell.row];
    return (cell.column.empty() ? row : row.member(cell.column)).is_null();
  });
  return found == cells.end() ? nullptr : &*found;
}

expr::Change Rework::next_change(Time time, const Context& context) const {
  expr::Change first;
  for (std::size_t step = reach_.first_step; step < reach_.step; ++step) {
    first.include(context.states[step]->next_change(time));
  }
  return first;
}

void Rework::run(Record& record, std::size_t end, Time time, const Context& context) const {
  const std::span<const Value> kept = record.slots;
  record.slots = to_head_.apply(kept, context.arena());
  for (const plan::SlotCopy original : reach_.originals) {
    const Value value = kept[original.from];
    record.slots[original.to] = value.is_null() ? Value::absent() : value;
  }
  const expr::ConditionScope nobody(nullptr);
  for (std::size_t step = reach_.first_step; step < end; ++step) {
    context.states[step]->rework(record, time, context.arena());
  }
}

bool fills_all(const Record& record, std::span<const Slot> slots) {
  return std::ranges::none_of(slots, [&](Slot slot) { return record.slots[slot].is_absent(); });
}

}  // namespace weir::steps
