// What remembering functions keep: one cell for each call site of a step, for each key.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "base/layout.h"
#include "base/pieces.h"
#include "base/time.h"

namespace weir::expr {

class Cell;
struct CallSite;

// When the answer of a call changes with no record.
struct Change {
  Time at = kNever;
  std::string_view call;

  void include(const Change& other) { *this = other.at < at ? other : *this; }
};

// The call sites of one step. Compiling an expression adds to it. Expressions share no cells, so a
// step evaluates each of its expressions exactly once for each record.
class MemoryPlan {
 public:
  bool empty() const { return sites_.empty(); }
  // Whether what a key remembers may go on growing after its first record.
  bool grows() const;
  void list_pieces(std::vector<PieceName>& names) const;

  // For the compiler. Returns the index of the site's cell.
  std::size_t add(CallSite site);
  // Once all are added: has each call leave its answer in the record, in a slot that this reserves
  // in the step's input. Returns the names of those slots.
  std::vector<std::string> keep_answers(Layout& input);

 private:
  friend class Memory;

  std::vector<std::shared_ptr<const CallSite>> sites_;
  std::vector<Slot> answers_;  // Empty, or one for each site.
};

// One key's cells. With an empty plan it is one pointer, and allocates nothing. The plan must
// outlive it.
class Memory {
 public:
  explicit Memory(const MemoryPlan& plan);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  // The wall clock was stepped by `step`: moves every remembered time along.
  void shift(Duration step);
  // Until when `ttl` must spare the key: never for a `total`, the end of a `latest`'s life, or
  // dawn.
  Moment held_until() const;
  // The first after `time`.
  Change next_change(Time time) const;

  void save(PieceWriter& pieces) const;
  void restore(PieceReader& pieces);
  // Depends on the content alone, not on spare capacity.
  std::size_t bytes() const;
  // Writes a member for each call site, named by its text, into an object that is open.
  void describe(JsonWriter& json) const;

  // For compiled expressions: the cell that `MemoryPlan::add` promised.
  Cell& cell(std::size_t index);
  std::optional<Slot> answer_slot(std::size_t index) const;

 private:
  struct Cells;
  std::unique_ptr<Cells> cells_;
};

}  // namespace weir::expr
