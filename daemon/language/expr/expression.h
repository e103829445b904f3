// Compiled expressions and templates: immutable and cheap to copy. Running one never fails (what
// cannot be computed is null) and allocates only from the arena.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/arena.h"
#include "base/hash.h"
#include "base/layout.h"
#include "base/record.h"
#include "expr/memory.h"

namespace weir::expr {

struct Frame {
  const Record& record;
  Arena& arena;
  Memory* memory = nullptr;  // Needed if the expression remembers.
  bool peek = false;         // Remembering functions answer, but learn nothing from this record.
  const Value* recalled = nullptr;  // Set by the expression itself: its remembering calls' answers.
  // For a record that is worked out again at this later time. Remembering functions then repeat the
  // answers that it carries (see MemoryPlan::keep_answers), unless theirs changes with time.
  Time refreshed_at = kNever;
};

enum class Truth : std::uint8_t { kFalse, kTrue, kUnknown };

class Expression {
 public:
  // Never absent. Borrows from the record, the arena or the expression, never from the memory.
  Value evaluate(const Frame& frame) const;
  Truth test(const Frame& frame) const;

  // The slot, if the expression is one bare field: a hot loop can then read it directly.
  std::optional<Slot> as_slot() const;
  // The value, if it is the same for every record. Borrows from the expression.
  std::optional<Value> as_constant() const;
  // Covers the expression and what each field that it reads means.
  Fingerprint meaning() const;
  // As `to_text` and `fields_read` give them.
  const std::string& text() const;
  const std::vector<std::string>& fields() const;

  struct Program;
  // Holds nothing, and may only be assigned to.
  Expression() = default;
  explicit Expression(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

 private:
  std::shared_ptr<const Program> program_;
};

class Template {
 public:
  // Appends to `out`.
  void render(const Frame& frame, std::string& out) const;
  const std::string& text() const;

  // Its outline: the places where values go, and the fixed text around them.
  struct Gap {
    std::string_view text_before;
    std::string_view field;  // If it takes one field, unformatted.
    bool spans_levels = false;
  };
  std::vector<Gap> gaps() const;
  std::string_view text_after() const;

  struct Program;
  // Holds nothing, and may only be assigned to.
  Template() = default;
  explicit Template(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace weir::expr
