// Works the steps in a refreshed step's reach out again, for a record that it has kept. See
// plan/refresh.h for the idea. Nothing here changes any state.
#pragma once

#include <optional>
#include <span>

#include "plan/refresh.h"
#include "steps/kept_record.h"
#include "steps/slot_map.h"
#include "steps/step.h"

namespace weir::steps {

class Rework {
 public:
  // `input` is that of the refreshed step, and `key_slots` are in it. All must outlive this.
  Rework(const plan::Reach& reach, const Layout& input, std::span<const Slot> key_slots);

  // The record as it would leave the reach at `time`, or nothing if it was kept without what that
  // takes. It borrows from `kept`, the tables and the arena.
  std::optional<Record> again(const KeptRecord& kept, Time time, const Context& context) const;
  // What stands for the record of a key that has had none: the key, and the rows found by it.
  Record of_key(const Context& context) const;
  // The first of `cells` that is empty for the record, or for the key if `kept` is empty.
  const plan::NeededCell* empty_cell(std::span<const plan::NeededCell> cells,
                                     const KeptRecord& kept, const Context& context) const;
  // The first change after `time` that the passing of time brings to a step in reach.
  expr::Change next_change(Time time, const Context& context) const;

 private:
  Record bare_key(const Context& context) const;
  // Takes a record back to the head of the reach, and through the steps before `end`.
  void run(Record& record, std::size_t end, Time time, const Context& context) const;

  const plan::Reach& reach_;
  const Layout& input_;
  std::span<const Slot> key_slots_;
  SlotMap to_head_;
};

// Whether the record has one of the fields, or none is asked for.
inline bool has_reading(const Record& record, const plan::Readings& readings) {
  for (const plan::Readings::Field& field : readings.fields) {
    Value value = record.slots[field.slot];
    for (const std::string& member : field.members) {
      value = value.member(member);
    }
    if (!value.is_null()) {
      return true;
    }
  }
  return readings.fields.empty();
}

bool fills_all(const Record& record, std::span<const Slot> slots);

}  // namespace weir::steps
