// Matches a topic against the sources once, and remembers the answer. It is only a cache: what it
// holds decides no output.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <deque>
#include <span>
#include <string>

#include "engine/source.h"

namespace weir::engine {

class Router {
 public:
  explicit Router(std::deque<Source>& sources) : sources_(sources) {}

  // The sources, of any broker, that want the topic. Good until the next call.
  std::span<Match> route(std::string_view topic) {
    const auto found = routes_.find(absl::string_view(topic.data(), topic.size()));
    return found != routes_.end() ? found->second : work_out(topic);
  }

 private:
  using Route = absl::InlinedVector<Match, 1>;

  Route& work_out(std::string_view topic);

  std::deque<Source>& sources_;
  absl::flat_hash_map<std::string, Route> routes_;
  Route uncached_;
  std::size_t topic_bytes_ = 0;
  std::size_t misses_while_full_ = 0;
};

}  // namespace weir::engine
