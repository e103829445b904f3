// The plugins and models that have crashed or hung, and the pipelines that are stopped because of
// them.
//
// A fault is an input like any other, so a recovery, `why` and a standby all stop the same
// pipelines at the same point. It applies to one version of the code, known by its hash, so it ends
// with a reload that brings another file or none.
#pragma once

#include <list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "input/input.h"
#include "plan/plan.h"
#include "plugin/guard.h"

namespace weir::input {

struct QuarantineStatus {
  std::string title;  // Such as "plugin /opt/comfort.so".
  std::string cause;  // Such as "crashed with SIGSEGV".
  Time since = 0;
  plugin::Work work = plugin::Work::kCompute;  // An output's or an input's stops only those.
  std::vector<std::string> pipelines;          // Those that are stopped, in the plan's order.

  // Such as "crashed with SIGSEGV; quarantined pipelines: a, b".
  std::string text() const;
};

class Quarantine {
 public:
  // Does nothing if it has that fault already.
  void add(const FaultInput& fault, Time wall);
  // Bans some work ahead of the fault that is still to come, without stopping any pipeline.
  void ban_early(const FaultInput& fault, plugin::Work work);
  // Forgets the faults of code that `plan` does not use, and returns their titles.
  std::vector<std::string> release(const plan::Plan& plan);

  // The sources and pipelines that call faulty code, and those that only these feed.
  std::set<std::string> stopped_in(const plan::Plan& plan) const;
  std::vector<QuarantineStatus> status(const plan::Plan& plan) const;

  std::string save() const;
  // In place of the faults that it has. Says whether the bytes were sound.
  bool restore(std::string_view bytes);

 private:
  struct Entry {
    std::string culprit;
    std::string title;
    plugin::Work work = plugin::Work::kCompute;
    std::string cause;
    Time since = 0;
    std::list<plugin::Ban> bans;
  };

  std::list<Entry> entries_;
  std::list<Entry> early_;
};

}  // namespace weir::input
