// All that an alert step knows of a key that has given it no cause for concern: no wait has begun,
// nothing was announced or shelved, and the last record met no `when` and every `clear`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/record.h"

namespace weir::steps {

struct QuietTimes {
  // As AlarmConditions, Trigger and the reorder buffer have them.
  Time heard = kNever;
  Moment latest = Moment::dawn();
  Time past_until = kNever;
  Time past_unmet = kNever;
  Moment in_order = Moment::dawn();
};

struct Quiet {
  QuietTimes times;
  std::optional<Record> last;
};

// A Quiet in a few dozen bytes. Each number takes only the bytes that it needs, and times count
// from that of the record. The form is never stored.
class PackedQuiet {
 public:
  // The largest of these is small enough for an alert to keep whole, unless memory is short.
  static constexpr std::size_t kMostBytes = 512;

  // Fails, and changes nothing, if the record is too large or holds a list or a map.
  bool assign(const QuietTimes& times, const Record* last);
  // The record's slots go into `slots`, and its texts borrow from this object.
  Quiet unpack(std::span<Value> slots) const;

  QuietTimes times() const;
  bool has_record() const { return kept_bytes_ > 0; }
  Flags flags() const { return flags_; }
  // What a KeptRecord would hold for the record, besides the object itself.
  std::size_t kept_bytes() const { return kept_bytes_; }

 private:
  std::unique_ptr<char[]> block_;  // NOLINT(*-avoid-c-arrays): a third the size of a vector.
  std::uint16_t capacity_ = 0;
  std::uint16_t kept_bytes_ = 0;
  Flags flags_ = 0;
};

}  // namespace weir::steps
