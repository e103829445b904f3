#include "base/check.h"

#include <cstdio>
#include <cstdlib>

namespace weir {

void bug(const char* what, std::source_location where) {
  std::fprintf(stderr, "weir: bug at %s:%u: %s\n", where.file_name(), where.line(), what);
  std::abort();
}

}  // namespace weir
