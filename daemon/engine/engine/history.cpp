#include "engine/history.h"

#include <utility>

namespace weir::engine {
namespace {

constexpr RowName kHistoryRows{RowKind::kHistory};

}  // namespace

void History::add(std::string json) {
  entries_.emplace(end(), std::move(json));
  if (entries_.size() > kMostEntries) {
    if (entries_.begin()->first < stored_end_) {
      dropped_.push_back(entries_.begin()->first);
    }
    entries_.erase(entries_.begin());
  }
}

void History::describe(JsonWriter& json) const {
  json.begin_list();
  for (const auto& [number, entry] : entries_) {
    json.raw(entry);
  }
  json.end_list();
}

void History::save(Save what, StateSink& rows) {
  for (const std::uint64_t number : std::exchange(dropped_, {})) {
    if (what == Save::kChanged) {
      rows.erase(kHistoryRows.numbered(number));
    }
  }
  for (auto entry = entries_.lower_bound(what == Save::kAll ? 0 : stored_end_);
       entry != entries_.end(); ++entry) {
    rows.put(kHistoryRows.numbered(entry->first), entry->second);
  }
  stored_end_ = end();
}

bool History::restore(const RowName& name, std::string_view bytes) {
  ByteReader in(name.part);
  const std::uint64_t number = in.u64();
  if (in.ok()) {
    entries_.emplace(number, bytes);
    stored_end_ = end();
  }
  return in.ok();
}

}  // namespace weir::engine
