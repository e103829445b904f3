// A message does not tell which subscription brought it. So one that matched a shared subscription
// and also another would be counted twice, or by a source whose share it was not.
#include <fmt/format.h>

#include <algorithm>

#include "base/shared_filter.h"
#include "plan/compiler.h"

namespace weir::plan {
namespace {

struct WantedFilter {
  std::string filter;
  std::size_t broker = 0;
  draft::Origin origin = 0;
};

// Filters that overlap are subscribed to as one wider filter, which may then overlap others.
void add_filter(WantedFilter next, std::vector<WantedFilter>& apart, Compiler& compiler) {
  for (auto other = apart.begin(); other != apart.end();) {
    const std::optional<std::string> merged = merge_overlapping(next.filter, other->filter);
    if (other->broker != next.broker || !merged) {
      ++other;
    } else if (share_of(next.filter) == share_of(other->filter)) {
      next.filter = *merged;
      apart.erase(other);
      other = apart.begin();
    } else {
      compiler.error(next.origin,
                     fmt::format("the filters {} and {} overlap, and are not shared by one group",
                                 next.filter, other->filter),
                     "start both with the same $share/GROUP/, or narrow one of them");
      return;
    }
  }
  apart.push_back(std::move(next));
}

bool is_shared(const TopicPattern& topic) { return !share_of(topic.text()).empty(); }

}  // namespace

void check_shared_topics(const Plan& plan, Compiler& compiler) {
  if (std::ranges::none_of(plan.sources, [](const Source& source) {
        return std::ranges::any_of(source.topics, is_shared);
      })) {
    return;
  }
  std::vector<WantedFilter> apart;
  for (std::size_t broker = 0; broker < plan.brokers.size(); ++broker) {
    if (const std::string& commands = plan.brokers[broker].command_topic; !commands.empty()) {
      apart.push_back({commands, broker});
    }
  }
  for (const draft::Source& source : compiler.draft().sources) {
    for (const TopicPattern& topic : source.settings.topics) {
      if (plan.failover && is_shared(topic)) {
        compiler.error(source.origin, "a shared subscription does not go with `failover`",
                       "remove $share/GROUP/: each node of a pair must hear every message");
      }
      add_filter({topic.filter(), source.settings.broker, source.origin}, apart, compiler);
    }
  }
}

}  // namespace weir::plan
