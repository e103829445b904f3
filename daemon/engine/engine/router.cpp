#include "engine/router.h"

#include <limits>

namespace weir::engine {

Router::Matches& Router::work_out(std::string_view topic, std::size_t hash) {
  constexpr std::size_t kMostRoutes = 14'000;
  constexpr std::size_t kMostTopicBytes = 2 * plan::kMiB;
  // When full, new topics go uncached; evicting for each would make a round of many topics miss
  // every time. Now and then it starts afresh, in case those that it holds have gone quiet.
  constexpr std::size_t kMissesBeforeReset = 64 * kMostRoutes;

  uncached_.clear();
  if (topic.size() > std::numeric_limits<std::uint16_t>::max()) {
    return uncached_;
  }
  Match match;
  for (Source& source : sources_) {
    if (source.match(topic, match)) {
      uncached_.push_back(match);
    }
  }
  if (routes_.size() >= kMostRoutes || topic_bytes_ >= kMostTopicBytes) {
    if (++misses_while_full_ < kMissesBeforeReset) {
      return uncached_;
    }
    routes_.clear();
    places_.clear();
    topic_bytes_ = 0;
    misses_while_full_ = 0;
  }
  if (!places_.emplace(hash, routes_.size()).second) {
    return uncached_;  // Another topic has that hash.
  }
  topic_bytes_ += topic.size();
  routes_.push_back({{topic.begin(), topic.end()}, uncached_});
  return routes_.back().matches;
}

}  // namespace weir::engine
