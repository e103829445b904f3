// A slicer in a third of the memory, for designs whose keys mostly have one slice.
//
// A tumbling average needs a sum, a count and a few times. A whole slicer is ready for much more,
// and takes three allocations. So between calls a key keeps only those numbers, and most records
// are added right there. For anything else it borrows a whole slicer. If it then has more in hand
// than it can park, such as a revision, it keeps that slicer until it no longer has.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "window/slicer.h"

namespace weir::window {

// Whether the keys of this design can be parked, but for passing troubles.
bool can_park(const Design& design);

// What the parked keys of one step have in common.
class SlicerLender {
 public:
  explicit SlicerLender(const Design& design) : design_(design) {}

  const Design& design() const { return design_; }
  // Writes the parked state of a key that has had no record.
  void park_new(Parked& parked, std::byte* row);
  std::unique_ptr<Slicer> lend(const Parked& parked, const std::byte* row);
  // Leaves `slicer` null if it could be parked.
  void take_back(std::unique_ptr<Slicer>& slicer, Parked& parked, std::byte* row);
  // Takes back one that has not been changed.
  void take_back(std::unique_ptr<Slicer> slicer) { spare_ = std::move(slicer); }

 private:
  const Design& design_;
  std::unique_ptr<Slicer> spare_;
  std::unique_ptr<const Slicer> new_;  // Made when it is first needed.
};

// The design's slices take at most `kRowBytes`. The lender must outlive it.
template <std::size_t kRowBytes>
class ParkedSlicer {
 public:
  explicit ParkedSlicer(SlicerLender& lender) : lender_(lender) {
    lender.park_new(parked_, row_.data());
  }

  bool take_quickly(const Input& input) {
    if (whole_) [[unlikely]] {
      return whole_->take_quickly(input);
    }
    const Design& design = lender_.design();
    const Slice& slice = slice_of(row_.data(), design.slice_bytes());
    if (slice.flags != Slice::kMarked || input.moment >= slice.end.get() ||
        input.moment < std::max(slice.start.get(), on_time_from(parked_.closed_until))) {
      return false;
    }
    parked_.newest = std::max(parked_.newest, input.moment);
    design.format().lift(row_.data(), input.arguments,
                         design.options().ordered ? parked_.newest : input.moment);
    return true;
  }

  Admission take(const Input& input, Caller& caller) {
    Admission admission = Admission::kTaken;
    change([&](Slicer& slicer) { admission = slicer.take(input, caller); });
    return admission;
  }
  Deadline due() const { return whole_ ? whole_->due() : Deadline{.clock = parked_.due}; }
  void advance(Caller& caller) {
    change([&](Slicer& slicer) { slicer.advance(caller); });
  }
  std::size_t bytes() const { return whole_ ? sizeof(Slicer) + whole_->bytes() : 0; }

  // Each calls `use` with the whole slicer.
  template <typename Use>
  void change(const Use& use) {
    if (!whole_) {
      whole_ = lender_.lend(parked_, row_.data());
    }
    use(*whole_);
    lender_.take_back(whole_, parked_, row_.data());
  }
  template <typename Use>
  void read(const Use& use) const {
    if (whole_) {
      use(std::as_const(*whole_));
      return;
    }
    std::unique_ptr<Slicer> lent = lender_.lend(parked_, row_.data());
    use(std::as_const(*lent));
    lender_.take_back(std::move(lent));
  }

 private:
  SlicerLender& lender_;
  std::unique_ptr<Slicer> whole_;  // While there is one, the rest means nothing.
  Parked parked_;
  alignas(8) std::array<std::byte, kRowBytes> row_{};
};

}  // namespace weir::window
