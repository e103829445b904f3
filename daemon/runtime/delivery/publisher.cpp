#include "delivery/publisher.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/hash.h"

namespace weir::delivery {
namespace {

constexpr Duration kRemovedBrokerStays = kMinute;

// Short and plain enough for every MQTT 3.1.1 broker.
std::string client_id_of(const plan::Broker& broker, std::uint64_t folder_id) {
  return broker.client_id.empty()
             ? fmt::format("weir{:016x}", Fingerprint(folder_id).with(broker.name).bits())
             : broker.client_id;
}

const plan::Broker* broker_named(const plan::Plan& plan, std::string_view name) {
  const auto found = std::ranges::find(plan.brokers, name, &plan::Broker::name);
  return found == plan.brokers.end() ? nullptr : &*found;
}

// Whether a link has to go before the plan's links can connect.
bool is_in_the_way(const BrokerLink& link, const plan::Plan& plan) {
  const plan::Broker& old = link.broker();
  if (const plan::Broker* successor = broker_named(plan, old.name)) {
    return !link.accepts(*successor);
  }
  return std::ranges::any_of(plan.brokers, [&](const plan::Broker& broker) {
    return (!old.client_id.empty() && broker.client_id == old.client_id) ||
           (!old.status_topic.empty() && broker.status_topic == old.status_topic);
  });
}

}  // namespace

void Publisher::configure(std::shared_ptr<const plan::Plan> plan) {
  const MutexLock lock(mutex_);
  next_plan_ = std::move(plan);
  settled_ = false;
  context_.host.wake(host::Worker::kPublisher);
}

void Publisher::confine(Reach reach, std::string broker) {
  const MutexLock lock(mutex_);
  next_reach_ = reach;
  next_only_broker_ = std::move(broker);
  confined_ = false;
  context_.host.wake(host::Worker::kPublisher);
}

template <typename Predicate>
void Publisher::close_links(const Predicate& should_close) {
  for (auto slot = slots_.begin(); slot != slots_.end();) {
    if (should_close(*slot)) {
      slot->link().close();
      const MutexLock lock(mutex_);
      std::erase(listed_, slot->sink.get());
      slot = slots_.erase(slot);
    } else {
      ++slot;
    }
  }
}

void Publisher::take_orders() {
  MutexLock lock(mutex_);
  const std::shared_ptr<const plan::Plan> plan = std::exchange(next_plan_, nullptr);
  const std::optional<Reach> reach = std::exchange(next_reach_, std::nullopt);
  if (reach) {
    only_broker_ = next_only_broker_;
  }
  lock.unlock();
  plan_ = plan ? plan : plan_;
  if (reach) {
    close();
    reach_ = *reach;
  }
  if (plan || reach) {
    follow(*plan_);
  }
  if (reach) {
    lock.lock();
    confined_ = !next_reach_;
    context_.host.wake(host::Worker::kEngine);
  }
}

Duration Publisher::step() {
  take_orders();
  const Time now = context_.clock.steady();
  close_links([&](const Slot& slot) { return slot.closes_at <= now; });

  Time again = thread_sinks_.pump();
  for (const Slot& slot : slots_) {
    BrokerLink& link = slot.link();
    again = std::min({again, slot.sink->pump(), slot.closes_at});
    if (link.subscribed()) {
      filters_.confirm(link.broker().name, link.subscriptions());
    }
  }
  announce_readiness();
  announce_settling();
  return host::wait_until(again, context_.clock.steady());
}

void Publisher::close() {
  close_links([](const Slot& /*slot*/) { return true; });
  thread_sinks_.close();
}

void Publisher::follow(const plan::Plan& plan) {
  close_links([&](const Slot& slot) { return is_in_the_way(slot.link(), plan); });
  retire_links(plan);
  for (std::size_t index = 0; index < plan.brokers.size(); ++index) {
    const plan::Broker& broker = plan.brokers[index];
    if (reach_ == Reach::kNone || (reach_ == Reach::kOneBroker && broker.name != only_broker_)) {
      continue;
    }
    const auto slot = std::ranges::find_if(
        slots_, [&](const Slot& each) { return each.link().broker().name == broker.name; });
    std::vector<mqtt::Subscription> subscriptions = subscriptions_of(plan, index);
    if (slot == slots_.end()) {
      open_link(broker, std::move(subscriptions));
    } else {
      filters_.add(broker.name, subscriptions);
      slot->sink->update(broker, std::move(subscriptions));
    }
  }
  if (reach_ == Reach::kAll) {
    thread_sinks_.follow(plan);
    warn_of_strays(plan);
  }
}

void Publisher::retire_links(const plan::Plan& plan) {
  // One that comes back connects afresh, as the engine takes it for a new and silent broker.
  close_links([&](const Slot& slot) {
    return slot.closes_at != kNever && broker_named(plan, slot.link().broker().name) != nullptr;
  });
  for (Slot& slot : slots_) {
    if (slot.closes_at == kNever && broker_named(plan, slot.link().broker().name) == nullptr) {
      slot.sink->update(slot.link().broker(), {});
      slot.closes_at = context_.clock.steady() + kRemovedBrokerStays;
      const MutexLock lock(mutex_);
      std::erase(listed_, slot.sink.get());
    }
  }
}

void Publisher::open_link(const plan::Broker& broker,
                          std::vector<mqtt::Subscription> subscriptions) {
  mqtt::Session session{client_id_of(broker, context_.folder.id()), std::move(subscriptions)};
  session.leftovers = filters_.add(broker.name, session.subscriptions);
  session.has_subscribed = filters_.has_subscribed(broker.name);
  auto sink = std::make_unique<BrokerSink>(context_, broker, std::move(session));
  const MutexLock lock(mutex_);
  listed_.push_back(sink.get());
  slots_.push_back({std::move(sink)});
}

// Waits for each broker that is read from, until it has answered or failed once; one must answer.
void Publisher::announce_readiness() {
  if (ready_) {
    return;
  }
  const bool reads = std::ranges::any_of(
      slots_, [](const Slot& slot) { return !slot.link().subscriptions().empty(); });
  bool any_stands = false;
  for (const Slot& slot : slots_) {
    const BrokerLink& link = slot.link();
    if (reads && link.subscriptions().empty()) {
      continue;
    }
    if (!link.subscribed() && !link.has_failed()) {
      return;
    }
    any_stands = any_stands || link.subscribed();
  }
  if (any_stands) {
    ready_ = true;
    context_.host.log(host::Severity::kInfo, "ready");
    context_.host.wake(host::Worker::kEngine);
  }
}

void Publisher::announce_settling() {
  const auto has_settled = [](const Slot& slot) {
    return slot.link().subscribed() || slot.link().is_down();
  };
  if (settled_ || !std::ranges::all_of(slots_, has_settled)) {
    return;
  }
  const MutexLock lock(mutex_);
  settled_ = next_plan_ == nullptr;
  context_.host.wake(host::Worker::kEngine);
}

void Publisher::warn_of_strays(const plan::Plan& plan) const {
  for (const auto& [name, backlog] : context_.outbox.by_sink()) {
    if (backlog.counts.queued > 0 && broker_named(plan, name) == nullptr &&
        !thread_sinks_.serves(name)) {
      context_.host.log(host::Severity::kWarning,
                        fmt::format("{} outputs are queued for {}, which the "
                                    "configuration no longer names; those that cannot leave are "
                                    "kept until it does, or until their room is needed",
                                    backlog.counts.queued, name));
    }
  }
}

std::vector<SinkStatus> Publisher::status() const {
  MutexLock lock(mutex_);
  std::vector<SinkStatus> sinks(listed_.size());
  std::ranges::transform(listed_, sinks.begin(), &BrokerSink::status);
  lock.unlock();
  std::ranges::move(thread_sinks_.status(), std::back_inserter(sinks));
  for (const auto& [name, backlog] : context_.outbox.by_sink()) {
    auto sink = std::ranges::find(sinks, name, &SinkStatus::name);
    if (sink == sinks.end() && backlog.counts.queued > 0 && reach_ == Reach::kAll && confined_) {
      sink = sinks.insert(sink, {.name = name});
    }
    if (sink != sinks.end()) {
      sink->outputs = backlog.counts;
      sink->loss = backlog.loss;
    }
  }
  return sinks;
}

}  // namespace weir::delivery
