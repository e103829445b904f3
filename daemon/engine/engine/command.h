// What an operator can tell the engine to do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace weir::engine {

struct Command {
  // The numbers are part of the stored format.
  // kDismiss takes note of lost state. It names nothing, and is for the daemon, not the engine.
  // kPause and kResume name a pipeline.
  enum class Verb : std::uint8_t {
    kAcknowledge,
    kShelve,
    kForget,
    kDismiss,
    kSet,
    kPause,
    kResume
  };

  Verb verb = Verb::kAcknowledge;
  // An alert, or else a pipeline for all its alerts. May be empty if `alert_id` is given.
  // For kSet, a table.
  std::string target;
  // The key's values joined by `/`, or some of its fields as `name=value,name=value`. None means
  // every key that there is now, which `forget` refuses unless the pipeline has no key.
  std::optional<std::string> key;
  std::string alert_id;  // If given, only that occurrence; a stale one is refused.
  Duration length = 0;   // For kShelve; 0 takes it off the shelf.
  // For kShelve: the wall time from which `length` counts. With no length, it cancels that plan.
  std::optional<Time> at;
  std::string who;
  std::string why;
  // For kSet, as ByteWriter::value writes it: a map of columns to their new values; or a list of
  // the columns to reset, which is empty for all.
  std::string cells;
};

}  // namespace weir::engine
