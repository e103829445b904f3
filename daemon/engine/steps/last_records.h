// The records that a refreshed step keeps for one key: the one that it shows as `data`, and for
// each set of readings the last that had one of them. Usually these are all one record, which is
// kept once. Only when they part, as when a heartbeat follows a reading, is there a second copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/refresh.h"
#include "steps/kept_record.h"

namespace weir::steps {

// A bit for each set of readings, by its place in the step's list.
using ReadingSets = std::uint8_t;

constexpr ReadingSets only(std::size_t place) { return static_cast<ReadingSets>(1U << place); }

class LastRecords {
 public:
  const KeptRecord& data() const { return data_; }
  const KeptRecord& with_readings(std::size_t place) const {
    return is_apart(place) ? (*apart_)[place] : data_;
  }
  bool is_apart(std::size_t place) const { return (parted_ & only(place)) != 0; }
  // The sets whose record is `data`, out of `count`.
  ReadingSets together(std::size_t count) const {
    return static_cast<ReadingSets>((only(count) - 1) & ~parted_);
  }

  // `record` becomes the one of each set in `has`, out of `count`, and also `data` if `shown`. It
  // may not borrow from this object.
  void keep(const Record& record, ReadingSets has, std::size_t count, bool shown) {
    if (shown && parted_ == 0 && has == together(count)) [[likely]] {
      data_.assign(record);
    } else {
      keep_apart(record, has, count, shown);
    }
  }

  // Only while no record is apart.
  void replace_data(const std::optional<Record>& record) {
    if (record) {
      data_.assign(*record);
    } else {
      data_.clear();
    }
  }

  void shift(Duration step);
  bool any_apart() const { return parted_ != 0; }
  void restore_data(ByteReader& in, const Layout& layout, Arena& arena) {
    data_.restore(in, layout, arena);
  }
  // The records that are not `data`. Each finds its set again by what that means.
  void save_apart(ByteWriter& out, std::span<const plan::Readings> sets,
                  const Layout& layout) const;
  void restore_apart(ByteReader& in, std::span<const plan::Readings> sets, const Layout& layout,
                     Arena& arena);
  // Besides the object itself.
  std::size_t bytes() const;

 private:
  void keep_apart(const Record& record, ReadingSets has, std::size_t count, bool shown);
  KeptRecord& part(std::size_t place, std::size_t count);

  KeptRecord data_;
  std::unique_ptr<std::vector<KeptRecord>> apart_;  // Only those in `parted_` count.
  ReadingSets parted_ = 0;
};

}  // namespace weir::steps
