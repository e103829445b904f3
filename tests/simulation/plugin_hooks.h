// Receives the calls of the simulator's plugin for as long as it lives. Without one they do
// nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "world/broker.h"

namespace weir::test {

class PluginHooks {
 public:
  // The engine is applying that reading, which brings the sum of all tokens to `sum`.
  using Witness = std::function<void(std::size_t number, std::uint64_t sum)>;
  // Returns what an output's `send` would.
  using Send = std::function<int(const Broker::Publication& publication)>;

  PluginHooks(Witness on_witness, Send on_send);
  PluginHooks(const PluginHooks&) = delete;
  PluginHooks& operator=(const PluginHooks&) = delete;
  ~PluginHooks();

  const Witness witness;
  const Send send;
};

}  // namespace weir::test
