// When a step's kept records must be judged again for one key, and why. See plan/refresh.h.
#pragma once

#include <optional>
#include <string>

#include "steps/rework.h"

namespace weir::steps {

struct Occasion {
  std::string text;
  Time time = 0;
  // The conditions may have turned although the record works out the same.
  bool certain = false;
};

// What the conditions of an alert or a switch depend on, for one key.
struct Dependencies {
  const plan::Causes& causes;
  const Rework& rework;
  const expr::Memory& memory;
};

class RefreshTimer {
 public:
  // Notes the first change after `time` of a value that was judged then.
  void arm(const Dependencies& dependencies, Time time, const Context& context);
  Moment due() const;
  // Whether a record waits with a table's old row.
  bool awaits_record() const { return again_after_ != kNever; }
  // Takes what is due. Nothing if it has turned out to be needless.
  std::optional<Occasion> fire(const Dependencies& dependencies, const Context& context);
  // Takes a cause from outside. Nothing if it is no concern of these conditions.
  std::optional<Occasion> meet(const plan::Causes& causes, const Cause& cause,
                               const Context& context);

  bool operator==(const RefreshTimer&) const = default;
  void shift(Duration step);
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  Time changes_at_ = kNever;
  Time again_after_ = kNever;
};

}  // namespace weir::steps
