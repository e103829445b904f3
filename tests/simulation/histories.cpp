#include "simulation/histories.h"

#include <algorithm>

#include "simulation/workload.h"

namespace weir::test {

bool Histories::note(std::size_t number, std::uint64_t sum) {
  const auto before = by_sum_.find(sum - Reading::token_of(number));
  if (before == by_sum_.end()) {
    return false;
  }
  const std::size_t parent = before->second;
  std::vector<std::size_t>& children = states_[parent].children;
  const auto replayed =
      std::ranges::find(children, number, [&](std::size_t child) { return states_[child].number; });
  if (replayed != children.end()) {
    latest_ = *replayed;
  } else {
    latest_ = children.emplace_back(states_.size());
    states_.push_back({parent, number});
  }
  by_sum_[sum] = latest_;
  return true;
}

std::vector<History> Histories::lost() const {
  std::vector<History> histories;
  for (std::size_t state = 0; state < states_.size(); ++state) {
    if (states_[state].children.empty() && state != latest_) {
      histories.push_back(path_to(state));
    }
  }
  return histories;
}

History Histories::path_to(std::size_t state) const {
  History history;
  for (; state != 0; state = states_[state].parent) {
    history.push_back(states_[state].number);
  }
  std::ranges::reverse(history);
  return history;
}

}  // namespace weir::test
