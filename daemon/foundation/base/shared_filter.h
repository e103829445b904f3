// MQTT filters as a broker sees them: shared by a group of clients, and overlapping each other.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

inline constexpr std::string_view kSharePrefix = "$share/";

// The `$share/GROUP/` that a shared subscription starts with, and else nothing. The broker gives
// each message to one client of the group, on a topic that lacks this prefix.
std::string_view share_of(std::string_view filter);
inline std::string_view without_share(std::string_view filter) {
  return filter.substr(share_of(filter).size());
}

// A filter that covers both, if some topic matches both. It ignores how they are shared, and is
// itself shared as `first` is.
std::optional<std::string> merge_overlapping(std::string_view first, std::string_view second);

}  // namespace weir
