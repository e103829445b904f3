#include "input/seen_ids.h"

#include <algorithm>
#include <limits>
#include <string>

#include "base/bytes.h"

namespace weir::input {
namespace {

constexpr std::uint8_t kIdsRow = 254;
constexpr std::uint64_t kNoBlock = std::numeric_limits<std::uint64_t>::max();

std::string ids_row_name(std::uint64_t block) {
  std::string name;
  ByteWriter out(name);
  out.u8(kIdsRow);
  out.u64(block);
  return name;
}

}  // namespace

bool SeenIds::admit(std::uint64_t id, Time now) {
  const auto [last, is_new] = last_seen_.try_emplace(id, now);
  if (!is_new && now < last->second + kKeptFor) {
    return false;
  }
  last->second = now;
  std::uint64_t number = 0;
  if (!blocks_.empty()) {
    const auto& [newest, entries] = *blocks_.rbegin();
    number = entries.size() < kIdsInBlock ? newest : newest + 1;
  }
  blocks_[number].push_back({id, now});
  first_changed_ = std::min(first_changed_, number);
  while (blocks_.size() > kMostBlocks || blocks_.begin()->second.back().seen + kKeptFor <= now) {
    drop_oldest_block(now);
  }
  return true;
}

void SeenIds::drop_oldest_block(Time now) {
  for (const Entry& entry : blocks_.begin()->second) {
    // The id may have come again since its time was over.
    if (const auto last = last_seen_.find(entry.id);
        last != last_seen_.end() && last->second == entry.seen) {
      last_seen_.erase(last);
      evicted_ += now < entry.seen + kKeptFor ? 1 : 0;
    }
  }
  blocks_.erase(blocks_.begin());
}

void SeenIds::save(bool full, store::Rows& rows) {
  for (const std::uint64_t number : saved_) {
    if (!full && !blocks_.contains(number)) {
      rows.add({store::Section::kRedelivery, ids_row_name(number), std::nullopt});
    }
  }
  saved_.clear();
  for (const auto& [number, entries] : blocks_) {
    saved_.push_back(number);
    if (!full && number < first_changed_) {
      continue;
    }
    std::string bytes;
    ByteWriter out(bytes);
    for (const Entry& entry : entries) {
      out.u64(entry.id);
      out.i64(entry.seen);
    }
    rows.add({store::Section::kRedelivery, ids_row_name(number), bytes});
  }
  first_changed_ = kNoBlock;
}

bool SeenIds::owns(const store::Row& row) {
  return row.name.starts_with(static_cast<char>(kIdsRow));
}

bool SeenIds::restore(const store::Row& row) {
  ByteReader name(row.name.substr(1));
  const std::uint64_t number = name.u64();
  ByteReader in(row.bytes.value_or(""));
  std::vector<Entry> entries;
  while (in.ok() && !in.at_end()) {
    entries.push_back({in.u64(), in.time()});
  }
  if (!name.ok() || !in.ok() || entries.empty() || number > kNoBlock / 2 ||
      std::ranges::count(entries, kNever, &Entry::seen) > 0) {
    return false;
  }
  for (const Entry& entry : entries) {
    Time& last = last_seen_.try_emplace(entry.id, entry.seen).first->second;
    last = std::max(last, entry.seen);
  }
  blocks_[number] = std::move(entries);
  saved_.push_back(number);
  first_changed_ = kNoBlock;
  return true;
}

}  // namespace weir::input
