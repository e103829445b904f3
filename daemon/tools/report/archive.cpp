#include "report/archive.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/json_parser.h"
#include "base/text.h"
#include "base/value_text.h"
#include "control/protocol.h"
#include "explain/words.h"

namespace weir::report {
namespace {

constexpr std::size_t kAnyDepth = 2048;

std::vector<std::string> texts_of(Value list) {
  std::vector<std::string> texts;
  for (const Value item : explain::items_of(list)) {
    texts.push_back(to_text(item));
  }
  return texts;
}

TableSubject subject_of(Value table) {
  TableSubject subject{.name = explain::text_in(table, "table"),
                       .key_fields = texts_of(table.member("key")),
                       .is_windowed = table.member("windowed") == Value::boolean(true),
                       .unrelated = texts_of(table.member("unrelated"))};
  for (const Value listed : explain::items_of(table.member("listed"))) {
    Key& key = subject.listed.emplace_back();
    for (const std::string& field : subject.key_fields) {
      key.push_back(key_part(listed.member(field)));
    }
  }
  return subject;
}

}  // namespace

// A row stores a boolean as 0 or 1.
std::string key_part(Value value) {
  if (value.is(Type::kBool)) {
    return value.as_bool() ? "1" : "0";
  }
  return value.is_null() ? "" : to_text(value);
}

std::string key_label(const Key& key) { return fmt::format("{}", fmt::join(key, "/")); }

std::string Archive::request(control::UnstoredParts parts) {
  return control::request_line("unstored", {{"open", Value::boolean(parts.open)},
                                            {"subjects", Value::boolean(parts.subjects)}});
}

Result<Archive> Archive::open(const std::string& state_folder, Value unstored) {
  auto reader = store::HistoryReader::open(store::real_files(), state_folder);
  if (!reader) {
    return reader.error();
  }
  Archive archive;
  archive.reader_ = std::move(*reader);
  archive.lay_over(unstored);
  archive.add_unconfigured_tables();
  return archive;
}

void Archive::lay_over(Value unstored) {
  using explain::items_of;
  using explain::text_in;
  for (const Value table : items_of(unstored.member("tables"))) {
    tables_.push_back(subject_of(table));
    reader_->expect({.table = tables_.back().name,
                     .windows_grow = table.member("windows_grow") == Value::boolean(true)},
                    items_of(table.member("fields")));
  }
  JsonParser parser(kAnyDepth);
  Arena arena;
  const auto add_each = [&](std::string_view list, auto add) {
    for (const Value row : items_of(unstored.member(list))) {
      const Arena::Scope scope(arena);
      const auto fields = parser.parse(text_in(row, "record"), arena);
      const Value time = row.member("microseconds");
      if (fields && fields->is(Type::kMap) && time.is(Type::kInt)) {
        (*reader_.*add)({text_in(row, "table"), text_in(row, "id"), text_in(row, "series"),
                         time.as_int(), row.member("revision") == Value::boolean(true), *fields});
      }
    }
  };
  add_each("queued", &store::HistoryReader::add_queued);
  add_each("open", &store::HistoryReader::add_open);
  for (const Value waiting : items_of(unstored.member("log"))) {
    const Value id = waiting.member("id");
    if (const Value time = waiting.member("microseconds");
        id.is(Type::kInt) && time.is(Type::kInt)) {
      reader_->add_waiting(
          {static_cast<std::uint64_t>(id.as_int()), time.as_int(), text_in(waiting, "entry")});
    }
  }
  is_complete_ = unstored.member("complete") != Value::boolean(false);
}

// A window's result starts with its key's fields.
void Archive::add_unconfigured_tables() {
  for (const std::string& name : reader_->table_names()) {
    if (table(name)) {
      continue;
    }
    std::vector<std::string> fields = reader_->fields_of(name);
    const auto bounds = std::ranges::find(fields, "window_start");
    const bool is_windowed = bounds != fields.end();
    fields.erase(is_windowed ? bounds : fields.begin(), fields.end());
    std::erase(fields, "window");
    tables_.push_back({name, std::move(fields), is_windowed});
  }
}

Result<const TableSubject*> Archive::table(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const TableSubject& each : tables_) {
    if (equal_ignoring_case(each.name, name)) {
      return &each;
    }
    names.push_back(each.name);
  }
  return Error{fmt::format(
      "the history has no table '{}'; {}{}", printable(name),
      names.empty() ? "no pipeline has a `table` output" : "there are: ", fmt::join(names, ", "))};
}

Status Archive::read_log(const std::function<bool(const store::LogEntry&)>& wanted,
                         const std::function<bool(const store::LogEntry&, Value fields)>& take) {
  JsonParser parser(kAnyDepth);
  Arena arena;
  bool is_sound = true;
  Status read = reader_->read_log([&](const store::LogEntry& entry) {
    if (!wanted(entry)) {
      return true;
    }
    const Arena::Scope scope(arena);
    const auto fields = parser.parse(entry.json, arena);
    is_sound = fields && fields->is(Type::kMap);
    return is_sound && take(entry, *fields);
  });
  return is_sound ? std::move(read) : Error{"an entry of the alarm log is damaged"};
}

}  // namespace weir::report
