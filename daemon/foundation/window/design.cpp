#include "window/design.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "window/slices.h"

namespace weir::window {

Design::Design(std::vector<KindPtr> kinds, std::span<const Function> columns,
               std::vector<Output> outputs, const Options& options)
    : format_(columns),
      slice_bytes_(format_.stride(sizeof(Slice))),
      options_(options),
      kinds_(std::move(kinds)),
      outputs_(std::move(outputs)),
      most_slices_(count_slices()) {
  for (Output& output : outputs_) {
    output.offset = format_.columns()[output.column].offset;
  }
  std::size_t endless = 0;
  bool timed = false;
  bool counted = false;
  for (const KindPtr& kind : kinds_) {
    const KindTraits traits = kind->traits();
    options_.ordered = options_.ordered || traits.ordered;
    watches_ = watches_ || traits.watches;
    endless += traits.endless ? 1 : 0;
    timed = timed || traits.span > 0;
    counted = counted || traits.ordered;
  }
  for (const Column& column : format_.columns()) {
    options_.ordered = options_.ordered || !column.properties.commutative;
  }
  options_.ordered = options_.ordered || format_.continues();
  compacts_ = endless == 1 && kinds_.size() > 1;
  slices_grow_ = endless > 1 || (timed && counted);
}

bool Design::partials_grow() const {
  return std::ranges::any_of(format_.columns(), [](const Column& column) {
    return column.properties.storage == AggregateProperties::Storage::kGrowing;
  });
}

// Every window's edges cut the stretch of time that the longest one keeps.
std::uint64_t Design::count_slices() const {
  constexpr double kCountless = 1e15;
  Duration span = 0;
  for (const KindPtr& kind : kinds_) {
    span = std::max(span, kind->traits().span);
  }
  const auto kept = static_cast<double>(span + options_.lateness);
  double slices = format_.continues() ? 1 : 0;
  for (const KindPtr& kind : kinds_) {
    const KindTraits traits = kind->traits();
    slices += traits.slices;
    if (traits.step > 0) {
      slices += std::ceil(kept / static_cast<double>(traits.step)) * traits.edges_a_step;
    }
  }
  return static_cast<std::uint64_t>(std::min(slices, kCountless));
}

}  // namespace weir::window
