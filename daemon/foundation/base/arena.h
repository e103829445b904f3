// Scratch memory for one input. Blocks are kept for reuse, so steady state allocates nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weir {

class Arena {
 public:
  // Gives back, when it ends, everything allocated since it began. Scopes nest.
  class Scope {
   public:
    explicit Scope(Arena& arena)
        : next_(arena.next_), end_(arena.end_), blocks_used_(arena.blocks_used_), arena_(arena) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      arena_.next_ = next_;
      arena_.end_ = end_;
      arena_.blocks_used_ = blocks_used_;
    }

   private:
    // These are in the order of the arena's own members, so that both copies pair the same words.
    // Other pairings stall the processor's store forwarding.
    std::byte* next_;
    std::byte* end_;
    std::size_t blocks_used_;
    Arena& arena_;
  };

  Arena() { use_next_block(0); }

  // Room for `count` objects, which the caller must write before reading.
  template <typename T>
  std::span<T> allocate(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= kAlignment);
    const std::size_t bytes = ((count * sizeof(T)) + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes > static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      use_next_block(bytes);
    }
    void* room = next_;
    next_ += bytes;
    return {static_cast<T*>(room), count};
  }

  std::string_view copy(std::string_view text) {
    const std::span<char> room = allocate<char>(text.size());
    text.copy(room.data(), text.size());
    return {room.data(), room.size()};
  }

  // Frees the idle blocks that only an unusually large input needed.
  void trim() {
    if (bytes_ > kBytesKept) [[unlikely]] {
      free_idle_blocks();
    }
  }

 private:
  static constexpr std::size_t kAlignment = 8;
  static constexpr std::size_t kBytesKept = std::size_t{1} << 20;

  void use_next_block(std::size_t at_least);
  void free_idle_blocks();

  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::size_t blocks_used_ = 0;
  std::size_t bytes_ = 0;  // Of all blocks.
  std::vector<std::vector<std::byte>> blocks_;
};

}  // namespace weir
