// The parts of `weir replay` that explain: tracing, and back-testing on the daemon's journal.
#pragma once

#include <memory>
#include <optional>

#include "cli/command.h"
#include "explain/narrator.h"
#include "replay/replay.h"

namespace weir::cli {

inline constexpr Option kTraceOption{
    .name = "trace", .help = "Tell on standard error what each step makes of each record"};
inline constexpr Option kTracePipelineOption{
    .name = "pipeline", .value_name = "NAME", .help = "Trace only this one, and those feeding it"};
inline constexpr Option kTraceKeyOption{
    .name = "key", .value_name = "KEY", .help = "Trace only this key"};
inline constexpr Option kJournalOption{.name = "journal",
                                       .help = "Take the daemon's journal as the input"};
inline constexpr Option kJournalSinceOption{
    .name = "since",
    .value_name = "WHEN",
    .help = "Begin the journal at this time, or this long ago"};
inline constexpr Option kCompareOption{
    .name = "compare", .help = "List the alerts that differ from the running configuration's"};

// Fails if an option lacks the one that it goes with.
Status check_explaining(const Arguments& arguments, bool has_inputs);

// Narrates to standard error.
class TracePrinter {
 public:
  // Null without --trace.
  static Result<std::unique_ptr<TracePrinter>> make(const Arguments& arguments,
                                                    const plan::Plan& plan);
  explicit TracePrinter(explain::Focus focus);

  engine::Tracer& tracer() { return narrator_; }
  // Prints the last entry, and the fields that never arrived.
  void conclude();

 private:
  explain::Focus focus_;
  explain::Narrator narrator_;
};

// Gives `printer` what would be published; or with --compare, prints the comparison.
Exit replay_journal(const Arguments& arguments, const plan::Plan& plan, std::optional<Time> until,
                    engine::Sink& printer);

}  // namespace weir::cli
