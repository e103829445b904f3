// One slicer for several callers that would each have had an equal one.
//
// They make the same calls, though not at the same time. Whoever makes a call first has it run on
// the slicer, and its results are kept until each of the others has made that call and been given
// them. Until then, it shows such a caller the deadline and the size from before the call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/check.h"
#include "base/kept.h"
#include "window/slicer.h"

namespace weir::window {

class SharedSlicer {
 public:
  // It starts with a slicer of its own.
  explicit SharedSlicer(const Design& design)
      : design_(design), common_(std::make_shared<Common>(design)) {}
  SharedSlicer(const SharedSlicer&) = delete;
  SharedSlicer& operator=(const SharedSlicer&) = delete;
  ~SharedSlicer() { common_->owed -= common_->made - made_; }

  // Gives up its own slicer for the other's, which must save the same bytes under an equal design.
  void join(const SharedSlicer& other);
  // Goes on with a copy. The caller lends its clocks, and no call may be waiting for it.
  void leave(Caller& caller);
  // The others will not be given the record that this one has just been the first to take, which
  // must have had no result.
  void spare_others();
  // Whether they have all made every call, but for such a record.
  bool can_spare_others() const;

  Admission take(const Input& input, Caller& caller);
  Deadline due() const { return is_behind() ? next_call().due : common_->slicer.due(); }
  void advance(Caller& caller);
  // As if it had the slicer to itself.
  std::size_t bytes() const { return is_behind() ? next_call().bytes : common_->bytes; }

  // Each calls `use` with the slicer. Only one that is not shared may be changed so.
  template <typename Use>
  void change(const Use& use) {
    check(is_alone(), "a shared slicer is changed for one caller");
    use(common_->slicer);
    common_->measure();
  }
  template <typename Use>
  void read(const Use& use) const {
    use(std::as_const(common_->slicer));
  }

 private:
  class Recorder;

  struct KeptResult {
    WindowResult result;
    KeptValues values;
  };

  struct Call {
    bool takes = false;
    Admission admission = Admission::kTaken;
    Deadline due;  // None for one that takes a record, which has found nothing due.
    std::size_t bytes = 0;
    std::size_t first_result = 0;
    std::size_t end_result = 0;
  };

  struct Common {
    explicit Common(const Design& design) : slicer(design) { measure(); }
    void measure() { bytes = sizeof(Slicer) + slicer.bytes(); }

    Slicer slicer;
    std::size_t bytes = 0;
    std::vector<Call> calls;          // The latest of them.
    std::vector<KeptResult> results;  // Theirs, followed by some that only lend their storage.
    std::uint64_t made = 0;           // How many calls have been run.
    std::uint64_t owed = 0;           // How many the callers have yet to make, between them.
  };

  bool is_alone() const { return common_.use_count() == 1; }
  bool is_behind() const { return made_ != common_->made; }
  const Call& next_call() const {
    return *(common_->calls.end() - static_cast<std::ptrdiff_t>(common_->made - made_));
  }
  // Runs a call, which takes the record if there is one, and leaves it for all to make.
  void run(const Input* input, Caller& caller);
  Admission replay(Caller& caller);

  const Design& design_;
  std::shared_ptr<Common> common_;
  std::uint64_t made_ = 0;
};

}  // namespace weir::window
