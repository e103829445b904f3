#include "window/ranked_numbers.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <ranges>
#include <utility>

#include "base/check.h"

namespace weir::window {
namespace {

constexpr std::size_t kLargestBlock = 256;
constexpr std::size_t kSmallestBlock = kLargestBlock / 4;

// Works from the back, so that each of the block's numbers moves once.
void merge_into(RankedNumbers::Block& block, std::span<const double> numbers) {
  const std::size_t size = block.size() + numbers.size();
  if (size > block.capacity()) {
    block.reserve(size + kSmallestBlock);  // Rather than twice as much.
  }
  block.resize(size);
  auto placed = block.end();
  auto unmoved = placed - std::ssize(numbers);
  for (const double number : std::views::reverse(numbers)) {
    const auto greater = std::upper_bound(block.begin(), unmoved, number);
    placed = std::move_backward(greater, unmoved, placed);
    *--placed = number;
    unmoved = greater;
  }
}

// Removes the first of `numbers` for as long as the block has them. Returns how many it had.
std::size_t remove_from(RankedNumbers::Block& block, std::span<const double> numbers) {
  auto kept = std::ranges::lower_bound(block, numbers.front());
  auto unmoved = kept;
  std::size_t removed = 0;
  for (; removed < numbers.size(); ++removed) {
    const auto found = std::lower_bound(unmoved, block.end(), numbers[removed]);
    if (found == block.end()) {
      break;
    }
    kept = std::move(unmoved, found, kept);
    unmoved = found + 1;
  }
  block.erase(kept, unmoved);
  return removed;
}

}  // namespace

std::size_t RankedNumbers::block_for(double number) const {
  const auto found = std::partition_point(blocks_.begin(), blocks_.end() - 1,
                                          [&](const Block& each) { return each.back() < number; });
  return static_cast<std::size_t>(found - blocks_.begin());
}

void RankedNumbers::add(std::span<const double> numbers) {
  if (blocks_.empty() && !numbers.empty()) {
    blocks_.emplace_back();
  }
  while (!numbers.empty()) {
    const std::size_t block = block_for(numbers.front());
    const auto end = block + 1 == blocks_.size()
                         ? numbers.end()
                         : std::ranges::upper_bound(numbers, blocks_[block].back());
    merge_into(blocks_[block], {numbers.begin(), end});
    count(block, end - numbers.begin());
    balance(block);
    numbers = {end, numbers.end()};
  }
}

void RankedNumbers::remove(std::span<const double> numbers) {
  while (!numbers.empty()) {
    const std::size_t block = blocks_.empty() ? 0 : block_for(numbers.front());
    const std::size_t removed = blocks_.empty() ? 0 : remove_from(blocks_[block], numbers);
    check(removed > 0, "only numbers that a total has can leave it");
    count(block, -static_cast<std::ptrdiff_t>(removed));
    balance(block);
    numbers = numbers.subspan(removed);
  }
}

void RankedNumbers::balance(std::size_t block) {
  if (size_ == 0) {
    blocks_.clear();
    fenwick_.clear();
    return;
  }
  if (blocks_[block].size() < kSmallestBlock && blocks_.size() > 1) {
    block = std::min(block, blocks_.size() - 2);
    const auto next = blocks_.begin() + static_cast<std::ptrdiff_t>(block) + 1;
    blocks_[block].insert(blocks_[block].end(), next->begin(), next->end());
    blocks_.erase(next);
    fenwick_.clear();
  }
  if (blocks_[block].size() > kLargestBlock) {
    split(block);
  }
}

void RankedNumbers::split(std::size_t block) {
  const Block whole = std::move(blocks_[block]);
  const std::size_t parts = (whole.size() / kLargestBlock) + 1;
  auto part = blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(block), parts - 1, {});
  std::span<const double> rest = whole;
  for (std::size_t left = parts; left > 0; --left, ++part) {
    const std::span<const double> share = rest.first(rest.size() / left);
    part->assign(share.begin(), share.end());
    rest = rest.subspan(share.size());
  }
  fenwick_.clear();
}

// Entry n - 1 of the tree sums up as many blocks as the lowest bit of n says, ending with that one.
void RankedNumbers::count(std::size_t block, std::ptrdiff_t change) {
  size_ += static_cast<std::size_t>(change);
  for (std::size_t node = block + 1; node <= fenwick_.size(); node += node & -node) {
    fenwick_[node - 1] += static_cast<std::size_t>(change);
  }
}

double RankedNumbers::at(std::size_t rank) {
  if (fenwick_.empty()) {
    std::ranges::transform(blocks_, std::back_inserter(fenwick_), std::ranges::size);
    for (std::size_t node = 1; node <= fenwick_.size(); ++node) {
      if (const std::size_t parent = node + (node & -node); parent <= fenwick_.size()) {
        fenwick_[parent - 1] += fenwick_[node - 1];
      }
    }
  }
  std::size_t block = 0;
  for (std::size_t step = std::bit_floor(fenwick_.size()); step > 0; step /= 2) {
    if (block + step <= fenwick_.size() && fenwick_[block + step - 1] <= rank) {
      block += step;
      rank -= fenwick_[block - 1];
    }
  }
  return blocks_[block][rank];
}

}  // namespace weir::window
