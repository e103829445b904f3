// Checks for our own bugs. They stay on in release builds; bad input never reaches one.
#pragma once

#include <source_location>

namespace weir {

[[noreturn]] void bug(const char* what,
                      std::source_location where = std::source_location::current());

inline void check(bool holds, const char* what,
                  std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    bug(what, where);
  }
}

}  // namespace weir
