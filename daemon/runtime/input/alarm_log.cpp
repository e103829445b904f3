#include "input/alarm_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/json_parser.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/time_text.h"
#include "engine/rows.h"

namespace weir::input {
namespace {

// Rows are restored in the order of their names.
constexpr std::string_view kStoredEntryRows = "log-";
constexpr std::string_view kWaitingEntryRows = "log/";
constexpr std::string_view kDroppedEntriesRow = "unlogged";

constexpr std::size_t kWaitingOverhead = 112;

std::string entry_row_name(std::string_view prefix, std::uint64_t number) {
  return fmt::format("{}{:016x}", prefix, number);
}

void add_entry_row(std::string_view name, const store::LogEntry& entry, store::Rows& rows) {
  std::string bytes;
  ByteWriter out(bytes);
  out.u64(entry.id);
  out.i64(entry.time);
  out.text(entry.json);
  rows.add({store::Section::kService, name, bytes});
}

std::optional<store::LogEntry> read_entry_row(std::string_view bytes) {
  ByteReader in(bytes);
  store::LogEntry entry{in.u64(), in.time(), std::string(in.text())};
  return in.ok() && entry.time != kNever ? std::optional(std::move(entry)) : std::nullopt;
}

// Format 1 kept the last thousand entries as rows of the engine.
std::optional<store::LogEntry> read_engine_entry(std::string_view name, std::string_view json) {
  constexpr std::size_t kDeepestEntry = 1024;
  Arena arena;
  const auto entry = JsonParser(kDeepestEntry).parse(json, arena);
  const std::optional<TimeReading> at = entry ? read_time(entry->member("at")) : std::nullopt;
  if (!at) {
    return std::nullopt;
  }
  return store::LogEntry{stable_hash(json, stable_hash(name)), at->time, std::string(json)};
}

void write_bounded(Value value, JsonWriter& json) {
  constexpr std::size_t kLongestText = 2048;
  if (value.is(Type::kText) && value.as_text().size() > kLongestText) {
    json.text(printable(value.as_text(), kLongestText));
  } else if (value.is(Type::kList) && value.as_list().size() > AlarmLog::kLongestList) {
    json.value(Value::list(value.as_list().first(AlarmLog::kLongestList)));
  } else {
    json.value(value);
  }
}

}  // namespace

bool is_notice_or_action(const store::LogEntry& entry) {
  constexpr auto kEvents = std::to_array<std::string_view>(
      {"raised", "cleared", "acknowledged", "shelved", "unshelved", "forgotten"});
  return std::ranges::find(kEvents, entry.event()) != kEvents.end();
}

store::LogEntry AlarmLog::entry_of(const engine::LogEvent& event) {
  store::LogEntry entry{.time = event.at};
  JsonWriter json(entry.json);
  json.begin_object();
  json.key("at").time(event.at);
  json.key("event").text(event.event);
  for (const Member& field : event.fields) {
    if (!field.value.is_null()) {
      write_bounded(field.value, json.key(field.name));
    }
  }
  json.end_object();
  entry.id = stable_hash(entry.json);
  return entry;
}

void AlarmLog::add(const engine::LogEvent& event, store::Position position, bool is_replay) {
  store::LogEntry entry = entry_of(event);
  const MutexLock lock(mutex_);
  if (std::exchange(position_, position) != position) {
    ids_at_position_.clear();
  }
  while (!ids_at_position_.insert(entry.id).second) {
    entry.id = stable_hash(entry.json, ids_at_position_.size() + entry.id);
  }
  const std::uint64_t dropped = append({std::move(entry), position + 1});
  dropped_ += is_replay ? 0 : dropped;
}

std::uint64_t AlarmLog::append(Waiting waiting) {
  bytes_ += waiting.entry.json.size() + kWaitingOverhead;
  entries_.emplace_hint(entries_.end(), next_number_++, std::move(waiting));
  // While entries wait, the writer has set its time, and need only see whether a batch is full.
  constexpr std::size_t kEntriesBetweenNews = 64;
  if (entries_.size() == 1 || entries_.size() % kEntriesBetweenNews == 0) {
    has_news_ = true;
  }
  std::uint64_t dropped = 0;
  for (; bytes_ > kMostBytes; ++dropped) {
    erase(entries_.begin());
  }
  return dropped;
}

AlarmLog::Entries::iterator AlarmLog::erase(Entries::iterator entry) {
  bytes_ -= entry->second.entry.json.size() + kWaitingOverhead;
  if (entry->first < saved_end_) {
    saved_but_gone_.push_back(entry->first);
  }
  return entries_.erase(entry);
}

void AlarmLog::confirm(store::Position position) {
  const MutexLock lock(mutex_);
  if (position > confirmed_) {
    if (!entries_.empty() && entries_.rbegin()->second.after > confirmed_) {
      has_news_ = true;
    }
    confirmed_ = position;
  }
}

// The positions that follow are those of another journal.
void AlarmLog::drop_unconfirmed() {
  const MutexLock lock(mutex_);
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = std::exchange(entry->second.after, 0) > confirmed_ ? erase(entry) : std::next(entry);
  }
  confirmed_ = 0;
  ids_at_position_.clear();
}

