// The shelves that an operator has planned for one alarm. They begin by the gateway's wall clock.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/json_writer.h"
#include "base/time.h"

namespace weir::steps {

struct OperatorAction {
  std::string who;
  std::string why;
  Time at = 0;  // On the gateway's wall clock.

  void save(ByteWriter& out) const;
  static OperatorAction read(ByteReader& in);
  // Writes members into an object that is open.
  void describe(JsonWriter& json) const;
};

struct PlannedShelve {
  OperatorAction action;
  Time from = 0;
  Time until = 0;
};

class ShelvePlans {
 public:
  static constexpr std::size_t kMost = 16;

  bool empty() const { return plans_.empty(); }
  bool has(Time from) const;
  bool has_room_for(Time from) const { return plans_.size() < kMost || has(from); }

  // It replaces one that begins at the same time. Requires room.
  void add(PlannedShelve shelve, Stamp now);
  // Without a time, all of them.
  void cancel(std::optional<Time> from, Stamp now);
  // The steady time at which the first begins, or kNever.
  Time due() const { return due_; }
  PlannedShelve take_first(Stamp now);
  // Must be called when the wall clock has been stepped.
  void follow_clock(Stamp now);

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);
  std::size_t bytes() const;
  // Writes a list.
  void describe(JsonWriter& json) const;

 private:
  std::vector<PlannedShelve> plans_;  // The earliest first.
  Time due_ = kNever;
};

}  // namespace weir::steps
