// Whatever runs a configuration does so in a process of its own, with no environment and with
// limits on time and memory, so that it cannot take the console or the gateway with it.
#pragma once

#include <cstddef>
#include <semaphore>
#include <string_view>

#include "console/settings.h"
#include "control/protocol.h"

namespace weir::console {

// Any thread may call it.
class Workers {
 public:
  explicit Workers(const Settings& settings) : settings_(settings) {}

  // `request` is the JSON that the job gets.
  control::Outcome run(std::string_view job, std::string_view request);

 private:
  static constexpr std::ptrdiff_t kAtOnce = 2;

  const Settings& settings_;
  std::counting_semaphore<kAtOnce> places_{kAtOnce};
};

// The other end: reads the request from standard input, and writes the answer to standard output.
void work(const Settings& settings, std::string_view job);

}  // namespace weir::console
