#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/status_text.h"
#include "cli/table.h"
#include "cli/wording.h"
#include "service/status.h"

namespace weir::cli {
namespace {

constexpr Option kRunningOption{
    .name = "running", .help = "Fail if no daemon answers, in place of showing the saved state"};

// A field's name tells how it is shown.
Table::Cell status_cell(Value owner, std::string_view name) {
  const Value value = owner.member(name);
  if (name == "connected") {
    const bool connected = value == Value::boolean(true);
    return {connected ? "connected" : "down", connected ? Tone::kGood : Tone::kBad};
  }
  if (name == "drops") {
    return {pairs_text(value), Tone::kWarning};
  }
  if (name == "alerts_raised") {
    return raised_cell(owner);
  }
  if (name.ends_with("_per_second")) {
    return rate_text(value);
  }
  return name.ends_with("_bytes") ? size_text(value) : text_in(owner, name);
}

std::string part_table(Value status, service::StatusPart part) {
  std::erase_if(part.fields,
                [](const service::StatusField& field) { return field.column.empty(); });
  std::vector<std::string> headings(part.fields.size());
  std::ranges::transform(part.fields, headings.begin(), &service::StatusField::column);
  Table table(headings);
  for (const Value owner : items_of(status.member(part.name))) {
    std::vector<Table::Cell> row;
    row.reserve(part.fields.size());
    for (const service::StatusField& field : part.fields) {
      row.push_back(status_cell(owner, field.name));
    }
    table.add(std::move(row));
  }
  return table.render();
}

std::string queues_and_disk(Value status) {
  Table table;
  table.add({{"Outputs", Tone::kStrong},
             fmt::format("{} published, {} queued ({})", text_in(status, "published"),
                         text_in(status, "queued"), size_text(status.member("queued_bytes")))});
  const Value disk = status.member("disk");
  if (disk.is_null()) {
    return table.render();
  }
  table.add({{"Input", Tone::kStrong},
             fmt::format("{} waiting, {} matched no source, {} redelivered",
                         size_text(status.member("backlog_bytes")), text_in(status, "unmatched"),
                         text_in(status, "redeliveries"))});
  const double a_day = number_in(disk, "bytes_per_second") * to_seconds(kDay);
  // In the first minute, this would take the writes of the start for a day's habit.
  const std::string lately = number_in(status, "uptime") < to_seconds(kMinute)
                                 ? ""
                                 : " (lately " + size_text(Value::real(a_day)) + " a day)";
  const std::string free = size_text(disk.member("free_bytes"));
  table.add({{"Disk", Tone::kStrong},
             fmt::format("{} written{}, journal {}{}", size_text(disk.member("bytes_written")),
                         lately, size_text(disk.member("journal_bytes")),
                         free.empty() ? "" : ", " + free + " free")});
  const std::string age = span_text(disk.member("snapshot_age"));
  table.add({{"Snapshot", Tone::kStrong}, age.empty() ? "none yet" : age + " ago"});
  return table.render();
}

std::string problem_list(Value status) {
  std::string text;
  for (const Value problem : items_of(status.member("problems"))) {
    text += problem_line(problem) + "  " + paint(text_in(problem, "advice")) + "\n";
  }
  return text.empty() ? paint("No problems", Tone::kGood) + "\n" : text;
}

std::string status_page(Value status) {
  std::string page = headline(status);
  const auto add = [&](const std::string& text) { page += text.empty() ? "" : "\n" + text; };
  for (const service::StatusPart& part : service::status_parts()) {
    add(part_table(status, part));
  }
  add(queues_and_disk(status));
  add(problem_list(status));
  return page;
}

Exit run_status(const Arguments& arguments) {
  const auto find_out = arguments.has(kRunningOption) ? ask : ask_or_recall;
  return show(arguments, find_out(arguments, control::request_line("status")), status_page);
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "Show brokers, rates, memory and drops, and what to do about each problem",
          .examples = {{"See how the daemon is doing", "weir status"},
                       {"List its problems for a script", "weir status --json | jq .problems"}},
          .options = {kStateDirOption, kRunningOption, kJsonOption},
          .run = run_status};
}

}  // namespace weir::cli
