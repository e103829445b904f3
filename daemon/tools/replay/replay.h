// Runs files through the engine on a simulated clock, merged by arrival, in flat memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "engine/sink.h"
#include "engine/stats.h"
#include "plan/plan.h"

namespace weir::replay {

struct Request {
  std::vector<std::string> inputs;  // Each `FILE`, `-` or `SOURCE=FILE`.
  std::optional<std::string> arrival_column;
  std::optional<Time> until;
  plan::Notation notation;
  std::string encoding;         // Of the inputs that have no byte order mark; empty for UTF-8.
  bool obeys_only_set = false;  // Other commands, such as a shelve, are passed over.
};

struct Progress {
  std::uint64_t bytes_read = 0;
  std::optional<std::uint64_t> bytes_in_all;  // None if an input is a pipe.
};

class Observer : public engine::Sink {
 public:
  // Called before each read, which on a pipe may wait for long.
  virtual void reading(const Progress& progress) = 0;
  // Ends the replay where it stands.
  virtual bool wants_stop() const = 0;
};

struct Outcome {
  engine::Stats stats;
  std::optional<Time> began;  // None if nothing arrived.
  Time ended = 0;
  std::uint64_t bad_lines = 0;  // Skipped, each with a warning up to a limit.
};

struct Failure {
  enum class Kind : std::uint8_t { kUsage, kReading };
  Kind kind = Kind::kUsage;
  std::string message;
};

Result<Outcome, Failure> replay(const std::shared_ptr<const plan::Plan>& plan,
                                const Request& request, Observer& observer);

}  // namespace weir::replay
