#include "service/contact_watch.h"

#include <algorithm>
#include <utility>

#include "engine/notifications.h"
#include "plugin/output.h"

namespace weir::service {

std::set<std::string> FailingSinks::look(std::span<const delivery::SinkStatus> sinks, Time now) {
  std::set<std::string> failing;
  std::map<std::string, Refusing> before = std::exchange(refusing_, {});
  for (const delivery::SinkStatus& sink : sinks) {
    const std::uint64_t queued = sink.outputs.queued;
    bool fails = !sink.trouble.failure.empty() && queued > 0;
    if (fails && sink.trouble.is_refusal) {
      const Refusing& known = before[sink.name];
      const Time since = queued > known.queued ? now : known.since;
      refusing_[sink.name] = {since, queued};
      fails = now < since + kTryAnotherAfter;
    }
    if (fails || (sink.is_broker && !sink.connected && !sink.problem.empty())) {
      failing.insert(sink.name);
    }
  }
  return failing;
}

Time ContactWatch::step(const engine::Engine& engine, Time now) {
  const plan::Plan& plan = engine.plan();
  if (plan.policies.empty()) {
    return kNever;
  }
  if (now < next_look_) {
    return next_look_;
  }
  next_look_ = now + kLookEvery;
  const std::set<std::string> out_of_order = failing_sinks_.look(publisher_.status(), now);
  const auto fails = [&](const plan::Output& output) {
    const plan::PluginOutput* to = output.plugin();
    return out_of_order.contains(to != nullptr ? to->destination->name
                                               : plan.brokers[output.broker()].name);
  };
  for (std::size_t i = 0; i < plan.contacts.size(); ++i) {
    const bool failing = std::ranges::all_of(plan.contacts[i].outputs, fails);
    if (failing != engine.notifications().is_failing(i)) {
      intake_.submit(input::ContactInput{plan.contacts[i].name, failing});
    }
  }
  return next_look_;
}

}  // namespace weir::service
