// Stands in for Paho's Heap.c, which cmake/paho.cmake leaves out. That file makes three allocations
// and a tree's node for each one asked for, several times a message.
//
// Paho depends on one thing that it does. When the write of a QoS 1 message fails, Paho frees the
// message twice, and the second call must be ignored. So the live blocks are kept in a set.
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "base/mutex.h"

namespace weir::mqtt {
namespace {

// Heap.c clears each block and leaves room behind it, and Paho has only been tested that way.
constexpr std::size_t kSlackBytes = 16;

class LiveBlocks {
 public:
  void* add(void* block) {
    if (block != nullptr) {
      const MutexLock lock(mutex_);
      blocks_.insert(block);
    }
    return block;
  }
  bool remove(void* block) {
    const MutexLock lock(mutex_);
    return blocks_.erase(block) > 0;
  }

 private:
  Mutex mutex_;
  absl::flat_hash_set<void*> blocks_ ABSL_GUARDED_BY(mutex_);
};

// Never destroyed, as Paho's threads outlive `main`.
LiveBlocks& live_blocks() {
  static auto* const blocks = new LiveBlocks();
  return *blocks;
}

}  // namespace

extern "C" {

int weir_paho_heap_initialize() { return 0; }

void weir_paho_heap_terminate() {}

// glibc's `calloc` passes over its cache of small blocks, and so is much slower than this.
void* weir_paho_mymalloc(const char* /*file*/, int /*line*/, std::size_t size) {
  void* block = live_blocks().add(std::malloc(size + kSlackBytes));
  return block != nullptr ? std::memset(block, 0, size + kSlackBytes) : nullptr;
}

void* weir_paho_myrealloc(const char* /*file*/, int /*line*/, void* block, std::size_t size) {
  if (!live_blocks().remove(block)) {
    return nullptr;
  }
  void* moved = std::realloc(block, size + kSlackBytes);
  live_blocks().add(moved != nullptr ? moved : block);
  return moved;
}

void weir_paho_myfree(const char* /*file*/, int /*line*/, void* block) {
  if (live_blocks().remove(block)) {
    std::free(block);
  }
}

}  // extern "C"

}  // namespace weir::mqtt
