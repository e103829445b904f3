#include "plan/schedule.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/value_text.h"
#include "plan/compiler.h"
#include "plan/table_rows.h"

namespace weir::plan {
namespace {

Status read_times_cell(Value cell, std::vector<TimetableEntry>& entries) {
  if (cell.is(Type::kList)) {
    for (const Value item : cell.as_list()) {
      if (Status read = read_times_cell(item, entries); !read) {
        return read;
      }
    }
    return {};
  }
  const std::string text = cell.is_null() ? "" : to_text(cell);
  bool follows_weekdays = false;
  for (std::string_view rest = text; !trim(rest).empty();) {
    const std::string_view part = rest.substr(0, rest.find_first_of(",;\n"));
    const Result<TimetableEntry> entry = parse_timetable_entry(trim(part));
    if (!entry) {
      return entry.error();
    }
    if (follows_weekdays && part.find(':') != std::string_view::npos) {
      return Error{
          fmt::format("it is unclear whether the hours of `{}` are also for the days before it; "
                      "give each day its hours, or put `;` after whole days",
                      trim(part))};
    }
    follows_weekdays = rest.substr(part.size()).starts_with(',') &&
                       part.find_first_of("0123456789") == std::string_view::npos;
    entries.push_back(*entry);
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
  }
  return {};
}

}  // namespace

Status read_times(const Table& table, const TableRows& rows, std::vector<TimetableEntry>& entries) {
  Status first;
  Arena arena;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Arena::Scope scope(arena);
    const Value row = rows.row(index, arena);
    if (const Status read = read_times_cell(row.member(kTimesColumn), entries); !read && first) {
      first = Error{fmt::format("in `{}` for `{}`, {}", kTimesColumn, label_of_row(table, row),
                                read.error().message)};
    }
  }
  return first;
}

Schedule compile_schedule(const draft::Schedule& draft, Compiler& compiler) {
  Schedule schedule = draft.settings;
  if (draft.table) {
    schedule.table = find_table(*draft.table, compiler);
  }
  if (schedule.table) {
    compiler.columns().note_times(*schedule.table);
  }
  return schedule;
}

std::optional<std::size_t> find_schedule(const draft::Name& name, Compiler& compiler) {
  std::vector<std::string_view> known;
  for (const draft::Schedule& schedule : compiler.draft().schedules) {
    if (schedule.settings.name == name.text) {
      return known.size();
    }
    known.emplace_back(schedule.settings.name);
  }
  if (!compiler.draft().doubtful) {
    compiler.error(name.origin, fmt::format("unknown schedule `{}`", name.text),
                   known.empty() ? "define it under `schedules`" : suggest_among(name.text, known));
  }
  return std::nullopt;
}

}  // namespace weir::plan
