// When the clocks go back, a log in local time shows an hour's stamps twice. The rows of that hour
// are held until it is over, and each device's are then told apart in one of three ways:
//
//   02:00 02:30 02:00 02:30   As they happened. The second pass begins where the stamps fall.
//   02:00 02:00 02:30 02:30   Sorted by stamp. The second of each pair is of the second pass.
//   02:00 02:30               Only once. Each is the reading that is nearer to the row before.
#include <algorithm>
#include <deque>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "replay/timed_rows.h"

namespace weir::replay {
namespace {

struct HeldRow {
  std::string packed;
  Time time = 0;
  Duration repeat = 0;
};

using SeriesRows = std::span<HeldRow* const>;

void move_to_second_pass(SeriesRows rows) {
  for (HeldRow* row : rows) {
    row->time += row->repeat;
  }
}

bool part_at_fall(SeriesRows rows) {
  std::size_t second_pass = 0;
  Duration deepest = 0;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (const Duration fall = rows[i - 1]->time - rows[i]->time; fall > deepest) {
      deepest = fall;
      second_pass = i;
    }
  }
  move_to_second_pass(deepest > 0 ? rows.subspan(second_pass) : SeriesRows());
  return deepest > 0;
}

bool part_pairs(SeriesRows rows) {
  bool found = false;
  while (!rows.empty()) {
    const auto same = static_cast<std::size_t>(
        std::ranges::upper_bound(rows, rows.front()->time, {}, &HeldRow::time) - rows.begin());
    move_to_second_pass(rows.first(same).last(same / 2));
    found = found || same > 1;
    rows = rows.subspan(same);
  }
  return found;
}

void part_by_nearness(SeriesRows rows, Time before) {
  for (HeldRow* row : rows) {
    row->time += before - row->time > row->repeat / 2 ? row->repeat : 0;
    before = row->time;
  }
}

class RepeatedHours final : public TimedRows {
 public:
  explicit RepeatedHours(std::unique_ptr<TimedRows> rows) : rows_(std::move(rows)) {}

  Next next() override {
    scope_.emplace(arena_);
    while (!is_giving_) {
      Next read = rows_->next();
      if (!read) {
        return read;
      }
      const bool is_in_hour = *read && (*read)->repeat > 0;
      if (held_.empty() && !is_in_hour) {
        last_ = *read ? (*read)->time.value_or(last_) : last_;
        return read;
      }
      hold(*read);
    }
    given_ = std::move(held_.front());
    held_.pop_front();
    is_giving_ = !held_.empty();
    TimedRow timed = TimedRow::unpack(given_.packed, arena_);
    if (timed.time) {
      timed.time = last_ = given_.time;
    }
    return std::optional(timed);
  }

 private:
  // Beyond this, the hour is settled in parts.
  static constexpr std::size_t kMostHeldBytes = std::size_t{256} << 20U;

  // Takes a row, or the end.
  void hold(const std::optional<TimedRow>& timed) {
    if (timed && (timed->repeat > 0 || !timed->time) && held_bytes_ < kMostHeldBytes) {
      held_.push_back(
          {timed->packed(), timed->time ? *timed->time : held_.back().time, timed->repeat});
      held_bytes_ += sizeof(HeldRow) + held_.back().packed.size();
      if (timed->time) {
        series_[timed->series].push_back(&held_.back());
      }
      return;
    }
    for (const auto& [id, rows] : std::exchange(series_, {})) {
      if (!part_at_fall(rows) && !part_pairs(rows)) {
        part_by_nearness(rows, last_);
      }
    }
    std::ranges::stable_sort(held_, {}, &HeldRow::time);
    if (timed) {
      held_.push_back({timed->packed(), timed->time.value_or(0)});
    }
    held_bytes_ = 0;
    is_giving_ = true;
  }

  std::unique_ptr<TimedRows> rows_;
  std::deque<HeldRow> held_;
  std::size_t held_bytes_ = 0;
  std::map<std::uint64_t, std::vector<HeldRow*>> series_;
  bool is_giving_ = false;
  Time last_ = kFirstTime;
  HeldRow given_;
  Arena arena_;
  std::optional<Arena::Scope> scope_;
};

}  // namespace

std::unique_ptr<TimedRows> with_repeated_hours(std::unique_ptr<TimedRows> rows) {
  return std::make_unique<RepeatedHours>(std::move(rows));
}

}  // namespace weir::replay
