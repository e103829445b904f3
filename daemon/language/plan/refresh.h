// What a step needs in order to be refreshed: to judge a kept record again when something that it
// depends on has changed with no new record.
//
// The step's *reach* is the run of `set`, `select`, `lookup`, `where` and `throttle` steps just
// before it. It keeps records as they left that run, and all that is needed to work the run out
// again travels with them in reserved slots: the answer of each remembering call, and the original
// of each field that the run reads and then overwrites or drops. So the kept record is enough,
// however long it waited in a reorder buffer and whatever records came after it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/layout.h"
#include "plan/steps.h"

namespace weir::plan {

// One for each step that is refreshed. Slots are those of its input, unless said otherwise.
struct Reach {
  std::size_t first_step = 0;
  std::size_t step = 0;                // The one that is refreshed.
  std::shared_ptr<const Layout> head;  // The input of `first_step`.
  // False if nothing in reach can change and the reserved slots would only cost time. A kept record
  // is then judged as it is.
  bool reworks = false;
  bool looks_up = false;
  std::vector<SlotCopy> originals;  // To slots of `head`.
  std::vector<Slot> reserved;       // A record that lacks one of these cannot be refreshed.
  std::vector<std::string> needs;   // The fields that a kept record is trusted for.
};

// What can change an expression's value with no record, besides a reload.
struct Causes {
  std::vector<std::size_t> tables;  // Those of its schedules among them.
  std::vector<std::size_t> schedules;
  bool time = false;  // A remembered value runs out, as that of a `latest` with a life.

  bool come_with_time() const { return time || !schedules.empty(); }
  bool any() const { return come_with_time() || !tables.empty(); }
};

// The payload fields that a condition reads. A refresh takes the last record that had one of them,
// or the last of all if there are none.
struct Readings {
  struct Field {
    Slot slot = 0;
    std::vector<std::string> members;
  };

  std::vector<Field> fields;
  Fingerprint meaning;
};

// A table's cell without which a condition may be unknown.
struct NeededCell {
  std::size_t step = 0;  // The lookup.
  Slot row = 0;          // In the input of that step.
  std::string table;
  std::string column;  // Empty for the row as a whole.

  auto operator<=>(const NeededCell&) const = default;
};

}  // namespace weir::plan
