// What keeps a pipeline from running or from listening: a quarantine, a pause, or a lost broker.
#include <algorithm>
#include <utility>

#include "engine/pipeline.h"
#include "engine/source.h"
#include "plan/search.h"
#include "steps/kept_record.h"

namespace weir::engine {
namespace {

const Layout& layout_before(const Inlet& inlet) {
  return inlet.source != nullptr ? *inlet.source->plan().layout : *inlet.upstream->plan().exit;
}

}  // namespace

void Pipeline::follow_stops() {
  const auto brings_nothing = [](const Inlet& inlet) {
    return inlet.join != nullptr || (inlet.upstream != nullptr && inlet.upstream->paused_);
  };
  const auto is_cut_off = [](const Inlet& inlet) {
    return inlet.upstream != nullptr && inlet.upstream->cut_off_;
  };
  paused_ = pause_.order() || std::ranges::all_of(inlets_, brings_nothing);
  cut_off_ = paused_ || std::ranges::any_of(inlets_, is_cut_off);
  const bool stopped = quarantined_ || paused_;
  if (std::exchange(stopped_, stopped) != stopped) {
    stop_sharing();
    rearm();
  }
}

void Pipeline::set_listening(const std::vector<bool>& connected) {
  const bool listens = !stopped_ && !cut_off_ &&
                       std::ranges::all_of(brokers_, [&](std::size_t i) { return connected[i]; });
  if (listens == clocks_.listening.running()) {
    return;
  }
  catch_up();
  clocks_.listening.set_running(listens, world_.now.time());
  rearm();
}

bool Pipeline::judges_the_present() const {
  return std::ranges::any_of(plan_.steps, plan::judges_the_present) ||
         std::ranges::any_of(
             readers_, [](const Inlet* reader) { return reader->pipeline.judges_the_present(); });
}

void Pipeline::miss(const Inlet& inlet, const Record& record) {
  if (record.header.has(kNotice | kCommand) ||
      (!record.header.has(kRevision | kPartial) && judges_the_present())) {
    pause_.miss(inlet.name, layout_before(inlet), record, id_, world_.now.time());
  }
}

void Pipeline::take_missed() {
  for (const Pause::Missed& missed : pause_.take_missed()) {
    const auto inlet = std::ranges::find(inlets_, missed.input, &Inlet::name);
    if (inlet == inlets_.end()) {
      continue;  // A reload has taken that input away.
    }
    const Arena::Scope scope(world_.arena);
    ByteReader in(missed.record);
    steps::KeptRecord kept;
    kept.restore(in, layout_before(*inlet), world_.arena);
    if (!in.ok() || kept.empty()) {
      continue;
    }
    // At its own time it would be late for the windows, and start a wait that is already over.
    const Duration age =
        std::clamp<Duration>(world_.now.time() - missed.steady, 0, kLongestDuration);
    Record record = kept.view(world_.arena);
    const Time wall = world_.stamp().wall;
    record.header.moment =
        record.header.moment.shifted(inlet->device_time ? age : wall - record.header.arrival);
    record.header.arrival = wall;
    const std::uint64_t counted = records_in_;
    take(*inlet, record, nullptr);
    records_in_ = counted;
  }
}

}  // namespace weir::engine
