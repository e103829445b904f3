// The routes that show and change the cells of tables.
#include <array>
#include <deque>

#include "base/value_text.h"
#include "console/archive_access.h"
#include "console/routes.h"
#include "explain/back_test.h"
#include "explain/words.h"
#include "input/command_text.h"

namespace weir::console {
namespace {

constexpr std::int64_t kRowsOnAPage = 50;
constexpr std::size_t kChangesListed = 200;
constexpr std::size_t kAlarmsListed = 50;

control::Outcome ask_table(Value request, const Context& context) {
  return context.daemon.look(control::request_line(
      "table", {{"table", request.member("table")},
                {"search", request.member("search")},
                {"changed", Value::boolean(!explain::text_in(request, "changed").empty())},
                {"skip", parse_number(explain::text_in(request, "skip"))},
                {"limit", Value::integer(kRowsOnAPage)}}));
}

std::string set_line(Value request) {
  return control::request_line("set", {{"table", request.member("table")},
                                       {"key", request.member("key")},
                                       {"values", request.member("values")},
                                       {"reset", request.member("reset")},
                                       {"why", request.member("why")},
                                       {"by", operator_of(request)}});
}

control::Outcome set_cells(Value request, const Context& context) {
  return context.daemon.act(set_line(request));
}

Result<std::string> try_cells(Value request, const std::string& state_folder) {
  const Result<control::Document> line = control::Document::parse(set_line(request));
  const Result<engine::Command> command =
      line ? input::read_command(line->root(), "") : line.error();
  if (!command) {
    return command.error();
  }
  return explain::back_test_set({.state_folder = state_folder,
                                 .since = beginning_of(request),
                                 .limit = kAlarmsListed,
                                 .only_its_row = true},
                                *command);
}

// The latest entries of the alarm log about a table's rows whose keys hold `search`, oldest first.
Result<std::string> list_cell_changes(Value request, const std::string& state_folder) {
  Result<report::Archive> archive = open_archive(state_folder);
  if (!archive) {
    return archive.error();
  }
  const std::string table = explain::text_in(request, "table");
  const std::string search = explain::text_in(request, "search");
  std::deque<std::string> latest;
  std::uint64_t matched = 0;
  const Status read = archive->read_log(
      [](const store::LogEntry& entry) { return entry.event() == "limit_changed"; },
      [&](const store::LogEntry& entry, Value fields) {
        if (explain::text_in(fields, "table") == table &&
            explain::text_in(fields, "key").find(search) != std::string::npos) {
          latest.push_back(entry.json);
          if (++matched > kChangesListed) {
            latest.pop_front();
          }
        }
        return true;
      });
  if (!read) {
    return read.error();
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  control::write_count(json, "matched", matched);
  json.key("changes").begin_list();
  for (const std::string& entry : latest) {
    json.raw(entry);
  }
  json.end_list();
  json.end_object();
  return text;
}

constexpr auto kLimitRoutes = std::to_array<Route>({
    {.name = "table", .needs = Right::kLook, .answer = ask_table},
    {.name = "changes", .needs = Right::kLook, .job = list_cell_changes},
    {.name = "tryset", .needs = Right::kAct, .job = try_cells},
    {.name = "set", .needs = Right::kAct, .answer = set_cells},
});

}  // namespace

std::span<const Route> limit_routes() { return kLimitRoutes; }

}  // namespace weir::console
