// All that passes between this layer and the engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/record.h"
#include "base/time.h"
#include "plan/timetable.h"

namespace weir::notify {

struct AlarmName {
  std::string_view alert;
  std::string_view key_id;  // Any bytes that tell the alert's keys apart.
  std::string_view label;   // The key as people write it.
};

// What keeps a raised alarm from needing anybody.
struct Attention {
  bool acknowledged = false;
  bool held = false;  // By `unless`, or by a shelve.

  bool operator==(const Attention&) const = default;
};

// One message to one contact. It lives until the call returns.
struct Message {
  std::size_t contact = 0;           // In the plan's `contacts`.
  Record record;                     // Its slots are those of plan::kMessageFields.
  std::span<const Value> thread;     // The policy's name, and then the group's values.
  std::span<const Value> alert_ids;  // Of all the alarms that it is about, however many it lists.

  Value field(std::string_view name) const;
};

// No call re-enters the policy that makes it.
class Surroundings {
 public:
  virtual Stamp now() const = 0;
  virtual const plan::Timetable& timetable(std::size_t schedule) const = 0;
  // Whether all of the contact's outputs are failing.
  virtual bool is_failing(std::size_t contact) const = 0;
  // False if none of the contact's outputs could take it.
  virtual bool send(const Message& message) = 0;
  virtual void warn(std::string_view text) = 0;

 protected:
  ~Surroundings() = default;
};

}  // namespace weir::notify
