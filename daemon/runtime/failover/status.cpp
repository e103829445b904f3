#include "failover/status.h"

#include <array>
#include <cstddef>

namespace weir::failover {

std::string_view name_of(Role role) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"active", "standby", "joining", "waiting", "refused"});
  return kNames.at(static_cast<std::size_t>(role));
}

}  // namespace weir::failover
