// One entry for each pipeline and key, ordered by (steady moment, pipeline, key number). That order
// follows from the state alone, so a queue rebuilt on restore fires as the old one would have.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/key.h"

namespace weir::engine {

class Pipeline;

class TimerQueue {
 public:
  Moment first_moment() const { return heap_.empty() ? Moment::never() : heap_.front().when; }
  Key& first_key() const { return *heap_.front().key; }
  Pipeline& first_pipeline() const {
    return *pipelines_[static_cast<std::size_t>(heap_.front().order >> kNumberBits)];
  }
  Moment armed_for(const Key& key) const { return heap_[key.timer_index].when; }

  // Adds the key, armed for never. `rank` orders the pipelines.
  void add(Key& key, Pipeline& pipeline, std::size_t rank);
  void move(Key& key, Moment when);
  void bring_forward(Key& key, Moment when) {
    if (when < armed_for(key)) {
      move(key, when);
    }
  }
  void remove(Key& key);

 private:
  static constexpr unsigned kNumberBits = 44;

  struct Entry {
    Moment when;
    std::uint64_t order;
    Key* key;

    bool before(const Entry& other) const {
      return when != other.when ? when < other.when : order < other.order;
    }
  };

  void put(std::size_t index, const Entry& entry);
  void sift(std::size_t index, Entry entry);

  std::vector<Entry> heap_;
  std::vector<Pipeline*> pipelines_;  // By rank.
};

}  // namespace weir::engine
