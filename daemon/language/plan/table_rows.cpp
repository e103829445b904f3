#include "plan/table_rows.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"
#include "base/value_text.h"

namespace weir::plan {
namespace {

// Each part but the first is followed by its offset, so that `a`, `bc` differs from `ab`, `c`.
void append_key_part(std::string& id, Value part, bool is_first) {
  const std::size_t before = id.size();
  append_text(id, part);
  if (!is_first) {
    ByteWriter(id).count(before);
  }
}

}  // namespace

Result<TableRows> TableRows::with_columns(std::vector<std::string> columns,
                                          std::span<const std::string> key) {
  TableRows rows;
  ByteWriter out(rows.bytes_);
  out.count(columns.size());
  absl::flat_hash_set<std::string_view> distinct;
  for (const std::string& column : columns) {
    if (!distinct.insert(column).second) {
      return Error{fmt::format("two columns are named `{}`", printable(column))};
    }
    out.text(column);
  }
  for (const std::string& part : key) {
    const auto found = std::ranges::find(columns, part);
    if (found == columns.end()) {
      return Error{fmt::format("the key `{}` is not among the columns: {}", part,
                               printable(fmt::to_string(fmt::join(columns, ", "))))};
    }
    rows.key_.push_back(static_cast<std::size_t>(found - columns.begin()));
  }
  rows.columns_ = std::move(columns);
  return rows;
}

Result<TableRows> TableRows::decode(std::string_view bytes, std::span<const std::string> key) {
  ByteReader in(bytes);
  std::vector<std::string> columns(in.count(sizeof(std::uint32_t)));
  std::ranges::generate(columns, [&] { return std::string(in.text()); });
  std::vector<Value> cells(columns.size());
  Result<TableRows> rows = with_columns(std::move(columns), key);
  Arena arena;
  while (rows && !in.at_end()) {
    const Arena::Scope scope(arena);
    std::ranges::generate(cells, [&] { return in.value(arena); });
    if (const Status added = rows->add(cells); !added && in.ok()) {
      return added.error();
    }
  }
  if (!in.ok()) {
    return Error{"its stored rows are damaged"};
  }
  return rows;
}

Status TableRows::add(std::span<const Value> cells) {
  std::string id;
  for (const std::size_t& column : key_) {
    if (cells[column].is_null()) {
      return Error{fmt::format("the key `{}` is empty", columns_[column])};
    }
    append_key_part(id, cells[column], &column == key_.data());
  }
  if (index_.contains(id)) {
    std::vector<std::string> parts;
    parts.reserve(key_.size());
    for (const std::size_t column : key_) {
      parts.push_back(printable(to_text(cells[column])));
    }
    return Error{fmt::format("an earlier row has the same key, `{}`", fmt::join(parts, "/"))};
  }
  const std::size_t offset = bytes_.size();
  ByteWriter out(bytes_);
  for (const Value cell : cells) {
    out.value(cell.present());
  }
  if (bytes_.size() > kMostBytes) {
    bytes_.resize(offset);
    return Error{fmt::format("the rows take more than {} MiB", kMostBytes >> 20)};
  }
  index_.emplace(std::move(id), static_cast<std::uint32_t>(offsets_.size()));
  offsets_.push_back(static_cast<std::uint32_t>(offset));
  return {};
}

Value TableRows::row(std::size_t index, Arena& arena) const {
  ByteReader in(bytes().substr(offsets_[index]));
  const std::span<Member> members = arena.allocate<Member>(columns_.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    members[i] = {columns_[i], in.value(arena)};
  }
  return Value::map(members);
}

Value TableRows::find(std::span<const Value> key, Arena& arena) const {
  static thread_local std::string id;
  id.clear();
  for (const Value& part : key) {
    if (part.is_null()) {
      return {};
    }
    append_key_part(id, part, &part == key.data());
  }
  const auto found = index_.find(id);
  return found == index_.end() ? Value() : row(found->second, arena);
}

}  // namespace weir::plan
