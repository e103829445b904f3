// A pipeline's clocks and timers: the one place that decides how far each key has come.
#include <algorithm>
#include <utility>

#include "engine/run.h"

namespace weir::engine {

Duration Pipeline::skew_margin() const {
  constexpr Duration kWidestMargin = 10 * kSecond;
  return std::min(rules_.idle, kWidestMargin);
}

bool Pipeline::waits_for_senders(const Key& key) const {
  return key.senders && key.senders->skew() > rules_.delay;
}

Duration Pipeline::delay_of(const Key& key) const {
  return waits_for_senders(key) ? key.senders->wait() : rules_.delay;
}

Moment Pipeline::present_of(const Key& key) const {
  const Moment clock = clocks_of(key, world_.now).clock;
  return on_gateway_clock_
             ? clock
             : std::max(clock, key.clock.read({.delay = delay_of(key)}, world_.now).clock);
}

steps::Clocks Pipeline::clocks_of(const Key& key, Moment now) const {
  if (on_gateway_clock_) {
    const Moment clock = std::max(key.data, now + world_.wall_offset);
    return {clock, clock};
  }
  steps::Clocks clocks = key.clock.read(rules_, now);
  if (waits_for_senders(key)) {
    // The wait has a margin of its own, so the clock need not also stand still for `idle`.
    const steps::Clocks slowest = key.clock.read({.delay = delay_of(key)}, now);
    clocks = {std::min(clocks.clock, slowest.clock), slowest.data};
  }
  if (key.senders && key.senders->in_first_round()) {
    // Nothing is delayed for senders that may not exist, but no window is closed to them yet.
    const ClockRules widest{.delay = plan_.max_skew + skew_margin()};
    clocks.data = std::min(clocks.data, key.clock.read(widest, now).data);
  }
  // Inputs give up what they hold one after another, and the first must not make the next late.
  clocks.data = world_.finishing ? key.data : clocks.data;
  for (const Pipeline* leader : leaders_) {
    const Key* led_by = leader->find(key.id);
    if (led_by == nullptr) {
      continue;
    }
    // A leader in the middle of a jump has come only as far as what it is emitting.
    const bool is_emitting =
        leader->running_ != nullptr && &leader->running_->key_state() == led_by;
    const steps::Clocks limit =
        is_emitting ? leader->running_->clocks : leader->clocks_of(*led_by, now);
    clocks = {std::min(clocks.clock, limit.clock), std::min(clocks.data, limit.data)};
  }
  return {std::max(clocks.clock, key.data), std::max(clocks.data, key.data)};
}

Moment Pipeline::clock_reaches(const Key& key, Moment target) const {
  if (target == Moment::never()) {
    return target;
  }
  if (target <= key.data) {
    return Moment::dawn();
  }
  if (on_gateway_clock_) {
    return target - world_.wall_offset;
  }
  Moment when = key.clock.reaches(rules_, target);
  if (waits_for_senders(key)) {
    when = std::max(when, key.clock.reaches({.delay = delay_of(key)}, target));
  }
  for (const Pipeline* leader : leaders_) {
    if (const Key* led_by = leader->find(key.id)) {
      when = std::max(when, leader->clock_reaches(*led_by, target));
    }
  }
  return when;
}

Moment Pipeline::next_due(const Key& key) const {
  if (quarantined_) [[unlikely]] {
    return Moment::never();
  }
  const steps::Due& due = key.due;
  // Off the gateway's clock, only a record moves the data clock.
  Moment when = clock_reaches(key, on_gateway_clock_ ? std::min(due.clock, due.data) : due.clock);
  if (due.steady != kNever) {
    when = std::min(when, Moment::before(due.steady));
  }
  return std::max(world_.now, std::min({when, listening_.reaches(due.listening), expiry(key)}));
}

Moment Pipeline::expiry(const Key& key) const {
  const Moment silent_enough = listening_.reaches(key.heard + plan_.ttl);
  if (silent_enough > world_.now) {
    return silent_enough;
  }
  Moment held = Moment::dawn();
  for (const auto& state : key.states) {
    held = std::max(held, state->held_until());
  }
  return clock_reaches(key, held);
}

void Pipeline::fire(Key& key) {
  const expr::LimitScope limits(outlet_);
  Run(*this, key).fire();
  if (expiry(key) <= world_.now) {
    forget(key);
    return;
  }
  const Moment when = next_due(key);
  check(when > world_.now, "a key is still due after its timer fired");
  world_.timers.move(key, when);
}

void Pipeline::rearm() {
  for (Key& key : keys_) {
    key.due = {};
    for (const auto& state : key.states) {
      key.due.include(state->due());
    }
    world_.timers.move(key, next_due(key));
  }
}

void Pipeline::refresh_followers(std::string_view id) {
  for (Pipeline* follower : followers_) {
    if (Key* key = follower->find(id)) {
      Run(*follower, *key, steps::position_of(world_.now)).commit();
      follower->refresh_followers(id);
    }
  }
}

void Pipeline::set_quarantined(bool quarantined) {
  if (std::exchange(quarantined_, quarantined) != quarantined) {
    rearm();
  }
}

void Pipeline::set_listening(const std::vector<bool>& connected) {
  const bool listens =
      !quarantined_ && std::ranges::all_of(brokers_, [&](std::size_t i) { return connected[i]; });
  if (listens == listening_.running()) {
    return;
  }
  listening_.set_running(listens, world_.now.time());
  rearm();
}

void Pipeline::shift_steps(Duration step) {
  for (Key& key : keys_) {
    if (key.clock.on_device()) {
      continue;
    }
    Run run(*this, key);
    for (std::size_t index = 0; index < stages_.size(); ++index) {
      const Arena::Scope scope(world_.arena);
      run.step(index).shift(step, run);
    }
  }
}

void Pipeline::shift_clocks(Duration step) {
  for (Key& key : keys_) {
    key.unsaved = true;
    if (key.clock.on_device()) {
      key.stepped += step;
      continue;
    }
    key.clock.shift(step);
    key.data = key.data.shifted(step);
    if (key.senders) {
      key.senders->shift(step);
    }
  }
}

}  // namespace weir::engine
