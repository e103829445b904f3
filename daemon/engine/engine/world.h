// What the sources and pipelines of one plan share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "engine/memory_budget.h"
#include "engine/schedules.h"
#include "engine/shared_windows.h"
#include "engine/sink.h"
#include "engine/tables.h"
#include "engine/timer_queue.h"
#include "engine/tracer.h"
#include "plan/plan.h"

namespace weir::engine {

class Notifications;
class RetainedNotices;

struct World {
  World(const plan::Plan& running, Sink& effects)
      : plan(running),
        sink(effects),
        tables(running.tables),
        memory(running.limits.memory, running.sources.size(), running.pipelines.size()) {}

  Stamp stamp() const { return {now.time(), now.time() + wall_offset}; }

  const plan::Plan& plan;
  const SharedWindows shared_windows = find_shared_windows(plan);
  Sink& sink;
  Tables tables;
  Schedules schedules{plan, tables};
  Tracer* const tracer = sink.tracer();
  RetainedNotices* retained = nullptr;     // Set before any pipeline is made.
  Notifications* notifications = nullptr;  // Null if the plan has no policy.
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

  // The message or row being handled. `payload_bytes` is 0 only while there is none.
  std::string_view topic;
  std::string_view payload;
  std::size_t payload_bytes = 0;
  std::uint64_t payload_sequence = 0;  // That of its first record.
  bool payload_is_batch = false;       // The source at work has made several records of it.

  // Scratch for rendering an output.
  std::string topic_text;
  std::string payload_text;
};

}  // namespace weir::engine
