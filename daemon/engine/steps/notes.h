// What one attempt at a pattern remembers of the records that it has taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/kept.h"
#include "plan/pattern_program.h"

namespace weir::steps {

class Notes {
 public:
  using Note = plan::PatternProgram::Note;

  // `plan` must outlive it.
  explicit Notes(std::span<const Note> plan);
  Notes(const Notes&) = delete;
  Notes& operator=(const Notes&) = delete;
  ~Notes();

  // Both reuse the storage.
  void clear();
  void assign(const Notes& other);

  // `view` holds the record's inputs.
  void take(plan::Automaton::Index symbol, std::span<const Value> view, Moment moment,
            Arena& arena);
  // Borrows from this object and the arena.
  Value value(std::size_t index, const Extent& extent, Arena& arena) const;
  // Whether no condition can ever tell the two apart.
  bool steers_like(const Notes& other) const;
  void shift(Duration step);

  void save(std::size_t index, ByteWriter& out) const;
  void restore(std::size_t index, ByteReader& in, Arena& arena);
  // For a note that an edit has added: it has missed records, so it must not give a number.
  void lose(std::size_t index);
  std::size_t bytes() const;

 private:
  struct Cell {
    KeptValues picked;  // Of the first or the last `depth + 1` records.
    std::vector<std::uint64_t> partial;
    bool lost = false;
  };

  std::span<const Note> plan_;
  std::vector<Cell> cells_;
};

}  // namespace weir::steps
