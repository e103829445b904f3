// Matches a topic against the sources once, and remembers the answer. It is only a cache: what it
// holds decides no output.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "engine/source.h"

namespace weir::engine {

class Router {
 public:
  explicit Router(std::deque<Source>& sources) : sources_(sources) {}

  // The sources, of any broker, that want the topic. Good until the next call.
  std::span<Match> route(std::string_view topic) {
    const std::size_t hash = absl::Hash<std::string_view>()(topic);
    if (const auto found = places_.find(hash); found != places_.end()) {
      Route& route = routes_[found->second];
      if (topic == std::string_view(route.topic.data(), route.topic.size())) [[likely]] {
        return route.matches;
      }
    }
    return work_out(topic, hash);
  }

 private:
  using Matches = absl::InlinedVector<Match, 1>;

  // Each message waits for its route to come from memory, so the usual one is in one piece.
  struct Route {
    absl::InlinedVector<char, 40> topic;
    Matches matches;
  };

  Matches& work_out(std::string_view topic, std::size_t hash);

  std::deque<Source>& sources_;
  std::vector<Route> routes_;
  absl::flat_hash_map<std::size_t, std::size_t> places_;  // By the hash of the topic.
  Matches uncached_;
  std::size_t topic_bytes_ = 0;
  std::size_t misses_while_full_ = 0;
};

}  // namespace weir::engine
