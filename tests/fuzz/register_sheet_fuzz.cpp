// Any file is read as a list of Modbus registers, or refused; each register lies within its table,
// and decodes to something.
#include "modbus/register_sheet.h"

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "base/check.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::shipped::modbus;
  try {
    for (const auto& row : read_register_sheet({reinterpret_cast<const char*>(data), size}).rows) {
      const Register reg = read_register(row.name, row.cells);
      weir::check(reg.range().end() <= 65'536, "a register lies outside its table");
      weir::check(!decode(reg, Words(reg.type.words, 0xfedc)).empty(), "a register has no value");
      encode(reg, row.name);
    }
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
