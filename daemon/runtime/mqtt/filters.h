// What to subscribe to. Brokers differ in how often they deliver a message that matches several of
// a client's filters, so a client holds a set in which no topic matches two.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::mqtt {

struct Subscription {
  std::string filter;
  int qos = 1;
  bool apart = false;  // It is held only briefly, and must not change the others by merging.

  bool operator==(const Subscription&) const = default;
};

// Whether `filter` takes every topic that `other` does, which may be a filter or a topic.
bool covers(std::string_view filter, std::string_view other);

// Filters, sorted, such that a topic matching any of `wanted` matches exactly one, at no lower a
// QoS. Filters that overlap are merged into a wider one: `a/+/c` and `a/b/+` give `a/+/+`.
std::vector<Subscription> without_overlap(std::vector<Subscription> wanted);

}  // namespace weir::mqtt
