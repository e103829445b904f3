#include "simulation/plugin_hooks.h"

#include <string>
#include <utility>

#include "base/result.h"
#include "simulation/plugin/calls.h"

namespace weir::test {
namespace {

const PluginHooks* installed_hooks = nullptr;

}  // namespace

PluginHooks::PluginHooks(Witness on_witness, Send on_send)
    : witness(std::move(on_witness)), send(std::move(on_send)) {
  check(std::exchange(installed_hooks, this) == nullptr, "one set of hooks at a time");
}

PluginHooks::~PluginHooks() { installed_hooks = nullptr; }

}  // namespace weir::test

void weir_simulated_witness(double number, double sum) {
  if (const auto* hooks = weir::test::installed_hooks) {
    hooks->witness(static_cast<std::size_t>(number), static_cast<std::uint64_t>(sum));
  }
}

int weir_simulated_send(const WeirMessage* message) {
  const auto* hooks = weir::test::installed_hooks;
  return hooks == nullptr ? WEIR_FAILED
                          : hooks->send({.topic = std::string("$pager/") + message->topic,
                                         .payload = {message->payload, message->payload_size},
                                         .id = message->id});
}
