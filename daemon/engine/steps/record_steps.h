// The steps `where`, `set` and `select`: each changes or drops one record, and keeps nothing but
// what its remembering functions do.
#pragma once

#include <span>

#include "plan/steps.h"
#include "steps/step.h"

namespace weir::steps {

inline void assign_fields(std::span<const plan::Assignment> fields, Record& record,
                          const expr::Frame& frame) {
  for (const plan::Assignment& field : fields) {
    record.slots[field.slot] = field.value.evaluate(frame);
  }
}

// A refresh tells by a copy that is absent that the record was kept without it.
inline void keep_originals(std::span<const plan::SlotCopy> originals, Record& record) {
  for (const plan::SlotCopy original : originals) {
    record.slots[original.to] = record.slots[original.from].present();
  }
}

}  // namespace weir::steps
