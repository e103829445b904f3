#include "base/arena.h"

namespace weir {

void Arena::use_next_block(std::size_t at_least) {
  constexpr std::size_t kFirstBlock = 8192;
  constexpr std::size_t kMostDoublings = 7;
  if (blocks_used_ == blocks_.size()) {
    blocks_.emplace_back();
  }
  std::vector<std::byte>& block = blocks_[blocks_used_];
  const std::size_t size =
      std::max(at_least, kFirstBlock << std::min(blocks_used_, kMostDoublings));
  if (block.size() < size) {
    bytes_ += size - block.size();
    block = std::vector<std::byte>(size);
  }
  ++blocks_used_;
  next_ = block.data();
  end_ = next_ + block.size();
}

void Arena::free_idle_blocks() {
  while (bytes_ > kBytesKept && blocks_.size() > blocks_used_) {
    bytes_ -= blocks_.back().size();
    blocks_.pop_back();
  }
}

}  // namespace weir
