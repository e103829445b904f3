// The keys of several pipelines that are one device's, and share its windows. See sharing.h.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/key_clock.h"

namespace weir::engine {

struct Key;
class Pipeline;

struct Cohort {
  // Brings forward the timers that spared records have left too late.
  void correct_timers();
  steps::Due earliest_due() const;

  std::vector<Key*> keys;
  std::vector<std::uint64_t> readers;  // A bit for each, by its place among the source's readers.
  std::uint64_t record = 0;            // Which of the source's one of them took last.

  // How many records only one of them has taken, and what the last of those left in that key.
  std::uint64_t spared = 0;
  KeyClock clock;
  Moment data;
  Duration stepped = 0;
  Time heard = 0;  // Steady.

  std::optional<steps::Due> due;  // The earliest of them all, unless one has been visited since.
  // Only the timer of the key that took those records is sure to be early enough, for them all.
  bool timers_are_late = false;
};

// A key's place in its cohort.
class Membership {
 public:
  // The key is in no cohort yet.
  Membership(Pipeline& pipeline, Key& key, std::size_t reader)
      : pipeline_(pipeline), key_(key), reader_(reader) {}
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership() { leave(); }

  Pipeline& pipeline() const { return pipeline_; }
  const std::shared_ptr<Cohort>& cohort() const { return cohort_; }
  bool has_company() const { return cohort_ && cohort_->keys.size() > 1; }
  void join(std::shared_ptr<Cohort> cohort);
  void leave();

  // Leaves in the key what the records that it was spared would have.
  void catch_up() {
    if (cohort_ && spared_ != cohort_->spared) {
      copy_from_cohort();
    }
  }
  // Comes before anything that may change when the key is due, or its timer.
  void visit() {
    catch_up();
    if (cohort_) {
      cohort_->due.reset();
      if (cohort_->timers_are_late) {
        cohort_->correct_timers();
      }
    }
  }
  // The key has taken a record at this steady time, and the others will not.
  void spare_others(Time steady);

 private:
  void copy_from_cohort();

  Pipeline& pipeline_;
  Key& key_;
  std::size_t reader_;
  std::shared_ptr<Cohort> cohort_;
  std::uint64_t spared_ = 0;  // How many of the cohort's it has accounted for.
};

inline constexpr std::size_t kReadersAWord = 64;

}  // namespace weir::engine
