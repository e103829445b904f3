// What the sources and pipelines of one plan share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "engine/sink.h"
#include "engine/tables.h"
#include "engine/timer_queue.h"
#include "engine/tracer.h"
#include "plan/plan.h"

namespace weir::engine {

class RetainedNotices;

// Keeps the keys' state within `limits.memory`, and evicts nothing. Keys that hold more than their
// share stop growing first, so that one of them cannot keep new devices out.
struct MemoryBudget {
  std::uint64_t limit = 0;
  std::uint64_t used = 0;
  std::uint64_t keys = 0;

  bool tight() const { return used > limit - (limit / 8); }
  bool may_grow(const Key& key) const { return !tight() || key.bytes * keys < limit / 2; }
  bool may_add_key() const { return used < limit; }
};

struct World {
  World(const plan::Plan& running, Sink& effects)
      : plan(running),
        sink(effects),
        tables(running.tables),
        memory{.limit = running.limits.memory} {}

  Stamp stamp() const { return {now.time(), now.time() + wall_offset}; }

  const plan::Plan& plan;
  Sink& sink;
  Tables tables;
  Tracer* const tracer = sink.tracer();
  RetainedNotices* retained = nullptr;  // Set before any pipeline is made.
  Arena arena;
  TimerQueue timers;
  MemoryBudget memory;

  Moment now;  // Steady; never falls.
  Duration wall_offset = 0;
  bool finishing = false;
  Moment sources_due = Moment::never();  // No source has anything to do before this.

  std::uint64_t records_made = 0;
  std::uint64_t keys_made = 0;
  std::uint64_t keys_forgotten = 0;  // When this changes, cached pointers to keys are stale.
  std::uint64_t published = 0;

  // The payload being handled, and the sequence number of its first record.
  std::string_view payload;
  std::uint64_t payload_sequence = 0;

  // Scratch for rendering an output.
  std::string topic_text;
  std::string payload_text;
};

}  // namespace weir::engine
