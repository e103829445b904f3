// The records that one side of a join keeps for one key, in time order. Those that have left lend
// their storage to later ones.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "steps/kept_record.h"

namespace weir::steps {

class JoinSide {
 public:
  struct Entry {
    KeptRecord record;
    bool owed = false;  // It has no partner yet, and must leave unmatched if none comes.

    Time time() const { return record.header().time(); }
  };

  std::span<Entry> entries() { return {entries_.data() + first_, end_ - first_}; }
  std::span<const Entry> entries() const { return {entries_.data() + first_, end_ - first_}; }
  std::size_t bytes() const { return bytes_; }

  // Both ends are included.
  std::span<Entry> between(Time from, Time to) {
    const std::size_t first = count_before(from);
    std::size_t end = first;
    while (end < size() && entries()[end].time() <= to) {
      ++end;
    }
    return entries().subspan(first, end - first);
  }

  // Null if none is. The place is remembered, so that asking often costs no scan.
  const Entry* first_owed() const {
    while (settled_ < size() && !entries()[settled_].owed) {
      ++settled_;
    }
    return settled_ < size() ? &entries()[settled_] : nullptr;
  }
  void settle_first_owed() { entries()[settled_].owed = false; }

  void shift(Duration step) {
    for (Entry& entry : entries()) {
      entry.record.shift(step);
    }
  }

  void add(const Record& record, bool owed) {
    if (first_ > end_ - first_) {
      std::rotate(entries_.data(), entries_.data() + first_, entries_.data() + end_);
      end_ -= std::exchange(first_, 0);
      entries_.resize(std::min(entries_.size(), (2 * end_) + 4));
    }
    entries_.resize(std::max(entries_.size(), end_ + 1));
    const std::size_t place = count_before(record.header.time() + 1);
    settled_ = std::min(settled_, place);
    Entry& entry = entries_[end_++];
    entry.record.assign(record);
    entry.owed = owed;
    bytes_ += entry.record.bytes();
    std::rotate(&entries()[place], &entry, &entry + 1);
  }

  void remove_first() {
    constexpr std::size_t kSpareEntries = 8;
    KeptRecord& record = entries_[first_++].record;
    bytes_ -= record.bytes();
    record.release_if_large();
    settled_ -= settled_ > 0 ? 1 : 0;
    if (size() == 0 && entries_.capacity() > kSpareEntries) {
      *this = {};
    }
  }

 private:
  std::size_t size() const { return end_ - first_; }

  // A partner is usually among the newest records or, if its own side lags, among the oldest. So
  // the search narrows from both ends in doubling strides, before it bisects.
  std::size_t count_before(Time time) const {
    const std::span<const Entry> all = entries();
    std::size_t low = 0;
    std::size_t high = all.size();
    for (std::size_t stride = 1; 2 * stride <= high - low; stride *= 2) {
      if (all[high - stride].time() < time) {
        low = high - stride + 1;
        break;
      }
      high -= stride;
      if (all[low + stride - 1].time() >= time) {
        high = low + stride - 1;
        break;
      }
      low += stride;
    }
    const std::span<const Entry> rest = all.subspan(low, high - low);
    return low + static_cast<std::size_t>(std::ranges::lower_bound(rest, time, {}, &Entry::time) -
                                          rest.begin());
  }

  std::vector<Entry> entries_;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::size_t bytes_ = 0;
  mutable std::size_t settled_ = 0;  // So many of the first are not owed.
};

}  // namespace weir::steps
