#include "mqtt/filters.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/filter_index.h"
#include "base/shared_filter.h"

namespace weir::mqtt {
namespace {

// Takes the filters that overlap `next` out of `apart`, and widens `next` to cover them.
void absorb_overlapping(std::span<const Subscription> all, FilterIndex& apart, Subscription& next) {
  for (std::string searched; searched != next.filter;) {
    searched = next.filter;
    for (const std::size_t other : apart.overlapping(without_share(searched))) {
      if (std::optional<std::string> merged = merge_overlapping(all[other].filter, next.filter)) {
        next.filter = std::move(*merged);
        next.qos = std::max(all[other].qos, next.qos);
        apart.erase(without_share(all[other].filter), other);
      }
    }
  }
}

}  // namespace

bool covers(std::string_view filter, std::string_view other) {
  return merge_overlapping(filter, other) == filter;
}

std::vector<Subscription> without_overlap(std::vector<Subscription> wanted) {
  FilterIndex index;
  std::vector<Subscription> apart;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].apart) {
      apart.push_back(wanted[i]);
    } else {
      absorb_overlapping(wanted, index, wanted[i]);
      index.insert(without_share(wanted[i].filter), i);
    }
  }
  for (const std::size_t i : index.overlapping("#")) {
    apart.push_back(std::move(wanted[i]));
  }
  std::ranges::sort(apart, {}, &Subscription::filter);
  return apart;
}

}  // namespace weir::mqtt
