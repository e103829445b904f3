#include "engine/cohort.h"

#include <algorithm>
#include <utility>

#include "engine/pipeline.h"

namespace weir::engine {

void Cohort::correct_timers() {
  timers_are_late = false;
  for (Key* key : keys) {
    key->membership->catch_up();
    const Pipeline& pipeline = key->membership->pipeline();
    pipeline.world().timers.bring_forward(*key, pipeline.clocks().next_due(*key));
  }
}

steps::Due Cohort::earliest_due() const {
  steps::Due earliest;
  for (const Key* key : keys) {
    earliest.include(key->due);
  }
  return earliest;
}

void Membership::join(std::shared_ptr<Cohort> cohort) {
  cohort_ = std::move(cohort);
  cohort_->keys.push_back(&key_);
  cohort_->readers.resize(std::max(cohort_->readers.size(), (reader_ / kReadersAWord) + 1));
  cohort_->readers[reader_ / kReadersAWord] |= std::uint64_t{1} << (reader_ % kReadersAWord);
  cohort_->due.reset();
  spared_ = cohort_->spared;
}

void Membership::leave() {
  if (cohort_) {
    cohort_->keys.erase(std::ranges::find(cohort_->keys, &key_));
    cohort_->readers[reader_ / kReadersAWord] &= ~(std::uint64_t{1} << (reader_ % kReadersAWord));
    cohort_.reset();
  }
}

void Membership::spare_others(Time steady) {
  spared_ = ++cohort_->spared;
  cohort_->clock = key_.clock;
  cohort_->data = key_.data;
  cohort_->stepped = key_.stepped();
  cohort_->heard = steady;
}

void Membership::copy_from_cohort() {
  pipeline_.count_spared(cohort_->spared - spared_);
  spared_ = cohort_->spared;
  key_.clock = cohort_->clock;
  key_.data = cohort_->data;
  key_.set_stepped(cohort_->stepped);
  key_.heard = pipeline_.clocks().listening.at(cohort_->heard);
  key_.unsaved = true;
}

}  // namespace weir::engine
