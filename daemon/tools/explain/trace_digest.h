// What is worth keeping of one key's past, in bounded memory however long that is: the latest
// entries, those that led to each alert's last raise and clear, and counts of the rest.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "explain/episodes.h"
#include "explain/narrator.h"
#include "explain/trace_chart.h"

namespace weir::explain {

class TraceDigest final : public engine::Tracer {
 public:
  using Entries = std::vector<std::shared_ptr<const Entry>>;

  struct Flow {
    std::string kind;
    std::uint64_t took = 0;
    std::uint64_t gave = 0;
  };

  struct Drops {
    std::uint64_t count = 0;
    Time last = 0;
    std::string text;  // Of the last.
  };

  // How an alert's lowest `when` has come out since it last cleared.
  struct Tally {
    std::string when;  // A reload may change it, and the count then starts again.
    std::uint64_t tests = 0;
    std::uint64_t met = 0;
    std::uint64_t unknown = 0;
    Time met_since = kNever;
    Duration longest_met = 0;  // Of the stretches that have ended.
  };

  // A switch has one too, in which its last move stands for the raise.
  struct AlertDigest {
    Tally tally;
    std::optional<Entry> last_test;  // Only its conditions.
    std::optional<Entry> raising_test;
    std::optional<Entry> last_refresh;  // Only that line.
    Entries refresh;
    Entries onset;  // Before it last became pending.
    Entries raise;
    Entries clear;
  };

  // Before `since` it notes only the episodes. It keeps the `latest` entries at least.
  TraceDigest(const Focus& focus, std::string pipeline, Time since, std::size_t latest);
  TraceDigest(const TraceDigest&) = delete;
  TraceDigest& operator=(const TraceDigest&) = delete;
  ~TraceDigest() override = default;

  // Once the past has been run.
  void close() { narrator_.flush(); }

  Entries entries() const;
  std::vector<std::string> missing_fields() const { return narrator_.missing_fields().findings(); }

  std::uint64_t readings = 0;  // Into the pipeline itself.
  std::set<std::string> keys;  // The first few that the focus matched there.
  std::map<std::pair<std::string, std::size_t>, Flow> flows;   // By pipeline and step.
  std::map<std::pair<std::string, std::string>, Drops> drops;  // By origin and kind.
  std::map<std::string, AlertDigest> stories;                  // By alert.
  EpisodeLog episodes;
  std::optional<TraceChart> chart;  // Filled only if it is given.

 private:
  bool follows(const engine::Spot& spot) override;
  void arrived(const engine::Spot& spot, const Record& record, const Layout& layout) override;
  void taking(const engine::Spot& spot, const Record& record) override;
  void refreshed(const engine::Spot& spot, std::string_view alert, std::string_view cause,
                 const Record& record) override;
  void tested(const engine::Spot& spot, const expr::Finding& finding) override;
  void emitted(const engine::Spot& spot, const Record& record) override;
  void rested(const engine::Spot& spot, steps::StepState& state, steps::Context& context) override;
  void dropped(std::string_view origin, Drop reason, std::string_view topic, std::string_view cause,
               Time now) override;
  void published(const engine::Publication& publication) override;

  void file(Entry entry);
  void file_line(const Entry& entry, const Line& line);
  Entries lead_up() const;
  Flow& flow(const engine::Spot& spot);
  bool is_charted(const engine::Spot& spot) const;

  std::string pipeline_;
  Time since_;
  std::size_t latest_;
  Narrator narrator_;
  std::deque<std::shared_ptr<const Entry>> recent_;
  std::deque<std::shared_ptr<const Entry>> recent_readings_;
  std::shared_ptr<const Entry> last_drop_;
  Time record_time_ = 0;  // Of the record last taken, or of the last refresh.
  bool refreshing_ = false;
  Arena arena_;
};

}  // namespace weir::explain
