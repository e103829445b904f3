// Numbers in order, which are added, removed and found by rank in about logarithmic time.
//
// They lie in sorted blocks of a few hundred, so a change moves part of one block. A Fenwick tree
// over the blocks' sizes leads from a rank to its block. It is made afresh when blocks are split or
// joined, which takes dozens of changes each time.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weir::window {

class RankedNumbers {
 public:
  using Block = std::vector<double>;

  std::size_t size() const { return size_; }
  std::span<const Block> blocks() const { return blocks_; }

  // Both take their numbers in order. Those to be removed must all be there.
  void add(std::span<const double> numbers);
  void remove(std::span<const double> numbers);
  // `rank` counts from 0, and is less than the size.
  double at(std::size_t rank);

 private:
  // The first block whose last number is at least this one, or else the last block.
  std::size_t block_for(double number) const;
  // Splits a block that has grown too large, and joins one that has dwindled to its neighbour.
  void balance(std::size_t block);
  void split(std::size_t block);
  void count(std::size_t block, std::ptrdiff_t change);

  std::vector<Block> blocks_;         // None is empty.
  std::vector<std::size_t> fenwick_;  // Empty while it is out of date.
  std::size_t size_ = 0;
};

}  // namespace weir::window
