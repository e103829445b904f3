// Compares what a broker retains with what it should, and submits the corrections as inputs. It is
// for the engine's thread.
//
// A notice that is missing or out of date is published again. One that the engine knows nothing of,
// as its key was lost or has since been forgotten, is erased if it is this daemon's own. Under MQTT
// 5 a retained message says whose it is. Failing that it must look like a notice of these alerts,
// and also have the topic of a known key or an id from the alarm log, or be found after a loss.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "input/intake.h"
#include "input/machine.h"
#include "retained/notice_shapes.h"
#include "retained/surveys.h"
#include "store/folder.h"

namespace weir::retained {

class Audit {
 public:
  Audit(host::Log& log, Surveys& surveys, const input::Machine& machine,
        const store::Folder& folder, input::Intake& intake)
      : log_(log), surveys_(surveys), machine_(machine), folder_(folder), intake_(intake) {}

  // Returns the monotonic time at which to call it again, unless the engine is woken before.
  Time step(Time now);

 private:
  // What is remembered from one part of a survey to the next.
  struct Progress {
    absl::flat_hash_set<std::uint64_t> seen;  // The hashes of the used topics that were found.
    std::optional<bool> may_miss_a_raise;
    std::optional<std::set<std::string>> alert_ids;
  };

  void judge(const Findings& findings, std::size_t broker);
  std::optional<engine::Correction> judge(const FoundMessage& found, std::size_t broker,
                                          const NoticeShapes& shapes, Progress& progress) const;
  bool is_in_alarm_log(const std::string& alert_id, Progress& progress) const;
  void add_missing(const Findings& findings, std::size_t broker, const Progress& progress,
                   std::vector<engine::Correction>& corrections) const;
  void leave_out_those_under_way(const std::string& broker,
                                 std::vector<engine::Correction>& corrections) const;
  void submit(const std::string& broker, std::vector<engine::Correction> corrections,
              engine::Corrections::Reading reading);
  Time sweep_new_keys(Time now);

  host::Log& log_;
  Surveys& surveys_;
  const input::Machine& machine_;
  const store::Folder& folder_;
  input::Intake& intake_;
  std::map<std::string, Progress> progress_;
  Time last_sweep_ = kFirstTime;
};

}  // namespace weir::retained
