#include "base/filter_index.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "base/topic.h"

namespace weir {
namespace {

std::string random_filter(std::mt19937& random) {
  std::string filter;
  for (auto left = random() % 3; left > 0; --left) {
    filter.append(1, "ab+"[random() % 3]).append("/");
  }
  return filter + "ab+#"[random() % 4];
}

bool share_a_topic(const std::string& first, const std::string& second) {
  const TopicPattern left = *TopicPattern::parse(first);
  const TopicPattern right = *TopicPattern::parse(second);
  std::vector<std::string_view> named;
  return std::ranges::any_of(
      std::initializer_list<const char*>{"a", "b", "a/a", "a/b", "b/a", "b/b", "a/a/a", "a/a/b",
                                         "a/b/a", "a/b/b", "b/a/a", "b/a/b", "b/b/a", "b/b/b"},
      [&](const char* topic) { return left.match(topic, named) && right.match(topic, named); });
}

TEST_CASE("a filter index finds exactly the filters that share a topic") {
  std::mt19937 random(1);
  FilterIndex index;
  std::vector<std::string> filters;
  for (std::size_t id = 0; id < 60; ++id) {
    const std::string next = random_filter(random);
    std::vector<std::size_t> expected;
    for (std::size_t other = 0; other < id; ++other) {
      if (other % 5 != 0 && share_a_topic(filters[other], next)) {
        expected.push_back(other);
      }
    }
    CAPTURE(next);
    CHECK(index.overlapping(next) == expected);
    index.insert(filters.emplace_back(next), id);
    if (id % 5 == 0) {
      index.erase(next, id);
    }
  }
}

}  // namespace
}  // namespace weir
