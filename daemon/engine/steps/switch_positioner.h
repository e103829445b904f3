// Where a switch stands for one key, where it is called to go, and when it may. It knows nothing of
// records or conditions, so it means the same under any edit. All its times are steady.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/json_writer.h"
#include "base/time.h"
#include "plan/switch.h"

namespace weir::steps {

class SwitchPositioner {
 public:
  using Position = plan::SwitchPosition;
  // The numbers are part of the stored format.
  enum class Reason : std::uint8_t { kCondition, kStale, kResend };

  Position position() const { return position_; }
  Time moved_at() const { return moved_at_; }
  // The position that it waits to take, or kNone.
  Position wanted() const { return wanted_; }
  // While it is stale, only `hear` may precede `call_for`.
  bool is_stale() const { return stale_; }
  bool has_seen_records() const { return seen_; }

  // Starts the wait of `stale`, unless it runs.
  void expect(Time now);
  // Takes note of a record. A usable one restarts that wait.
  void hear(bool usable, Time now);
  // Has the wait of `stale` count from now, and withdraws a call that a condition has made.
  void restart_waits(Time now);
  // kNone withdraws the call that waits.
  void call_for(Position position) { wanted_ = position == position_ ? Position::kNone : position; }

  Time due(const plan::Switch& rules) const;
  // Does what is due. If a command must go, says why.
  std::optional<Reason> advance(const plan::Switch& rules, Time now);
  void note_sent(Time now) { sent_at_ = now; }

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);
  // For one that was made under other rules.
  void follow(const plan::Switch& rules);
  // Writes members into an object that is open.
  void describe(const plan::Switch& rules, Stamp now, JsonWriter& json) const;

  static std::string_view name_of(Reason reason);

 private:
  // Each gives kNever if it is not ahead.
  Time goes_stale_at(const plan::Switch& rules) const;
  Time moves_at(const plan::Switch& rules) const;
  Time resends_at(const plan::Switch& rules) const;

  Position position_ = Position::kNone;
  Position wanted_ = Position::kNone;
  Reason reason_ = Reason::kCondition;  // Of the last move.
  bool stale_ = false;
  bool seen_ = false;
  Time moved_at_ = kFirstTime;
  Time sent_at_ = kFirstTime;
  Time heard_at_ = kNever;
};

}  // namespace weir::steps
