#include "engine/tables.h"

#include <algorithm>
#include <utility>

#include "engine/rows.h"

namespace weir::engine {
namespace {

bool is_in_the_plan(const plan::Table& table) { return table.kind == plan::Table::Kind::kRows; }

Fingerprint meaning_of_key(const plan::Table& table) {
  Fingerprint meaning;
  for (const std::string& column : table.key) {
    meaning = meaning.with(column);
  }
  return meaning;
}

}  // namespace

Tables::Tables(std::span<const plan::Table> plans) {
  for (const plan::Table& table : plans) {
    entries_.push_back({&table, is_in_the_plan(table) ? table.rows : nullptr});
  }
}

bool Tables::set(std::size_t table, Rows rows) {
  Entry& entry = entries_[table];
  if (entry.rows && entry.rows->bytes() == rows->bytes()) {
    return false;
  }
  entry.rows = std::move(rows);
  entry.unsaved = true;
  return true;
}

void Tables::save(bool all, StateSink& sink) {
  for (Entry& entry : entries_) {
    if ((std::exchange(entry.unsaved, false) || all) && entry.rows &&
        !is_in_the_plan(*entry.plan)) {
      std::string bytes;
      ByteWriter(bytes).u64(meaning_of_key(*entry.plan).bits());
      sink.put(RowName{RowKind::kTable, entry.plan->name}.text(),
               bytes.append(entry.rows->bytes()));
    }
  }
}

bool Tables::restore(std::string_view name, std::string_view bytes) {
  ByteReader in(bytes);
  const Fingerprint key(in.u64());
  const auto entry =
      std::ranges::find_if(entries_, [&](const Entry& each) { return each.plan->name == name; });
  if (entry == entries_.end() || is_in_the_plan(*entry->plan) ||
      key != meaning_of_key(*entry->plan)) {
    return in.ok();
  }
  Result<plan::TableRows> rows = plan::TableRows::decode(in.rest(), entry->plan->key);
  if (rows) {
    entry->rows = std::make_shared<const plan::TableRows>(std::move(*rows));
  }
  return static_cast<bool>(rows);
}

}  // namespace weir::engine
