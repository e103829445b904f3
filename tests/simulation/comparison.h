// Holds what arrived against what an undisturbed engine makes of the same input.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "simulation/far_side.h"
#include "simulation/histories.h"
#include "simulation/workload.h"

namespace weir::test {

// Payloads by topic, as a consumer sees them that drops each weir-id it has had before.
using Outputs = std::map<std::string, std::vector<std::string>>;

// Throws Broken if one id stands for two messages.
Outputs distinct_outputs(std::span<const Broker::Publication> publications);

// What the injected faults allow. With none, the outputs must be exactly the undisturbed ones.
struct Leeway {
  // The outputs of these readings may come again under new ids, also as a lost history had them.
  std::set<std::size_t> at_risk;
  std::vector<History> lost_histories;
  bool notices_repeat = false;
  std::set<Content> overtaken;  // These may come out of order,
  std::set<Content> dropped;    // and these not at all.
};

// `history` is the input that survived, as indices of `readings`. Throws Broken. Returns how many
// outputs it expected.
std::size_t compare_with_undisturbed(const Settings& settings, std::span<const Reading> readings,
                                     const History& history, const Outputs& outputs,
                                     const Leeway& leeway);

}  // namespace weir::test
