#include "engine/recent_table.h"

#include <algorithm>
#include <iterator>

namespace weir::engine {

std::optional<RecentTable::Position> RecentTable::find(std::uint64_t hash) const {
  const auto found = positions_.find(hash);
  return found == positions_.end() ? std::nullopt : std::optional(position_of(*found));
}

RecentTable::Position RecentTable::add(std::uint64_t hash, std::int64_t value) {
  if (full()) {
    remove_oldest();
  }
  return append(hash, value);
}

RecentTable::Position RecentTable::append(std::uint64_t hash, std::int64_t value) {
  memory_.reserve(MemoryBudget::Use::kRecent, kEntryBytes);
  if (page_index(end_) == pages_.size()) {
    pages_.emplace_back();
  }
  pages_.back().entries[entry_index(end_)] = {hash, value};
  pages_.back().unsaved = true;
  positions_.erase(hash);
  positions_.insert(static_cast<Place>(end_));
  return end_++;
}

void RecentTable::expire(std::int64_t value) {
  while (first_ < end_ && this->value(first_) <= value) {
    remove_oldest();
  }
  constexpr std::size_t kSmallIndex = 64;
  if (positions_.capacity() > kSmallIndex + (8 * positions_.size())) [[unlikely]] {
    positions_.rehash(0);
  }
}

void RecentTable::remove_oldest() {
  memory_.release(MemoryBudget::Use::kRecent, kEntryBytes);
  const std::uint64_t hash = pages_.front().entries[entry_index(first_)].hash;
  if (find(hash) == first_) {
    positions_.erase(hash);
  }
  pages_.front().unsaved = true;
  if (++first_ % kPageEntries == 0) {
    pages_.pop_front();
  }
}

void RecentTable::save(Save what, StateSink& rows) {
  const Position first_page = first_ / kPageEntries;
  if (what == Save::kChanged) {
    for (Position page = stored_first_ / kPageEntries;
         page < first_page && page * kPageEntries < stored_end_; ++page) {
      rows.erase(rows_.numbered(page));
    }
  }
  std::string bytes;
  for (std::size_t i = 0; i < pages_.size(); ++i) {
    if (!std::exchange(pages_[i].unsaved, false) && what == Save::kChanged) {
      continue;
    }
    const Position from = std::max(first_, (first_page + i) * kPageEntries);
    const Position to = std::min(end_, (first_page + i + 1) * kPageEntries);
    bytes.clear();
    ByteWriter out(bytes);
    out.u64(from);
    for (Position position = from; position < to; ++position) {
      out.u64(pages_[i].entries[entry_index(position)].hash);
      out.i64(value(position));
    }
    rows.put(rows_.numbered(first_page + i), bytes);
  }
  stored_first_ = first_;
  stored_end_ = end_;
}

bool RecentTable::restore(std::string_view bytes) {
  ByteReader in(bytes);
  const Position position = in.u64();
  if (position > Position{1} << 62U) {
    return false;
  }
  std::vector<Entry>& entries = restoring_[position];
  entries.clear();
  while (!in.at_end()) {
    entries.push_back({in.u64(), in.i64()});
  }
  end_ = std::max(end_, position + entries.size());
  return in.ok();
}

void RecentTable::restored() {
  const Position end = end_;
  const Position floor = end - std::min<Position>(end, kMostEntries);
  std::erase_if(restoring_, [&](const auto& page) {
    return page.second.empty() || page.first + page.second.size() <= floor;
  });
  first_ = restoring_.empty() ? end : std::max(floor, restoring_.begin()->first);
  // A page that was lost leaves blank entries, so that the others keep their positions.
  for (end_ = first_; end_ < end;) {
    const auto& [from, entries] = *std::prev(restoring_.upper_bound(end_));
    const Entry found =
        end_ - from < entries.size() ? entries[static_cast<std::size_t>(end_ - from)] : Entry();
    append(found.hash, found.value);
    pages_.back().unsaved = false;
  }
  if (first_ == end_ && first_ % kPageEntries != 0) {
    pages_.emplace_back();
  }
  restoring_.clear();
  stored_first_ = first_;
  stored_end_ = end_;
}

}  // namespace weir::engine
