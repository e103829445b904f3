#include "base/shared_filter.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/topic.h"

namespace weir {
namespace {

bool is_wildcard(std::string_view level) { return level == "+" || level == "#"; }

}  // namespace

std::string_view share_of(std::string_view filter) {
  if (!filter.starts_with(kSharePrefix)) {
    return {};
  }
  const std::size_t slash = filter.find('/', kSharePrefix.size());
  return filter.substr(0, slash == std::string_view::npos ? 0 : slash + 1);
}

std::optional<std::string> merge_overlapping(std::string_view first, std::string_view second) {
  std::string merged(share_of(first));
  first = without_share(first);
  second = without_share(second);
  // No wildcard matches a first level that starts with `$`.
  if (first.starts_with('$') != second.starts_with('$')) {
    return std::nullopt;
  }
  const std::vector<std::string_view> left = topic_levels(first);
  const std::vector<std::string_view> right = topic_levels(second);
  for (std::size_t i = 0; i < std::max(left.size(), right.size()); ++i) {
    merged += i == 0 ? "" : "/";
    // `a/#` also matches `a`, so the other filter may have ended.
    if ((i < left.size() && left[i] == "#") || (i < right.size() && right[i] == "#")) {
      return merged + "#";
    }
    if (i >= left.size() || i >= right.size() ||
        (left[i] != right[i] && !is_wildcard(left[i]) && !is_wildcard(right[i]))) {
      return std::nullopt;
    }
    merged += left[i] == right[i] ? left[i] : "+";
  }
  return merged;
}

}  // namespace weir
