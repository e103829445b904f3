// The life of one alert for one key, as people see it: what holds, what they have been told, and
// what they did about it. Only a key that was ever raised or shelved has one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/json_writer.h"
#include "base/time.h"
#include "plan/alert.h"
#include "steps/shelve_plans.h"

namespace weir::steps {

struct Standing {
  bool raised = false;
  bool no_data = false;
  plan::Severity severity = plan::Severity::kInfo;

  bool operator==(const Standing&) const = default;
};

// Why an alert cleared when no reading said so. The numbers are part of the stored format.
enum class Ending : std::uint8_t { kNone, kExpired, kReloaded, kForgotten };

struct Occurrence {
  std::uint64_t number = 0;  // Counts the key's occurrences, so that no two share an id.
  std::uint64_t id = 0;
  Time since = 0;
  Standing standing;
  // The last notice of this occurrence. A clear keeps the severity of what it cleared.
  std::optional<Standing> announced;
  Time announced_at = kNever;
  Ending ending = Ending::kNone;
  Time remind_from = 0;
  std::uint32_t reminders = 0;
  bool inhibited = false;      // By `unless`, when last asked.
  Time ended_at = kFirstTime;  // Not saved: it matters only within the input that ended it.
  std::optional<OperatorAction> acknowledged;
  std::optional<OperatorAction> shelved;
  Time shelved_until = kNever;  // Steady.
  ShelvePlans planned;
  // While it is raised: whether a schedule in `unless` holds it back, and the next edge of any.
  bool in_schedule = false;
  Time schedule_edge = kNever;

  bool announced_raised() const { return announced && announced->raised; }
  bool awaits_acknowledgement() const { return announced && !acknowledged; }
  std::string id_text() const;

  // `time` is when it was raised.
  void begin(std::uint64_t identity, Time began, Time time);
  void change_to(Standing next);

  void shift(Duration step);
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);
  // What concerns schedules and planned shelves is stored apart, and only if there is any.
  bool has_timed_holds() const {
    return in_schedule || schedule_edge != kNever || !planned.empty();
  }
  void save_timed_holds(ByteWriter& out) const;
  void restore_timed_holds(ByteReader& in);
  // Writes members into an object that is open.
  void describe(JsonWriter& json, Stamp now) const;
};

}  // namespace weir::steps
