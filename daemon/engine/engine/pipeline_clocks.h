// The one place that decides how far each key of a pipeline has come, and when it is next due.
//
// A key's own records give its clocks (key_clock.h). Two things hold them back: the key's slowest
// sender (senders.h), and its *leaders*, the pipelines with the same key that feed this one. If a
// leader has yet to emit the window that ends at 12:00, its follower does not pass 12:00 either.
#pragma once

#include <vector>

#include "engine/key.h"
#include "engine/world.h"

namespace weir::engine {

class PipelineClocks {
 public:
  PipelineClocks(const plan::Pipeline& plan, const World& world)
      : plan_(plan),
        world_(world),
        rules_{plan.delay, plan.idle},
        on_gateway_clock_(!plan.device_time && plan.delay == 0 && plan.idle == 0) {}

  // Says whether `upstream`, which feeds this pipeline, becomes a leader.
  bool add_upstream(const Pipeline& upstream, bool has_same_key);
  const std::vector<const Pipeline*>& leaders() const { return leaders_; }
  // No input can be ahead of or behind the gateway's time.
  bool on_gateway_clock() const { return on_gateway_clock_; }

  // `now` is a steady moment.
  steps::Clocks clocks_of(const Key& key, Moment now) const;
  // Where the key's clock would be if it did not wait for `idle`. Open windows are shown up to it.
  Moment present_of(const Key& key) const;
  // How far the key's data clock stays behind its newest record.
  Duration delay_of(const Key& key) const;
  // The longest that a key waits beyond its senders' measured skew.
  Duration skew_margin() const;
  // The steady moment at which the key's clock reaches `target`.
  Moment clock_reaches(const Key& key, Moment target) const;
  // The steady moment at which a step of the key is next due, or the key expires.
  Moment next_due(const Key& key) const;
  // When `ttl` ends the key: dawn if it has, never while the key holds something.
  Moment expiry(const Key& key) const;

  ListeningClock listening;

 private:
  // Whether the key's senders differ by more than `delay` allows for.
  bool waits_for_senders(const Key& key) const;

  const plan::Pipeline& plan_;
  const World& world_;
  ClockRules rules_;
  bool on_gateway_clock_;
  std::vector<const Pipeline*> leaders_;
};

}  // namespace weir::engine
