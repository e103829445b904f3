#include "engine/timer_queue.h"

namespace weir::engine {

void TimerQueue::add(Key& key, std::size_t rank) {
  constexpr unsigned kNumberBits = 44;
  key.armed = Moment::never();
  heap_.emplace_back();
  sift(heap_.size() - 1, {key.armed, (std::uint64_t{rank} << kNumberBits) + key.number, &key});
}

void TimerQueue::move(Key& key, Moment when) {
  key.armed = when;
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
