// The compiled form of each step that is too small for a header of its own.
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

// A record of the other side skips the steps before the join. It reaches the join as a record of
// the join's own layout, with all its fields nested in `slot` and every other slot absent.
struct Join {
  std::size_t input = 0;  // The other side, in the pipeline's `inputs`.
  // The other side's own `entry` and `key`, as in Pipeline.
  std::shared_ptr<Layout> entry;
  std::vector<Assignment> key;

  std::string name;  // The field that a partner is nested under.
  Slot slot = 0;
  // A partner's time is from `before` before the record's to `after` after it. One of the two
  // may be negative. With `latest`, the partner is instead the other side's last record, while it
  // is younger than that.
  Duration before = 0;
  Duration after = 0;
  std::optional<Duration> latest;
  std::optional<expr::Expression> where;  // Remembers nothing.
  bool keeps_unmatched = false;
  Fingerprint meaning;  // Of the records of both sides.
};

}  // namespace weir::plan
