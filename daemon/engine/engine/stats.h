// The engine's counters, since its state began.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/drop.h"
#include "base/time.h"

namespace weir::engine {

struct SourceStats {
  std::string name;
  std::uint64_t messages = 0;
  std::uint64_t records = 0;
  std::uint64_t evicted = 0;  // Topics, `dedupe` values and nodes forgotten for lack of room.
  DropCounts drops;
};

struct BlindKey {
  std::string key;
  std::string cause;
};

// An alert that cannot be raised, for some keys or for all.
struct BlindAlert {
  std::string alert;
  bool never_known = false;              // Its `when` has been null for every record so far,
  std::vector<std::string> fields_seen;  // and these were their fields.
  std::size_t key_count = 0;
  std::vector<BlindKey> keys;  // The first hundred.

  // Such as "2 keys: a (limits has no `high`), b (limits has no row)".
  std::string keys_text() const;
};

struct PauseStats {
  std::string who;
  std::string why;
  Time since = 0;
  std::uint64_t not_kept = 0;  // Missed records that it had no room for.

  // Such as "paused since 2026-01-01T08:00:00Z by anna (new probes)".
  std::string text() const;
};

struct PipelineStats {
  std::string name;
  std::uint64_t records_in = 0;
  std::uint64_t records_out = 0;
  std::size_t keys = 0;
  std::uint64_t memory = 0;
  std::string largest_key;
  std::uint64_t largest_key_memory = 0;
  std::size_t raised = 0;
  DropCounts drops;
  std::vector<BlindAlert> blind_alerts;
  std::size_t bad_clocks = 0;                   // Keys with a straggler or a guessed last time,
  std::vector<std::string> bad_clock_examples;  // and the first few of them.
  std::vector<std::string> stragglers;  // A sentence for each of the first few beyond `max_skew`.
  bool quarantined = false;
  bool paused = false;
  std::optional<PauseStats> pause;  // None if only the pipelines that feed it were told to pause.
};

struct TableStats {
  std::string name;
  std::size_t rows = 0;
  std::size_t changed_cells = 0;  // By an operator.
};

struct PolicyStats {
  std::string name;
  std::uint64_t dropped = 0;   // Cleared alarms that were forgotten with news untold.
  std::uint64_t abridged = 0;  // Notices kept without their `data`.
  bool quarantined = false;    // A `where` of it calls a plugin that has crashed.
};

struct ContactStats {
  std::string name;
  DropCounts drops;  // Since the last start or reload.
};

struct Stats {
  std::uint64_t messages = 0;
  std::uint64_t unmatched = 0;  // Messages that no source wanted.
  std::uint64_t published = 0;
  std::vector<SourceStats> sources;
  std::vector<PipelineStats> pipelines;
  std::vector<TableStats> tables;
  std::vector<PolicyStats> policies;
  std::vector<ContactStats> contacts;
  bool memory_is_tight = false;  // Large keys may be kept from growing, and new ones out.
};

// What a reload would do to one piece of state.
struct StateChange {
  std::string pipeline;
  std::string piece;
  bool kept = false;
  std::size_t keys = 0;
  std::size_t raised = 0;  // If the piece is an alert.
};

}  // namespace weir::engine
