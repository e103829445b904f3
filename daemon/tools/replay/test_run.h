// Runs one of a configuration's `tests` on a fresh engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace weir::replay {

struct Difference {
  std::string topic;
  std::uint64_t message = 0;  // Within its topic, from 1.
  std::string problem;
  std::string expected;  // Its time and payload, for people; empty if there is none.
  std::string got;       // Likewise.
};

struct TestResult {
  static constexpr std::size_t kMostKept = 10;  // Of differences, and of warnings.

  std::vector<Difference> differences;
  std::uint64_t difference_count = 0;
  std::vector<std::string> notes;  // The engine's warnings and counts, which often tell why.

  bool passed() const { return difference_count == 0; }
};

TestResult run_test(const std::shared_ptr<const plan::Plan>& plan, const plan::TestCase& test);

}  // namespace weir::replay
