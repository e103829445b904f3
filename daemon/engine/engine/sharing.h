// Lets pipelines that would keep the same windows keep them once, and take a record once.
//
// Say 300 pipelines each judge the same 10-minute average against their own threshold. A device has
// a key in each. Those whose windows and clocks are equal, byte for byte, form a *cohort* and use
// one slicer (window/shared_slicer.h). A key is compared with the others after its first record
// since it was made, restored or taken out of a cohort. So a pipeline that was added later, or has
// missed records in a pause, keeps windows of its own.
//
// Most records only add to a slice. If one has done no more in the first pipeline of a cohort, and
// nothing is due in the others, they are *spared* it. Each catches up with the clock and the count
// when it is next looked at. Results reach every pipeline, by its own timer and in the usual order.
//
// This is only a cache. Nothing of it is saved, each pipeline is charged for the windows in full,
// and taking a key out of its cohort between two inputs changes no output. That is done before
// whatever might treat the keys differently: a stop, a step of the clock, the end of the input, and
// memory running short.
#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "engine/key.h"

namespace weir::engine {

class Pipeline;
class Sharing;
struct World;

// One pipeline's part in it.
class Sharer {
 public:
  // The pipelines that may share with each other, in the order in which they run.
  struct Group {
    Fingerprint print;
    std::vector<Sharer*> sharers;
    std::uint64_t spared = 0;       // Records, in all its cohorts.
    const Key* newcomer = nullptr;  // One that the record at hand has left to be compared.
  };

  // `step` is its aggregate, and `reader` its place among the source's readers.
  Sharer(Sharing& sharing, Group& group, Pipeline& pipeline, std::size_t step, std::size_t reader)
      : sharing_(sharing), group_(group), pipeline_(pipeline), step_(step), reader_(reader) {}

  // The first comes before anything is done for a record, and the second stands for Run::take.
  void prepare(Key& key) const;
  void take(Key& key, Record& record);

  void catch_up_keys() {
    if (caught_up_ != group_.spared) {
      catch_up_all();
    }
  }
  // Gives each key windows of its own, until its next record.
  void separate_keys() const;
  // Puts the keys with the newcomer's id into cohorts.
  static void unite(Group& group);

 private:
  void catch_up_all();
  void separate(Key& key) const;
  // All that must be equal in a cohort.
  std::string likeness(Key& key) const;
  void join(Key& key, Key& like) const;
  void spare_others(Key& key, const steps::Due& due) const;

  Sharing& sharing_;
  Group& group_;
  Pipeline& pipeline_;
  std::size_t step_;
  std::size_t reader_;
  std::uint64_t caught_up_ = 0;
};

// The part of one source.
class Sharing {
 public:
  explicit Sharing(World& world) : world_(world) {}

  // For each of the source's readers in turn, once all pipelines are connected.
  void add_reader(Pipeline& pipeline);

  // Calls `hand_on` with the place of each reader that is not spared the source's next record.
  template <typename HandOn>
  void for_each_reader(const HandOn& hand_on) {
    if (sharers_.empty()) [[likely]] {
      for (std::size_t reader = 0; reader < readers_; ++reader) {
        hand_on(reader);
      }
      return;
    }
    begin_record();
    for (std::size_t word = 0; word < waiting_.size(); ++word) {
      while (waiting_[word] != 0) {
        const auto bit = static_cast<std::size_t>(std::countr_zero(waiting_[word]));
        waiting_[word] &= waiting_[word] - 1;
        hand_on((word * kReadersAWord) + bit);
      }
    }
    end_record();
  }

 private:
  friend class Sharer;

  void begin_record();
  void end_record();

  World& world_;
  std::size_t readers_ = 0;
  std::deque<Sharer::Group> groups_;
  std::deque<Sharer> sharers_;

  // Of the record at hand.
  std::uint64_t record_ = 0;
  bool has_room_ = false;               // Every sharer could keep it, and memory not be short.
  std::vector<std::uint64_t> waiting_;  // A bit for each reader that is still to be given it.
  std::vector<Sharer::Group*> with_newcomers_;
};

}  // namespace weir::engine
