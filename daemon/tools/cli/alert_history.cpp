#include "cli/alert_history.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "base/time_text.h"
#include "cli/archive.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/wording.h"
#include "report/event_words.h"

namespace weir::cli {
namespace {

Table entry_table() { return Table({"AT", "SUBJECT", "KEY", "EVENT", "SEVERITY", "ID", "NOTES"}); }

std::vector<Table::Cell> entry_cells(Value entry) {
  const std::string by = entry.member("by").is_null() ? "" : who_and_why(entry);
  const std::string details = report::event_details(
      entry, [](Time time) { return format_time(floor_div(time, kSecond) * kSecond); });
  return {time_text(entry.member("at")),
          report::event_subject(entry),
          report::event_key(entry),
          text_in(entry, "event"),
          {text_in(entry, "severity"), severity_tone(entry)},
          text_in(entry, "alert_id"),
          details + (details.empty() || by.empty() ? "" : "; ") + by};
}

std::string latest_notices_table(Value result) {
  Table table = entry_table();
  for (const Value entry : items_of(result.member("history"))) {
    table.add(entry_cells(entry));
  }
  return table.empty() ? "No alert has been raised yet\n" : table.render();
}

using EntryFilter = std::function<bool(const store::LogEntry&)>;

Status print_entries_as_json(report::Archive& archive, const EntryFilter& wanted) {
  std::string_view separator;
  print(R"({"history":[)");
  Status read = archive.read_log(wanted, [&](const store::LogEntry& entry, Value /*fields*/) {
    return print(std::exchange(separator, ",")) && print_json(entry.json);
  });
  if (read) {
    print(fmt::format("],\"complete\":{}}}\n", archive.is_complete()));
  }
  return read;
}

// In pages, each aligned by itself, so that a long log needs little memory.
Status print_entries_as_table(report::Archive& archive, const EntryFilter& wanted) {
  constexpr std::size_t kPageEntries = 10'000;
  Table table = entry_table();
  std::size_t count = 0;
  Status read = archive.read_log(wanted, [&](const store::LogEntry& /*entry*/, Value fields) {
    table.add(entry_cells(fields));
    return ++count % kPageEntries != 0 || print(std::exchange(table, entry_table()).render());
  });
  print(read && count == 0 ? "Nothing happened in that time\n" : table.render());
  return read;
}

}  // namespace

Exit run_alert_history(const Arguments& arguments) {
  if (!arguments.has(kHistorySinceOption) && !arguments.has(kHistoryUntilOption)) {
    const std::string request =
        control::request_line("alerts", {{"history", Value::boolean(true)}});
    return show(arguments, ask_or_recall(arguments, request), latest_notices_table);
  }
  const Result<Time> since = time_or_age(arguments, kHistorySinceOption);
  const Result<Time> until =
      arguments.has(kHistoryUntilOption) ? time_or_age(arguments, kHistoryUntilOption) : kNever;
  if (!since || !until) {
    return fail(Exit::kUsage, (since ? until : since).error().message);
  }
  Result<report::Archive> archive = open_archive(arguments);
  if (!archive) {
    return fail(Exit::kFailure, archive.error().message);
  }
  const auto wanted = [&](const store::LogEntry& entry) {
    return *since <= entry.time && entry.time < *until;
  };
  const Status read = arguments.has(kJsonOption) ? print_entries_as_json(*archive, wanted)
                                                 : print_entries_as_table(*archive, wanted);
  return read ? Exit::kSuccess : fail(Exit::kFailure, printable(read.error().message, 1000));
}

}  // namespace weir::cli
