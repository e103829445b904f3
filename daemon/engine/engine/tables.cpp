#include "engine/tables.h"

#include <algorithm>
#include <utility>

#include "plan/overrides.h"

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

std::string table_row_opening(const plan::Table& table) {
  std::string bytes;
  ByteWriter(bytes).u64(meaning_of_key(table).bits());
  return bytes;
}

std::string encode_overrides(const plan::Table& table, const plan::Overrides& overrides,
                             bool is_outdated) {
  std::string bytes = table_row_opening(table);
  ByteWriter out(bytes);
  out.flag(is_outdated);
  for (const auto& [name, cell] : overrides) {
    for (const std::string& part : name.key) {
      out.text(part);
    }
    out.text(name.column);
    out.value(cell.value.get());
    out.value(cell.hides.get());
    out.text(cell.who);
    out.text(cell.why);
    out.i64(cell.at);
  }
  return bytes;
}

plan::Overrides decode_overrides(const plan::Table& table, ByteReader& in) {
  plan::Overrides overrides;
  Arena arena;
  while (!in.at_end()) {
    const Arena::Scope scope(arena);
    plan::CellName name;
    while (name.key.size() < table.key.size()) {
      name.key.emplace_back(in.text());
    }
    name.column = in.text();
    plan::Override& cell = overrides[name];
    cell.value.assign(in.value(arena));
    cell.hides.assign(in.value(arena));
    cell.who = in.text();
    cell.why = in.text();
    cell.at = in.time();
  }
  return in.ok() ? overrides : plan::Overrides();
}

}  // namespace

Tables::Tables(std::span<const plan::Table> plans) {
  for (const plan::Table& table : plans) {
    entries_.push_back({.plan = &table, .source = is_in_the_plan(table) ? table.rows : nullptr});
    put_in_force(entries_.back());
  }
}

void Tables::put_in_force(Entry& entry) {
  const plan::Table& table = *entry.plan;
  entry.rows = entry.source;
  if (!entry.source) {
    return;  // Its overrides wait for it.
  }
  const std::size_t before = entry.overrides.size();
  std::erase_if(entry.overrides, [&](const auto& each) {
    return !plan::why_ended(table, *entry.source, each.first, each.second).empty();
  });
  if (!table.columns.empty()) {
    Result<plan::TableRows> rows = plan::rows_in_force(table, *entry.source, entry.overrides);
    if (!rows) {
      entry.overrides.clear();
      rows = plan::rows_in_force(table, *entry.source, {});
    }
    if (rows) {
      entry.rows = std::make_shared<const plan::TableRows>(std::move(*rows));
    }
  }
  entry.overrides_unsaved = entry.overrides_unsaved || entry.overrides.size() != before;
}

void Tables::mark_outdated(std::size_t table) {
  entries_[table].is_outdated = true;
  entries_[table].overrides_unsaved = true;
}

bool Tables::set_source(std::size_t table, Rows source) {
  Entry& entry = entries_[table];
  if (std::exchange(entry.is_outdated, false)) {
    entry.overrides_unsaved = true;
  } else if (entry.source && entry.source->bytes() == source->bytes()) {
    return false;
  }
  entry.source = std::move(source);
  entry.source_unsaved = true;
  put_in_force(entry);
  return true;
}

Status Tables::set_overrides(std::size_t table, plan::Overrides overrides) {
  Entry& entry = entries_[table];
  Result<plan::TableRows> rows = plan::rows_in_force(*entry.plan, *entry.source, overrides);
  if (!rows) {
    return rows.error();
  }
  entry.rows = std::make_shared<const plan::TableRows>(std::move(*rows));
  entry.overrides = std::move(overrides);
  entry.overrides_unsaved = true;
  return {};
}

void Tables::save(bool all, StateSink& sink) {
  for (Entry& entry : entries_) {
    const plan::Table& table = *entry.plan;
    if ((std::exchange(entry.source_unsaved, false) || all) && entry.source &&
        !is_in_the_plan(table)) {
      sink.put(RowName{RowKind::kTable, table.name}.text(),
               table_row_opening(table).append(entry.source->bytes()));
    }
    if (!std::exchange(entry.overrides_unsaved, false) && !all) {
      continue;
    }
    const std::string name = RowName{RowKind::kOverrides, table.name}.text();
    if (!entry.overrides.empty() || entry.is_outdated) {
      sink.put(name, encode_overrides(table, entry.overrides, entry.is_outdated));
    } else if (!all) {
      sink.erase(name);
    }
  }
}

bool Tables::restore(const RowName& name, std::string_view bytes) {
  ByteReader in(bytes);
  const Fingerprint key(in.u64());
  const auto entry = std::ranges::find_if(
      entries_, [&](const Entry& each) { return each.plan->name == name.owner; });
  if (entry == entries_.end() || key != meaning_of_key(*entry->plan)) {
    return in.ok();
  }
  if (name.kind == RowKind::kOverrides) {
    entry->is_outdated = in.flag() && !is_in_the_plan(*entry->plan);
    entry->overrides = decode_overrides(*entry->plan, in);
  } else if (!is_in_the_plan(*entry->plan)) {
    Result<plan::TableRows> rows = plan::TableRows::decode(in.rest(), entry->plan->key);
    if (!rows) {
      return false;
    }
    entry->source = std::make_shared<const plan::TableRows>(std::move(*rows));
  }
  put_in_force(*entry);
  return in.ok();
}

}  // namespace weir::engine
