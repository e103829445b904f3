// The operations that are not calls of a function: those that leave some operands unevaluated, and
// those common enough to deserve code of their own.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "expr/operand.h"

namespace weir::expr {

// Takes the operands, unless the operator is one of those that `operator_functions` has.
std::optional<Operand> make_operator(std::string_view name, Operands& operands);

// `whole.name`; or the slot `flat`, for a record that has a field there.
Operand make_member(Operand whole, std::string name, std::optional<Slot> flat);

// `$name`, if there is such a property.
std::optional<Operand> make_property(std::string_view name);

}  // namespace weir::expr
