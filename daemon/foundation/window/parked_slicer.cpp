#include "window/parked_slicer.h"

#include "base/check.h"

namespace weir::window {

bool can_park(const Design& design) {
  const Options& options = design.options();
  return design.kinds().size() == 1 && design.kinds().front()->traits().aligned &&
         design.most_slices() == 1 && !design.format().owns() && options.early == 0 &&
         !options.empty;
}

void SlicerLender::park_new(Parked& parked, std::byte* row) {
  if (!new_) {
    new_ = std::make_unique<Slicer>(design_);
  }
  check(new_->park(parked, row), "a new slicer of this design cannot be parked");
}

std::unique_ptr<Slicer> SlicerLender::lend(const Parked& parked, const std::byte* row) {
  std::unique_ptr<Slicer> slicer = spare_ ? std::move(spare_) : std::make_unique<Slicer>(design_);
  slicer->unpark(parked, row);
  return slicer;
}

void SlicerLender::take_back(std::unique_ptr<Slicer>& slicer, Parked& parked, std::byte* row) {
  if (slicer->park(parked, row)) {
    spare_ = std::move(slicer);
  }
}

}  // namespace weir::window
