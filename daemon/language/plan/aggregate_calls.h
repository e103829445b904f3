// Takes the aggregate calls out of a field's expression. Each becomes a slot of the scratch record,
// filled from a partial that equal calls share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/compiler.h"
#include "plan/aggregate.h"
#include "plan/aggregate_program.h"
#include "window/design.h"

namespace weir::plan {

class AggregateCalls {
 public:
  // Adds to the columns, calls and passed fields of `program`, and to the layout `scratch`.
  AggregateCalls(const AggregateSpec& spec, const expr::Scope& input, Layout& scratch,
                 AggregateProgram& program)
      : spec_(spec), input_(input), scratch_(scratch), program_(program) {}

  // Leaves an expression over the scratch record.
  std::optional<expr::SyntaxError> extract(expr::Node& node);

  const std::vector<window::Function>& functions() const { return functions_; }
  const std::vector<window::Output>& outputs() const { return outputs_; }

 private:
  using Outcome = std::optional<expr::SyntaxError>;

  window::Function find(const expr::Node& call) const;
  Outcome read_field(const expr::Node& field);
  Outcome add_call(const std::string& text, expr::Node call, const expr::Node* filter);
  Result<window::Function, expr::SyntaxError> bind(const expr::Node& call) const;
  Result<std::size_t, expr::SyntaxError> column_for(const window::Function& function,
                                                    const std::string& text, const expr::Node& call,
                                                    const expr::Node* filter);

  const AggregateSpec& spec_;
  const expr::Scope& input_;
  Layout& scratch_;
  AggregateProgram& program_;
  // For each column: its function, and its state and arguments as text.
  std::vector<window::Function> functions_;
  std::vector<std::string> signatures_;
  std::vector<window::Output> outputs_;
};

}  // namespace weir::plan
