// The windows of an `aggregate` step: checked, named by meaning, and put into words.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/hash.h"
#include "expr/compiler.h"
#include "plan/aggregate.h"
#include "plan/aggregate_program.h"
#include "window/kinds.h"

namespace weir::plan {

struct CompiledWindows {
  std::vector<window::KindPtr> kinds;
  std::vector<expr::Expression> conditions;
  Fingerprint meaning;  // Of the input and of every window's bounds.
};

// The conditions of state windows follow `arguments` others among a record's arguments.
CompiledWindows compile_windows(const AggregateSpec& spec, const expr::Scope& scope,
                                std::size_t arguments, std::vector<AggregateProblem>& problems);

// Reports a `lateness`, `early` or `empty` that can do nothing, and a key too large for memory.
void check_window_options(const AggregateSpec& spec, const AggregateProgram& program,
                          std::vector<AggregateProblem>& problems);

std::string window_text(const WindowSpec& window);
std::string memory_text(double bytes);

}  // namespace weir::plan
