#include "engine/sharing.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/run.h"
#include "window/shared_slicer.h"

namespace weir::engine {
namespace {

// Changes each time a size has grown by about an eighth, or by 512 bytes.
std::size_t size_class(std::size_t bytes) {
  bytes += 4096;
  const auto width = static_cast<std::size_t>(std::bit_width(bytes));
  return (width * 16) + (bytes >> (width - 4));
}

const Sharer& sharer_of(const Key& key) { return *key.membership->pipeline().sharer(); }

}  // namespace

void Sharing::add_reader(Pipeline& pipeline) {
  const std::size_t reader = readers_++;
  const std::vector<plan::Step>& steps = pipeline.plan().steps;
  const auto step = std::ranges::find_if(
      steps, [&](const plan::Step& each) { return world_.shared_windows.contains(&each); });
  if (step == steps.end() || pipeline.needs_every_record()) {
    return;
  }
  const Fingerprint print = world_.shared_windows.at(&*step);
  const auto found = std::ranges::find(groups_, print, &Sharer::Group::print);
  Sharer::Group& group = found != groups_.end() ? *found : groups_.emplace_back();
  group.print = print;
  Sharer& sharer = sharers_.emplace_back(*this, group, pipeline,
                                         static_cast<std::size_t>(step - steps.begin()), reader);
  group.sharers.push_back(&sharer);
  pipeline.share_through(sharer);
}

void Sharing::begin_record() {
  ++record_;
  has_room_ =
      world_.memory.allowance(world_.payload_bytes * sharers_.size()) == MemoryBudget::kNoBound;
  waiting_.assign((readers_ / kReadersAWord) + 1, ~std::uint64_t{0});
  waiting_.back() = (std::uint64_t{1} << (readers_ % kReadersAWord)) - 1;
}

void Sharing::end_record() {
  has_room_ = false;  // A record from elsewhere, as after a pause, is for one pipeline alone.
  for (Sharer::Group* group : with_newcomers_) {
    Sharer::unite(*group);
  }
  with_newcomers_.clear();
}

void Sharer::prepare(Key& key) const {
  if (!key.membership) {
    return;
  }
  key.membership->catch_up();
  if (sharing_.has_room_ || !key.membership->cohort()) {
    return;
  }
  // They keep their memberships, or memory that is short on and off would have them copied often.
  const std::shared_ptr<Cohort> cohort = key.membership->cohort();
  while (!cohort->keys.empty()) {
    Key& each = *cohort->keys.back();
    sharer_of(each).separate(each);
  }
}

void Sharer::take(Key& key, Record& record) {
  World& world = pipeline_.world();
  steps::StepState& windows = *key.states[step_];
  Cohort* cohort = key.membership ? key.membership->cohort().get() : nullptr;
  const bool is_first =
      cohort != nullptr && std::exchange(cohort->record, sharing_.record_) != sharing_.record_;
  std::optional<steps::Due> due;
  if (is_first) {
    // They will all take this record and set their timers, or else this key answers for them.
    cohort->timers_are_late = false;
    due = cohort->due;
  }
  const std::size_t size = size_class(windows.bytes());
  const steps::Due windows_due = windows.due();
  const std::uint64_t records_made = world.records_made;
  const std::uint64_t drops = pipeline_.outlet().drops_counted();
  const Time heard = key.heard;

  Run run(pipeline_, key, steps::position_of(world.now));
  run.allowance = sharing_.has_room_ ? MemoryBudget::kNoBound : run.allowance;
  run.leave_unmeasured();
  run.take(0, record);

  // When a key is measured must not depend on whether it was spared records.
  if (!sharing_.has_room_ || key.bytes == 0 || world.records_made != records_made ||
      size_class(windows.bytes()) != size) {
    pipeline_.measure(key);
  } else if (is_first && pipeline_.outlet().drops_counted() == drops &&
             !windows.due().has_earlier_than(windows_due) &&
             run.listening - heard < pipeline_.plan().ttl &&
             windows.shared_windows()->can_spare_others()) {
    due = due ? *due : cohort->earliest_due();
    if (!run.reached(*due)) {
      spare_others(key, *due);
    }
  }
  if (!key.membership && sharing_.has_room_ && windows.shared_windows() != nullptr) {
    key.membership = std::make_unique<Membership>(pipeline_, key, reader_);
    if (std::exchange(group_.newcomer, &key) == nullptr) {
      sharing_.with_newcomers_.push_back(&group_);
    }
  }
}

void Sharer::spare_others(Key& key, const steps::Due& due) const {
  World& world = pipeline_.world();
  Cohort& cohort = *key.membership->cohort();
  key.states[step_]->shared_windows()->spare_others();
  key.membership->spare_others(world.now.time());
  ++group_.spared;
  cohort.due = due;
  for (std::size_t word = 0; word < cohort.readers.size(); ++word) {
    sharing_.waiting_[word] &= ~cohort.readers[word];
  }
  // A device's record moves the clock, and with it the moment at which anything is due.
  if (!pipeline_.clocks().on_gateway_clock()) {
    cohort.timers_are_late = true;
    world.timers.bring_forward(
        key, std::max(world.now, pipeline_.clocks().clock_reaches(key, due.clock)));
  }
}

void Sharer::catch_up_all() {
  caught_up_ = group_.spared;
  for (Key& key : pipeline_.keys()) {
    if (key.membership) {
      key.membership->catch_up();
    }
  }
}

void Sharer::separate(Key& key) const {
  Run run(pipeline_, key);
  run.step(step_).stop_sharing(run);
  key.membership->leave();
}

void Sharer::separate_keys() const {
  for (Key& key : pipeline_.keys()) {
    if (key.membership) {
      separate(key);
      key.membership.reset();
    }
  }
}

std::string Sharer::likeness(Key& key) const {
  std::string bytes;
  key.states[step_]->shared_windows()->read(
      [&](const window::Slicer& slicer) { bytes = slicer.saved(); });
  ByteWriter out(bytes);
  key.clock.save(out);
  out.moment(key.data);
  out.i64(key.stepped());
  return bytes;
}

void Sharer::join(Key& key, Key& like) const {
  if (!like.membership->cohort()) {
    like.membership->join(std::make_shared<Cohort>());
  }
  key.membership->join(like.membership->cohort());
  key.states[step_]->shared_windows()->join(*like.states[sharer_of(like).step_]->shared_windows());
}

void Sharer::unite(Group& group) {
  const Key& newcomer = *std::exchange(group.newcomer, nullptr);
  absl::flat_hash_map<std::string, Key*> by_likeness;
  absl::flat_hash_set<const Cohort*> cohorts;
  std::vector<Key*> alone;
  for (const Sharer* sharer : group.sharers) {
    Key* key = sharer->pipeline_.find(newcomer.id());
    if (key == nullptr || !key->membership) {
      continue;
    }
    if (const Cohort* cohort = key->membership->cohort().get(); cohort == nullptr) {
      alone.push_back(key);
    } else if (cohorts.insert(cohort).second) {
      by_likeness.emplace(sharer->likeness(*key), key);
    }
  }
  for (Key* key : alone) {
    const Sharer& sharer = sharer_of(*key);
    if (const auto [like, is_new] = by_likeness.emplace(sharer.likeness(*key), key); !is_new) {
      sharer.join(*key, *like->second);
    }
  }
}

}  // namespace weir::engine
