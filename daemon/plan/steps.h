// The steps that look at one record at a time.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/layout.h"
#include "base/time.h"
#include "expr/expression.h"
#include "expr/memory.h"

namespace weir::plan {

struct Assignment {
  std::string name;
  Slot slot = 0;
  expr::Expression value;
};

struct SlotCopy {
  Slot from = 0;
  Slot to = 0;
};

struct Where {
  expr::Expression condition;
  expr::MemoryPlan memory;
  Fingerprint meaning;  // The stream's, after the step.
  // It rejects every record that could clear a later alert, so it shows that alert what it rejects.
  bool starves_alert = false;
};

// Writes in place, in order.
struct Set {
  std::vector<Assignment> fields;
  std::vector<Slot> dropped;  // Made absent afterwards.
  expr::MemoryPlan memory;
  // For a refresh (see refresh.h): what to copy first, and the later step that reads the memory.
  std::vector<SlotCopy> originals;
  std::optional<std::size_t> refreshed_step;
};

// Computes like Set, then makes a record of the closed layout `output`. Each of its fields (the
// key, those selected, `revision` and `partial`) is copied from the input's slot of the same name.
struct Select {
  Set computed;
  std::shared_ptr<const Layout> output;
};

struct Throttle {
  Duration interval = 0;
  Fingerprint meaning;  // The stream's, before the step.
  bool of_notices = false;
  // The fields that tell one alarm's notices from another's; none if a step has dropped one.
  std::vector<Slot> alarm;
};

}  // namespace weir::plan
