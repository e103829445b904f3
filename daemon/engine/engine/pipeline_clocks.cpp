#include "engine/pipeline_clocks.h"

#include <algorithm>

#include "engine/run.h"

namespace weir::engine {

bool PipelineClocks::add_upstream(const Pipeline& upstream, bool has_same_key) {
  if (upstream.clocks().on_gateway_clock_) {
    return false;
  }
  on_gateway_clock_ = false;
  if (has_same_key) {
    leaders_.push_back(&upstream);
  }
  return has_same_key;
}

Duration PipelineClocks::skew_margin() const {
  constexpr Duration kWidestMargin = 10 * kSecond;
  return std::min(rules_.idle, kWidestMargin);
}

bool PipelineClocks::waits_for_senders(const Key& key) const {
  return key.senders() != nullptr && key.senders()->skew() > rules_.delay;
}

Duration PipelineClocks::delay_of(const Key& key) const {
  return waits_for_senders(key) ? key.senders()->wait() : rules_.delay;
}

Moment PipelineClocks::present_of(const Key& key) const {
  const Moment clock = clocks_of(key, world_.now).clock;
  return on_gateway_clock_
             ? clock
             : std::max(clock, key.clock.read({.delay = delay_of(key)}, world_.now).clock);
}

steps::Clocks PipelineClocks::clocks_of(const Key& key, Moment now) const {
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
  if (key.senders() != nullptr && key.senders()->in_first_round()) {
    // Nothing is delayed for senders that may not exist, but no window is closed to them yet.
    const ClockRules widest{.delay = plan_.max_skew + skew_margin()};
    clocks.data = std::min(clocks.data, key.clock.read(widest, now).data);
  }
  // Inputs give up what they hold one after another, and the first must not make the next late.
  clocks.data = world_.finishing ? key.data : clocks.data;
  for (const Pipeline* leader : leaders_) {
    const Key* led_by = leader->find(key.id());
    if (led_by == nullptr) {
      continue;
    }
    // A leader in the middle of a jump has come only as far as what it is emitting.
    const bool is_emitting =
        leader->current_run() != nullptr && &leader->current_run()->key_state() == led_by;
    const steps::Clocks limit =
        is_emitting ? leader->current_run()->clocks : leader->clocks().clocks_of(*led_by, now);
    clocks = {std::min(clocks.clock, limit.clock), std::min(clocks.data, limit.data)};
  }
  return {std::max(clocks.clock, key.data), std::max(clocks.data, key.data)};
}

Moment PipelineClocks::clock_reaches(const Key& key, Moment target) const {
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
    if (const Key* led_by = leader->find(key.id())) {
      when = std::max(when, leader->clocks().clock_reaches(*led_by, target));
    }
  }
  return when;
}

Moment PipelineClocks::next_due(const Key& key) const {
  const steps::Due& due = key.due;
  // Off the gateway's clock, only a record moves the data clock.
  Moment when = clock_reaches(key, on_gateway_clock_ ? std::min(due.clock, due.data) : due.clock);
  if (due.steady != kNever) {
    when = std::min(when, Moment::before(due.steady));
  }
  return std::max(world_.now, std::min({when, listening.reaches(due.listening), expiry(key)}));
}

Moment PipelineClocks::expiry(const Key& key) const {
  const Moment silent_enough = listening.reaches(key.heard + plan_.ttl);
  if (silent_enough > world_.now) {
    return silent_enough;
  }
  Moment held = Moment::dawn();
  for (const auto& state : key.states) {
    held = std::max(held, state->held_until());
  }
  return clock_reaches(key, held);
}

}  // namespace weir::engine
