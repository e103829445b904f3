// The step `pattern`, compiled. An attempt keeps no records, only *notes*: the values and partial
// aggregates that some expression reads later. What needs only the record at hand is computed once
// for each record, as an *input*. Notes and inputs are slots of a scratch record, the *view*, over
// which the conditions and fields are computed.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/aggregate.h"
#include "base/pieces.h"
#include "plan/automaton.h"
#include "plan/pattern.h"
#include "plan/steps.h"

namespace weir::plan {

struct PatternProgram {
  struct Input {
    expr::Expression value;     // Over the record.
    std::optional<Slot> field;  // The record's slot, if the value is only that.
    Slot slot = 0;
  };

  struct Note {
    // The first two count `depth` records from that end of those taken.
    enum class Kind : std::uint8_t { kFirst, kLast, kAggregate };

    Kind kind = Kind::kLast;
    std::optional<Automaton::Index> symbol;  // Whose records it covers; by default, all.
    std::vector<Slot> arguments;             // Inputs.
    std::size_t depth = 0;
    bool is_clock = false;  // It holds `$time` or `$arrival`.
    // For kAggregate: the input that lets a record in, and the functions that lift and lower.
    std::optional<Slot> filter;
    std::shared_ptr<const AggregateFunction> column;
    std::shared_ptr<const AggregateFunction> output;
    bool owns_memory = false;

    Slot slot = 0;
    bool steers = false;  // A condition reads it, so attempts that differ in it cannot merge.
    std::string text;
    Fingerprint meaning;
  };

  struct Symbol {
    expr::Expression condition;  // Over the view.
    bool reads_notes = false;
    bool tests_as_taken = false;  // Its notes must include the record that it is testing.
  };

  PatternRules rules;
  Automaton automaton;
  std::vector<Symbol> symbols;  // As in the automaton.
  Automaton::Index skip_to = 0;
  bool device_time = false;
  PieceName attempts;

  std::vector<Input> inputs;
  std::vector<Note> notes;
  expr::MemoryPlan memory;

  // Both start with the key, `match_start` and `match_end`.
  std::shared_ptr<Layout> view;
  std::shared_ptr<const Layout> output;
  std::vector<Assignment> fields;  // Over the view, into the output.
};

}  // namespace weir::plan
