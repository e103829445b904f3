#include "engine/timer_queue.h"

#include <algorithm>

namespace weir::engine {

void TimerQueue::add(Key& key, Pipeline& pipeline, std::size_t rank) {
  pipelines_.resize(std::max(pipelines_.size(), rank + 1));
  pipelines_[rank] = &pipeline;
  // A damaged snapshot may hold any number.
  const std::uint64_t number = key.number % (std::uint64_t{1} << kNumberBits);
  heap_.emplace_back();
  sift(heap_.size() - 1, {Moment::never(), (std::uint64_t{rank} << kNumberBits) + number, &key});
}

void TimerQueue::move(Key& key, Moment when) {
  sift(key.timer_index, {when, heap_[key.timer_index].order, &key});
}

void TimerQueue::remove(Key& key) {
  const Entry last = heap_.back();
  heap_.pop_back();
  if (last.key != &key) {
    sift(key.timer_index, last);
  }
}

void TimerQueue::put(std::size_t index, const Entry& entry) {
  heap_[index] = entry;
  entry.key->timer_index = static_cast<std::uint32_t>(index);
}

// Finds the entry's place, starting from the hole at `index`.
void TimerQueue::sift(std::size_t index, Entry entry) {
  while (index > 0 && entry.before(heap_[(index - 1) / 2])) {
    put(index, heap_[(index - 1) / 2]);
    index = (index - 1) / 2;
  }
  for (std::size_t child = (2 * index) + 1; child < heap_.size(); child = (2 * index) + 1) {
    child += child + 1 < heap_.size() && heap_[child + 1].before(heap_[child]) ? 1 : 0;
    if (!heap_[child].before(entry)) {
      break;
    }
    put(index, heap_[child]);
    index = child;
  }
  put(index, entry);
}

}  // namespace weir::engine
