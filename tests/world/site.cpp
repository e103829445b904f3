#include "world/site.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace weir::test {

Site::Site(std::uint64_t seed) : random_(seed), nodes_{World(random_()), World(random_())} {
  for (std::size_t index = 0; index < kNodes; ++index) {
    uplink(index).disk = &node(index).disk();
    node(index).dial = [this, index](const std::string& broker, mqtt::Session session,
                                     mqtt::Listener& listener) {
      return hub(broker).connect(uplink(index), std::move(session), listener);
    };
    node(index).on_log = [this, index](std::string_view line) {
      tell(fmt::format("node {}: {}", index, line));
    };
  }
}

Hub& Site::hub(const std::string& name) {
  return hubs_.try_emplace(name, elapsed_, random_).first->second;
}

failover::NodeStatus Site::status(std::size_t index) {
  return node(index).core().status().failover.value_or(failover::NodeStatus());
}

bool Site::is(std::size_t index, failover::Role role) {
  return node(index).running() && status(index).role == role;
}

bool Site::is_paired() {
  const std::size_t active = is(0, failover::Role::kActive) ? 0 : 1;
  return is(active, failover::Role::kActive) && is(1 - active, failover::Role::kStandby) &&
         status(active).in_step;
}

bool Site::act() {
  for (World& each : nodes_) {
    each.bury_if_dead();
  }
  const std::size_t actors = kNodes + hubs_.size();
  const auto first = static_cast<std::size_t>(random_() % actors);
  for (std::size_t turn = 0; turn < actors; ++turn) {
    const std::size_t index = (first + turn) % actors;
    if (index < kNodes
            ? works(index) && node(index).act()
            : std::next(hubs_.begin(), static_cast<std::ptrdiff_t>(index - kNodes))->second.act()) {
      return true;
    }
  }
  return false;
}

void Site::run_for(Duration duration) {
  const Duration end = elapsed_ + duration;
  while (true) {
    while (act()) {
    }
    if (elapsed_ == end) {
      return;
    }
    Duration next = end;
    for (std::size_t index = 0; index < kNodes; ++index) {
      next = std::min(next, works(index) ? node(index).next_due() : kNever);
    }
    for (const auto& [name, each] : hubs_) {
      next = std::min(next, each.next_due());
    }
    for (World& each : nodes_) {
      each.pass(next - elapsed_);
    }
    elapsed_ = next;
  }
}

bool Site::run_until(const std::function<bool()>& condition, Duration timeout) {
  const Duration end = elapsed_ + timeout;
  while (!condition()) {
    if (elapsed_ >= end) {
      return false;
    }
    run_for(100 * kMillisecond);
  }
  return true;
}

void Site::tell(const std::string& event) {
  story_.push_back(fmt::format("{:9.3f} {}", to_seconds(elapsed_), event));
}

}  // namespace weir::test
