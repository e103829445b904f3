#include "delivery/evidence.h"

#include <algorithm>

namespace weir::delivery {
namespace {

constexpr int kStrikesForHangUps = 3;
constexpr int kHangUpsIfOutsize = 5;

}  // namespace

void TrackRecord::note(Verdict verdict, MessageSize size) {
  if (verdict == Verdict::kTaken) {
    ++taken;
    largest_taken = {std::max(largest_taken.topic, size.topic),
                     std::max(largest_taken.total, size.total)};
  } else if (verdict == Verdict::kHungUp && !stands_out(size, 1)) {
    ++ordinary_hang_ups;
  }
}

bool TrackRecord::stands_out(MessageSize size, std::size_t factor) const {
  return size.topic > factor * largest_taken.topic || size.total > factor * largest_taken.total;
}

bool Evidence::add(Verdict verdict, MessageSize size, std::uint64_t taken_before,
                   const TrackRecord& record) {
  const bool hung_up = verdict == Verdict::kHungUp;
  const std::uint64_t own_hang_ups = hung_up && !record.stands_out(size, 1) ? 1 : 0;
  const bool hangs_up_on_anything = record.ordinary_hang_ups > ordinary_hang_ups_ + own_hang_ups;
  const bool another_was_taken = refusals_ > 0 && taken_before > taken_;
  if (verdict != verdict_ || (hung_up && hangs_up_on_anything)) {
    strikes_ = 0;
  } else if (another_was_taken) {
    ++strikes_;
  }
  in_a_row_ = another_was_taken ? 1 : in_a_row_ + 1;
  ++refusals_;
  verdict_ = verdict;
  taken_ = record.taken;
  ordinary_hang_ups_ = record.ordinary_hang_ups;

  if (!hung_up) {
    return verdict == Verdict::kDeclined && strikes_ > 0;
  }
  return (strikes_ >= kStrikesForHangUps && in_a_row_ >= 2) ||
         (strikes_ > 0 && in_a_row_ >= kHangUpsIfOutsize && record.stands_out(size, 2));
}

}  // namespace weir::delivery
