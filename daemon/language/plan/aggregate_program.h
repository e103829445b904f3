// The step `aggregate`, compiled. A record's arguments go to a slicer; the values of each of its
// results go into a scratch record, from which the fields are computed.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/layout.h"
#include "base/pieces.h"
#include "expr/expression.h"
#include "expr/memory.h"
#include "plan/steps.h"
#include "window/design.h"

namespace weir::plan {

struct AggregateProgram {
  // A partial, shared by the calls that need the same.
  struct Column {
    std::vector<expr::Expression> arguments;
    std::optional<expr::Expression> filter;
    PieceName piece;
  };

  // A slot of the scratch record that holds a value of the slicer's result.
  struct Call {
    std::string text;
    Slot slot = 0;
  };

  // A field of the record at hand, which the fields of a per-record window may read.
  struct Passed {
    Slot from = 0;
    Slot to = 0;
  };

  // Where a record has what every result has.
  struct Frame {
    struct Bounds {
      Slot start = 0;
      Slot end = 0;
    };

    std::shared_ptr<const Layout> layout;
    std::vector<Slot> key;
    std::optional<Slot> window;
    std::optional<Bounds> bounds;
  };

  std::unique_ptr<const window::Design> design;
  std::vector<std::string> window_names;
  PieceName slices;

  // Over the input.
  std::vector<Column> columns;
  std::vector<expr::Expression> conditions;  // Of state windows.
  expr::MemoryPlan input_memory;

  Frame scratch;
  std::vector<Call> calls;  // One for each of the design's outputs.
  std::vector<Passed> passed;

  // The input's own layout if there is a per-record window.
  Frame output;
  bool passes_records = false;     // It has no other kind of window.
  std::vector<Assignment> fields;  // Over the scratch record, into the output.
  expr::MemoryPlan result_memory;
  std::optional<Slot> revision;
  std::optional<Slot> partial;
};

}  // namespace weir::plan
