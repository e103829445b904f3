#include "service/contact_watch.h"

#include <algorithm>
#include <set>

#include "engine/notifications.h"
#include "plugin/output.h"

namespace weir::service {

bool ContactWatch::is_out_of_order(const delivery::SinkStatus& sink, Time now) {
  if (!sink.trouble.is_refusal || sink.outputs.queued == 0) {
    refusing_.erase(sink.name);
    return (sink.is_broker && !sink.connected && !sink.problem.empty()) ||
           (!sink.trouble.failure.empty() && sink.outputs.queued > 0);
  }
  Refusing& refusing = refusing_[sink.name];
  if (sink.outputs.queued > refusing.queued) {
    refusing.since = now;
  }
  refusing.queued = sink.outputs.queued;
  return now < refusing.since + kTryAnotherAfter;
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
  std::set<std::string> out_of_order;
  for (const delivery::SinkStatus& sink : publisher_.status()) {
    if (is_out_of_order(sink, now)) {
      out_of_order.insert(sink.name);
    }
  }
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
