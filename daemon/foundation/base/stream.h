// What is known, while a plan is compiled, about the records at one point of a pipeline.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/layout.h"

namespace weir {

struct Stream {
  std::shared_ptr<Layout> layout;
  // Which records get here: the inputs, their times, the key, and every filter and window on the
  // way. What each field means is the layout's to say, so adding a field disturbs no state.
  Fingerprint meaning;
  std::vector<std::string> key;
  bool device_time = false;  // Some input's time is read from its payload.

  // Starts the closed layout of a step that makes new records, with the key in its first slots.
  void reshape();
};

}  // namespace weir
