// The options of the input `modbus`, read and checked.
#pragma once

#include <weir/plugin.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "modbus/client.h"
#include "modbus/register.h"

namespace weir::shipped::modbus {

struct SourceSettings {
  struct NamedUnit {
    std::string name;
    int unit = 1;
  };

  LineSettings line;
  Clock::duration every{};
  std::vector<NamedUnit> devices;
  std::vector<Register> registers;
  std::string warning;  // The first, if there is any.
};

// Takes a mistake, and the path through the options to it.
using Refuse = std::function<void(std::initializer_list<std::string>, const std::string&)>;

// The result is of use only if `refuse` was not called.
SourceSettings read_source_settings(const WeirValue& options, const Refuse& refuse);

}  // namespace weir::shipped::modbus
