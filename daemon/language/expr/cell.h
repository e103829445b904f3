// A remembering function is a class of cell, and a row in one of the two tables below.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/bytes.h"
#include "base/function.h"
#include "base/hash.h"
#include "base/result.h"
#include "base/time.h"
#include "base/value.h"

namespace weir::expr {

// What one record shows a cell.
struct Observation {
  Value value;                      // The first argument.
  std::span<const Value> settings;  // The others.
  Time time = 0;
};

// What one call site remembers for one key.
class Cell {
 public:
  Cell() = default;
  Cell(const Cell&) = delete;
  Cell& operator=(const Cell&) = delete;
  virtual ~Cell() = default;

  // May borrow from the cell.
  virtual Value answer(const Observation& seen) const = 0;
  // Follows `answer`, unless the record is only peeked at. `given` does not borrow from the cell.
  virtual void learn(const Observation& seen, Value given) = 0;

  // The wall clock was stepped: `shift` moves the times at which values were seen, and
  // `shift_values` the values themselves, for a call site whose values are readings of that clock.
  virtual void shift(Duration /*step*/) {}
  virtual void shift_values(Duration /*step*/) {}
  virtual Moment held_until() const { return Moment::dawn(); }

  // For a function that has an answer between records too: the one at `time`, which may borrow from
  // the cell, and when that next changes by itself.
  virtual std::optional<Value> answer_at(Time /*time*/) const { return std::nullopt; }
  virtual Time changes_after(Time /*time*/) const { return kNever; }

  // The bytes are a stored format. `restore` is called on a new cell, and they may be damaged.
  virtual void save(ByteWriter& out) const = 0;
  virtual void restore(ByteReader& in, Arena& arena) = 0;
  virtual std::size_t bytes() const = 0;
  // What to show a user who asks what is remembered.
  virtual Value content() const = 0;
};

struct Remembering {
  std::string_view name;
  Arity arity;
  // Judges each argument after the first, given its index, and its value if it is constant.
  Status (*check_setting)(std::size_t index, std::optional<Value> constant);
  std::unique_ptr<Cell> (*make)(std::size_t arguments);
};

std::span<const Remembering> remembering_functions();
std::span<const Remembering> learning_functions();

struct CallSite {
  const Remembering* function = nullptr;
  std::size_t arguments = 0;
  std::string text;
  Fingerprint meaning;
  bool holds_clock = false;  // As `prev($time)` does.
  std::size_t repeat = 0;    // How many earlier sites of the step have the same meaning.
};

}  // namespace weir::expr