std::size_t AlarmLog::count_ready(std::size_t most, bool only_confirmed) const {
  const MutexLock lock(mutex_);
  std::size_t count = 0;
  for (const auto& [number, waiting] : entries_) {
    if (count == most || (only_confirmed && waiting.after > confirmed_)) {
      break;
    }
    ++count;
  }
  return count;
}

AlarmLog::Batch AlarmLog::oldest(std::size_t most, bool only_confirmed) const {
  const MutexLock lock(mutex_);
  Batch batch{.dropped = dropped_};
  for (const auto& [number, waiting] : entries_) {
    if (batch.entries.size() == most || (only_confirmed && waiting.after > confirmed_)) {
      break;
    }
    batch.entries.push_back(waiting.entry);
    batch.end = number + 1;
    batch.position = std::max<store::Position>(waiting.after, 1) - 1;
  }
  return batch;
}

void AlarmLog::mark_stored(const Batch& batch) {
  const MutexLock lock(mutex_);
  while (!entries_.empty() && entries_.begin()->first < batch.end) {
    erase(entries_.begin());
  }
  dropped_ -= batch.dropped;
}

std::vector<store::LogEntry> AlarmLog::latest(std::size_t most) const {
  const MutexLock lock(mutex_);
  std::vector<store::LogEntry> entries;
  for (auto each = entries_.rbegin(); each != entries_.rend() && entries.size() < most; ++each) {
    entries.push_back(each->second.entry);
  }
  std::ranges::reverse(entries);
  return entries;
}

void AlarmLog::save(bool full, store::Rows& rows) {
  const MutexLock lock(mutex_);
  for (const std::uint64_t number : std::exchange(saved_but_gone_, {})) {
    if (!full) {
      rows.add({store::Section::kService, entry_row_name(kWaitingEntryRows, number), std::nullopt});
    }
  }
  for (auto each = entries_.lower_bound(full ? 0 : saved_end_); each != entries_.end(); ++each) {
    add_entry_row(entry_row_name(kWaitingEntryRows, each->first), each->second.entry, rows);
  }
  saved_end_ = next_number_;
  std::string dropped;
  ByteWriter(dropped).u64(dropped_);
  rows.add({store::Section::kService, kDroppedEntriesRow, dropped});
}

void AlarmLog::pass_on(std::span<const store::LogEntry> stored, store::Rows& rows) {
  for (std::size_t number = 0; number < stored.size(); ++number) {
    add_entry_row(entry_row_name(kStoredEntryRows, number), stored[number], rows);
  }
}

bool AlarmLog::restore(const store::Rows& rows) {
  std::map<std::string, std::optional<store::LogEntry>> found;
  std::uint64_t dropped = 0;
  rows.for_each([&](const store::Row& row) {
    if (!row.bytes) {
      return;
    }
    if (row.section == store::Section::kService &&
        (row.name.starts_with(kStoredEntryRows) || row.name.starts_with(kWaitingEntryRows))) {
      found.emplace(row.name, read_entry_row(*row.bytes));
    } else if (row.section == store::Section::kService && row.name == kDroppedEntriesRow) {
      dropped = ByteReader(*row.bytes).u64();
    } else if (const auto name = engine::RowName::parse(row.name);
               row.section == store::Section::kEngine && name.kind == engine::RowKind::kHistory) {
      found.emplace(entry_row_name("", ByteReader(name.part).u64()),
                    read_engine_entry(row.name, *row.bytes));
    }
  });
  const MutexLock lock(mutex_);
  dropped_ = std::max(dropped_, dropped);
  bool sound = true;
  for (auto& [name, entry] : found) {
    if (entry) {
      append({std::move(*entry)});
    } else {
      sound = false;
    }
  }
  return sound;
}

}  // namespace weir::input
