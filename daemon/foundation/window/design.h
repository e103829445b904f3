// All that the keys of one step have in common: its windows, its aggregates and its options.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "window/kinds.h"
#include "window/row.h"

namespace weir::window {

// One value of a result. `function` lowers the partials that its column's function made.
struct Output {
  std::size_t column = 0;
  Function function;
  std::size_t offset = 0;  // The column's; set by the design.
};

struct Options {
  Duration lateness = 0;
  Duration early = 0;  // 0 for no partial results.
  bool empty = false;
  bool feeds_alert = false;
  bool ordered = false;  // Records come in time order. Implied where a window or column needs it.
  bool on_arrival = false;  // Records have the time of their arrival, so no backlog can come.
};

class Design {
 public:
  Design(std::vector<KindPtr> kinds, std::span<const Function> columns, std::vector<Output> outputs,
         const Options& options);

  std::span<const KindPtr> kinds() const { return kinds_; }
  const RowFormat& format() const { return format_; }
  std::span<const Output> outputs() const { return outputs_; }
  const Options& options() const { return options_; }

  // Some window must see every record.
  bool watches() const { return watches_; }
  // One window of the list has no bound on its length, so the slices that only it needs are merged.
  bool compacts() const { return compacts_; }
  // Each record may add a slice, with no bound on their number.
  bool slices_grow() const { return slices_grow_; }
  // Some column keeps values.
  bool partials_grow() const;
  // How many slices a busy key has, unless they grow. Waiting for `delay` adds to it.
  std::uint64_t most_slices() const { return most_slices_; }
  std::size_t slice_bytes() const { return slice_bytes_; }

 private:
  std::uint64_t count_slices() const;

  RowFormat format_;
  std::size_t slice_bytes_;
  bool watches_ = false;
  bool compacts_ = false;
  bool slices_grow_ = false;
  Options options_;
  std::vector<KindPtr> kinds_;
  std::vector<Output> outputs_;
  std::uint64_t most_slices_;
};

}  // namespace weir::window
