// What a machine does about the crashes of earlier runs.
#include <fmt/core.h>

#include "input/machine.h"

namespace weir::input {

void Machine::foresee(const Crash& crash) {
  foreseen_ = crash;
  if (crash.culprit.empty()) {
    return;
  }
  // The replay must still call the plugin's functions up to the fault. They are banned from the
  // start only if the crash happened while the snapshot was being restored.
  if (crash.work != plugin::Work::kCompute) {
    quarantine_.ban_early(crash.fault(), crash.work);
  }
  if (crash.where.phase == Whereabouts::Phase::kRestoring) {
    quarantine_.ban_early(crash.fault(), plugin::Work::kCompute);
  }
}

bool Machine::take_faults(const store::JournalRecord& record) {
  // The run that crashed may have delivered some of this input's outputs. Those of the next try
  // must not pass for them, so they are numbered from further on.
  constexpr std::uint32_t kOrdinalsOfOneTry = std::uint32_t{1} << 24;
  bool is_wanted = true;
  const auto take = [&](const FaultInput& fault) {
    next_.ordinal += kOrdinalsOfOneTry;
    is_wanted = is_wanted && !fault.culprit.empty();
    handle(fault);
  };
  if (foreseen_ && foreseen_->where == Whereabouts::of(record)) [[unlikely]] {
    take(foreseen_->fault());
  }
  std::string_view body = record.body;
  while (const std::optional<FaultInput> fault = take_leading_fault(body)) {
    take(*fault);
  }
  return is_wanted;
}

// No time passes first, since the crash may have been in a timer that is due by now.
void Machine::handle(const FaultInput& input) {
  if (!input.culprit.empty()) {
    quarantine_.add(input, now_.wall);
    engine_->quarantine(quarantine_.stopped_in(engine_->plan()));
    needs_full_save_ = true;
  }
}

void Machine::release_quarantines() {
  for (const std::string& title : quarantine_.release(engine_->plan())) {
    if (!replaying_) {
      log_.log(host::Severity::kInfo,
               fmt::format("the {} has changed or gone, and what it stopped is released", title));
    }
  }
}

}  // namespace weir::input
