#include "steps/last_records.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace weir::steps {

KeptRecord& LastRecords::part(std::size_t place, std::size_t count) {
  if (!apart_) {
    apart_ = std::make_unique<std::vector<KeptRecord>>(count);
  }
  parted_ |= only(place);
  return (*apart_)[place];
}

void LastRecords::keep_apart(const Record& record, ReadingSets has, std::size_t count, bool shown) {
  for (std::size_t place = 0; place < count; ++place) {
    if ((has & only(place)) == 0) {
      if (shown && !is_apart(place) && !data_.empty()) {
        part(place, count).assign(data_);
      }
    } else if (shown) {
      parted_ &= static_cast<ReadingSets>(~only(place));
    } else {
      part(place, count).assign(record);
    }
  }
  if (shown) {
    data_.assign(record);
  }
}

void LastRecords::shift(Duration step) {
  data_.shift(step);
  if (apart_) {
    for (KeptRecord& record : *apart_) {
      record.shift(step);
    }
  }
}

void LastRecords::save_apart(ByteWriter& out, std::span<const plan::Readings> sets,
                             const Layout& layout) const {
  out.count(static_cast<std::size_t>(std::popcount(parted_)));
  for (std::size_t place = 0; place < sets.size(); ++place) {
    if (is_apart(place)) {
      out.u64(sets[place].meaning.bits());
      (*apart_)[place].save(out, layout);
    }
  }
}

void LastRecords::restore_apart(ByteReader& in, std::span<const plan::Readings> sets,
                                const Layout& layout, Arena& arena) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto set = std::ranges::find(sets, Fingerprint(in.u64()), &plan::Readings::meaning);
    KeptRecord record;
    record.restore(in, layout, arena);
    if (set != sets.end() && !record.empty()) {
      part(static_cast<std::size_t>(set - sets.begin()), sets.size()) = std::move(record);
    }
  }
}

std::size_t LastRecords::bytes() const {
  std::size_t total = data_.bytes() - sizeof(data_);
  for (std::size_t place = 0; apart_ && place < apart_->size(); ++place) {
    total += is_apart(place) ? (*apart_)[place].bytes() : 0;
  }
  return total;
}

}  // namespace weir::steps
