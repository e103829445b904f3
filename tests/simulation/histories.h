// Which readings the daemon's state counts, and in what order.
//
// One pipeline adds up the tokens of all readings, and shows the simulator each new sum. The sum
// less the reading's token is the state that it was applied to. A crash that loses input takes the
// state back, so over a life the states form a tree. The path to the latest state is the input that
// survived, and each other leaf ends a history that was lost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace weir::test {

// The numbers of readings, in the order that they were applied.
using History = std::vector<std::size_t>;

class Histories {
 public:
  // Returns false if no known state gives that sum.
  [[nodiscard]] bool note(std::size_t number, std::uint64_t sum);

  History surviving() const { return path_to(latest_); }
  std::vector<History> lost() const;

 private:
  struct State {
    std::size_t parent = 0;
    std::size_t number = 0;  // Of the reading that led here.
    std::vector<std::size_t> children;
  };

  History path_to(std::size_t state) const;

  std::vector<State> states_{1};  // The first is the empty one.
  // Two orders of the same readings give one sum. The daemon holds the state that came last.
  std::map<std::uint64_t, std::size_t> by_sum_{{0, 0}};
  std::size_t latest_ = 0;
};

}  // namespace weir::test
