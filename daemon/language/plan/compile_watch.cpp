// The `watch` of an alert or a switch.
#include <fmt/format.h>

#include <algorithm>

#include "base/value_text.h"
#include "plan/compiler.h"

namespace weir::plan {
namespace {

// Keys are compared as text, so the type only decides how a notice prints a key never seen.
Value watched_value(const draft::WatchedKey::Part& part, const std::string& field,
                    const Flow& flow) {
  const Value number = parse_number(part.text);
  const bool is_number = !part.quoted && !flow.levels.contains(field) && number.is_number() &&
                         to_text(number) == part.text;
  return is_number ? number : Value::text(part.text);
}

std::optional<KeptValues> watched_key(const draft::WatchedKey& watched, const Flow& flow) {
  const std::vector<std::string>& key = flow.stream.key;
  if (watched.parts.size() != key.size()) {
    return std::nullopt;
  }
  std::vector<Value> values;
  for (const std::string& field : key) {
    const auto part = std::ranges::find_if(watched.parts, [&](const auto& candidate) {
      return candidate.name == field || candidate.name.empty();
    });
    if (part == watched.parts.end()) {
      return std::nullopt;
    }
    values.push_back(watched_value(*part, field, flow));
  }
  return KeptValues(values);
}

}  // namespace

std::vector<KeptValues> compile_watch(std::span<const draft::WatchedKey> written, const Flow& flow,
                                      Compiler& compiler) {
  const std::vector<std::string>& key = flow.stream.key;
  std::vector<KeptValues> keys;
  for (const draft::WatchedKey& watched : written) {
    if (std::optional<KeptValues> values = watched_key(watched, flow)) {
      keys.push_back(std::move(*values));
    } else if (!flow.doubtful && flow.mixed_devices.empty()) {
      compiler.error(watched.origin, "this does not fit the pipeline's key, " + key_text(key),
                     key.empty() ? "give the pipeline a key with `by`, or watch its one key as {}"
                                 : fmt::format("write {{{}: ...}}", fmt::join(key, ": ..., ")));
    }
  }
  return keys;
}

// Each key field is the column of its name, or else the one key column.
std::optional<WatchedTable> compile_watched_table(const draft::Name& name, const Flow& flow,
                                                  Compiler& compiler) {
  const std::optional<std::size_t> table = find_table(name, compiler);
  if (!table || flow.doubtful || !flow.mixed_devices.empty()) {
    return std::nullopt;
  }
  const std::vector<std::string>& columns = compiler.draft().tables[*table].settings.key;
  const std::vector<std::string>& key = flow.stream.key;
  const bool single = columns.size() == 1 && key.size() == 1;
  WatchedTable watched{.table = *table};
  for (const std::string& field : key) {
    if (single || std::ranges::count(columns, field) > 0) {
      watched.parts.push_back({single ? columns.front() : field, flow.levels.contains(field)});
    }
  }
  if (key.empty() || watched.parts.size() != key.size()) {
    compiler.error(name.origin,
                   fmt::format("the key of `{}`, {}, does not give the pipeline's key, {}",
                               name.text, key_text(columns), key_text(key)),
                   "name each of the pipeline's key fields in the table's `key`");
  }
  return watched;
}

}  // namespace weir::plan
