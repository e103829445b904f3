#include "mqtt/filters.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/filter_index.h"
#include "base/topic.h"

namespace weir::mqtt {
namespace {

bool is_wildcard(std::string_view level) { return level == "+" || level == "#"; }

// A filter that covers both, if some topic matches both.
std::optional<std::string> merge_overlapping(std::string_view first, std::string_view second) {
  // No wildcard matches a first level that starts with `$`.
  if (first.starts_with('$') != second.starts_with('$')) {
    return std::nullopt;
  }
  const std::vector<std::string_view> left = topic_levels(first);
  const std::vector<std::string_view> right = topic_levels(second);
  std::string merged;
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

// Takes the filters that overlap `next` out of `apart`, and widens `next` to cover them.
void absorb_overlapping(std::span<const Subscription> all, FilterIndex& apart, Subscription& next) {
  for (std::string searched; searched != next.filter;) {
    searched = next.filter;
    for (const std::size_t other : apart.overlapping(searched)) {
      if (std::optional<std::string> merged = merge_overlapping(all[other].filter, next.filter)) {
        next.filter = std::move(*merged);
        next.qos = std::max(all[other].qos, next.qos);
        apart.erase(all[other].filter, other);
      }
    }
  }
}

}  // namespace

std::vector<Subscription> without_overlap(std::vector<Subscription> wanted) {
  FilterIndex index;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    absorb_overlapping(wanted, index, wanted[i]);
    index.insert(wanted[i].filter, i);
  }
  std::vector<Subscription> apart;
  for (const std::size_t i : index.overlapping("#")) {
    apart.push_back(std::move(wanted[i]));
  }
  std::ranges::sort(apart, {}, &Subscription::filter);
  return apart;
}

}  // namespace weir::mqtt
