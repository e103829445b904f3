// From what a user wrote about a register, in YAML or in a row of a CSV file, to a Register.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "modbus/register.h"

namespace weir::shipped::modbus {

inline constexpr auto kRegisterKeys = std::to_array<std::string_view>(
    {"holding", "input", "coil", "discrete", "type", "order", "bit", "scale", "offset", "invalid"});

// By key. The several values of `invalid` have spaces between them.
using Cells = std::map<std::string, std::string, std::less<>>;

struct Mistake : std::invalid_argument {
  Mistake(std::string_view blamed, const std::string& message)
      : std::invalid_argument(message), key(blamed) {}

  std::string key;  // Empty for the register as a whole.
};

// Throws a Mistake.
Register read_register(std::string name, const Cells& cells);

// Many manuals number holding registers from 40001, input registers from 30001 and discrete inputs
// from 10001. If the address looks like such a number, this says which it would be on the wire.
// Else it is empty.
std::string numbering_hint(Table table, std::uint64_t address);

// The hint for a register as it was written. A hexadecimal address is taken to be meant.
std::string numbering_warning(const Register& reg, const Cells& cells);

}  // namespace weir::shipped::modbus
