// An entry of a configuration's `tests`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/kept.h"
#include "base/time.h"

namespace weir::plan {

struct TestCase {
  struct Input {
    Duration at = 0;
    std::string topic;
    std::string payload;  // The bytes; a YAML map or list has become JSON.
    bool retain = false;
  };

  struct Expected {
    std::optional<Duration> at;
    std::string topic;
    std::optional<KeptValue> payload;  // Plain YAML scalars are typed; quoted ones are text.
    std::optional<bool> retain;
  };

  std::string name;
  std::string place;  // `file:line`
  Time start = 1'767'225'600 * kSecond;
  std::vector<Input> input;
  std::optional<Time> until;
  std::vector<Expected> expect;
};

}  // namespace weir::plan
