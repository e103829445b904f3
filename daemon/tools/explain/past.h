// The journal, run again in this process. It only reads the state folder, so it needs no daemon
// and costs a running one nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "control/client.h"
#include "engine/sink.h"
#include "explain/focus.h"
#include "explain/spans.h"
#include "input/machine.h"

namespace weir::explain {

// How much of the past there is.
struct Reach {
  std::optional<Time> from;  // None without a journal.
  Time until = 0;
  bool trimmed = false;       // The state is older than `from`.
  std::uint64_t missing = 0;  // Inputs in between that could not be read.
  std::uint64_t messages = 0;
};

// The daemon's answer to a request that only looks, or with no daemon that of its saved state.
control::Answer ask_or_recall(const std::string& state_folder, std::string_view request);

// The configuration that the daemon runs, or ran last.
Result<std::shared_ptr<const plan::Plan>> running_plan(const std::string& state_folder);

// The same, with the rows that the daemon last read for each table, and its overrides.
Result<std::shared_ptr<const plan::Plan>> running_plan_with_tables(const std::string& state_folder);

struct Relived {
  Reach reach;
  // When the last span begins, if the journal begins earlier.
  std::optional<Time> looked_from;
  // From when on the state was exactly the daemon's. None if that never came.
  std::optional<Time> exact_from;
  // Until then another configuration ran, which is no longer known.
  std::optional<Time> configuration_known_from;
  std::unique_ptr<input::Machine> machine;  // As it ended; null without a journal.
};

// Repeats what the daemon did in those spans, reloads and all. Where the journal lacks its
// beginning or a part, it goes on as best it can, and takes up the daemon's own state at the next
// snapshot. With `narrow`, it passes over the messages that do not concern the focus.
Relived relive(const std::string& state_folder, const std::shared_ptr<const plan::Plan>& running,
               std::span<const JournalSpan> spans, Focus& focus, bool narrow, engine::Sink& sink);

// A configuration in the daemon's place, starting with empty state and its own tables' rows. Unless
// a table has overrides of its own, it gets those of `running` that a reload would keep. They hold
// throughout: a `set` in the journal changes nothing.
class StandIn {
 public:
  // If `plan` and `running` each have one broker, it is the same one whatever its name.
  StandIn(const plan::Plan& plan, const plan::Plan& running, engine::Sink& sink);

  input::Machine& machine() { return machine_; }
  void apply(const store::JournalRecord& record);

 private:
  std::shared_ptr<const plan::Plan> plan_;
  input::Machine machine_;
};

struct Stretch {
  Time since = kFirstTime;
  std::optional<Time> until;  // The clock runs on to it, also past the journal's end.
  // Says of each message whether to take it.
  std::function<bool(const input::MessageInput& message)> wanted;
};

// Gives each stand-in the journal's messages, outages and commands, but no reload or table.
Result<Reach> rerun(const std::string& state_folder, const Stretch& stretch,
                    const std::vector<StandIn*>& stand_ins);

}  // namespace weir::explain
