#include "input/command_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/json_parser.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"

namespace weir::input {
namespace {

using Verb = engine::Command::Verb;

constexpr auto kVerbNames = std::to_array<std::string_view>(
    {"ack", "shelve", "forget", "dismiss", "set", "pause", "resume"});
constexpr std::size_t kDeepestCommand = 4;

std::string text_field(Value request, std::string_view name) {
  const Value value = request.member(name);
  return value.is_null() ? "" : to_text(value);
}

Status read_length(Value request, engine::Command& command) {
  const std::string length = text_field(request, "for");
  if (command.verb != Verb::kShelve) {
    return length.empty() ? Status() : Error{"only `shelve` takes `for`"};
  }
  if (length.empty()) {
    return Error{"`shelve` needs `for`: a duration such as 2h, or 0 to unshelve"};
  }
  const Result<Duration> parsed = parse_duration(length);
  if (!parsed) {
    return Error{"`for`: " + parsed.error().message};
  }
  command.length = *parsed;
  return {};
}

// A zone is never guessed, or the alarm would be held back at the wrong hours.
Status read_start(Value request, engine::Command& command) {
  const Value at = request.member("at");
  if (at.is_absent()) {
    return {};
  }
  if (command.verb != Verb::kShelve) {
    return Error{"only `shelve` takes `at`"};
  }
  const std::optional<TimeReading> start = read_time(at);
  if (!start || start->zone_assumed) {
    return Error{"`at` must be a time with its zone, such as 2026-03-10T08:00:00+01:00"};
  }
  command.at = start->time;
  return {};
}

// A sender's template that lacks its value must not turn a command for one alarm into one for all.
Status check_aim(Value request, const engine::Command& command) {
  if (!request.member("key").is_absent() && request.member("key").is_null()) {
    return Error{"`key` is null; leave it out to mean every key"};
  }
  if (!request.member("alert_id").is_absent() && command.alert_id.empty()) {
    return Error{"`alert_id` is empty"};
  }
  if (command.target.empty() && command.alert_id.empty()) {
    return Error{"name an alert, a pipeline or an alert_id"};
  }
  return {};
}

Status read_aim(Value request, engine::Command& command) {
  if (command.verb == Verb::kPause || command.verb == Verb::kResume) {
    const Status known = check_fields(request, {"pipeline", "by", "why"});
    return known && command.target.empty() ? Status(Error{"name a `pipeline`"}) : known;
  }
  Status status =
      check_fields(request, {"alert", "pipeline", "key", "alert_id", "for", "at", "by", "why"});
  status = status ? read_length(request, command) : status;
  status = status ? read_start(request, command) : status;
  return status ? check_aim(request, command) : status;
}

bool is_one_value(Value value) { return !value.is(Type::kList) && !value.is(Type::kMap); }

// What Command::cells holds.
Result<Value> cells_to_set(Value values, Value reset) {
  const bool resets = !reset.is_null() && reset != Value::boolean(false);
  if (resets != values.is_null()) {
    return Error{"`set` takes either `values` or `reset: true`"};
  }
  if (reset == Value::boolean(true)) {
    return Value::list({});
  }
  if (resets) {
    const bool names_columns = reset.is(Type::kList) && !reset.as_list().empty() &&
                               std::ranges::all_of(reset.as_list(), is_one_value);
    return names_columns ? Result<Value>(reset)
                         : Error{"`reset` must be true, or a list of columns"};
  }
  const bool names_cells = values.is(Type::kMap) && !values.as_map().empty() &&
                           std::ranges::all_of(values.as_map(), is_one_value, &Member::value);
  return names_cells ? Result<Value>(values)
                     : Error{"`values` must map columns to values, as in {\"high\": -12}"};
}

Status read_cells(Value request, engine::Command& command) {
  if (Status known = check_fields(request, {"table", "key", "values", "reset", "by", "why"});
      !known) {
    return known;
  }
  command.target = text_field(request, "table");
  if (command.target.empty() || !command.key) {
    return Error{"`set` needs a `table` and a `key`"};
  }
  const Result<Value> cells = cells_to_set(request.member("values"), request.member("reset"));
  if (!cells) {
    return cells.error();
  }
  ByteWriter(command.cells).value(*cells);
  return {};
}

// Such as ` high=-12`, or ` --reset high`.
std::string cells_text(const engine::Command& command) {
  Arena arena;
  const Value cells = ByteReader(command.cells).value(arena);
  std::string text = cells.is(Type::kList) ? " --reset" : "";
  if (cells.is(Type::kList)) {
    for (const Value column : cells.as_list()) {
      text += " " + printable(to_text(column));
    }
  } else if (cells.is(Type::kMap)) {
    for (const Member& cell : cells.as_map()) {
      text += " " + printable(cell.name) + "=" + printable(to_text(cell.value));
    }
  }
  return text;
}

Status read_verb_fields(Value request, engine::Command& command) {
  switch (command.verb) {
    case Verb::kDismiss:
      return check_fields(request, {"by", "why"});
    case Verb::kSet:
      return read_cells(request, command);
    default:
      return read_aim(request, command);
  }
}

}  // namespace

std::optional<Verb> verb_named(std::string_view name) {
  const auto* found = std::ranges::find(kVerbNames, name);
  if (found == kVerbNames.end()) {
    return std::nullopt;
  }
  return static_cast<Verb>(found - kVerbNames.begin());
}

std::optional<std::string> key_selector(Value key) {
  if (!key.is(Type::kMap)) {
    return key.is_null() ? std::nullopt : std::optional(to_text(key));
  }
  std::string selector;
  for (const Member& field : key.as_map()) {
    selector +=
        fmt::format("{}{}={}", selector.empty() ? "" : ",", field.name, to_text(field.value));
  }
  return selector.empty() ? std::nullopt : std::optional(selector);
}

Status check_fields(Value request, std::initializer_list<std::string_view> known) {
  for (const Member& field : request.as_map()) {
    if (field.name != "version" && field.name != "command" &&
        std::ranges::find(known, field.name) == known.end()) {
      return Error{"there is no field `" + printable(field.name, 40) + "`"};
    }
  }
  return {};
}

Result<engine::Command> read_command(Value request, std::string_view sender) {
  const std::optional<Verb> verb = verb_named(text_field(request, "command"));
  if (!verb) {
    return Error{"`command` must be ack, shelve, forget, dismiss, set, pause or resume"};
  }
  const auto text_or = [&](std::string_view name, std::string_view otherwise) {
    const std::string text = text_field(request, name);
    return text.empty() ? std::string(otherwise) : text;
  };
  engine::Command command{.verb = *verb,
                          .target = text_or("alert", text_field(request, "pipeline")),
                          .key = key_selector(request.member("key")),
                          .alert_id = text_field(request, "alert_id"),
                          .who = text_or("by", sender),
                          .why = text_field(request, "why")};
  const Status status = read_verb_fields(request, command);
  if (!status) {
    return status.error();
  }
  return command;
}

Result<engine::Command> read_command(const MessageInput& message) {
  if (message.retained) {
    return Error{"it is retained, so it would come again with every connection"};
  }
  if (message.payload.size() > kLongestCommand) {
    return Error{fmt::format("it has more than {} bytes", kLongestCommand)};
  }
  Arena arena;
  const auto request = JsonParser(kDeepestCommand).parse(message.payload, arena);
  if (!request || !request->is(Type::kMap)) {
    return Error{"it is not a JSON object"};
  }
  if (const Value version = request->member("version");
      !version.is_null() && version != Value::integer(1)) {
    return Error{"its `version` is not 1"};
  }
  return read_command(*request, "mqtt:" + std::string(message.broker));
}

std::string describe_command(const engine::Command& command, std::size_t changed) {
  std::string text(kVerbNames.at(static_cast<std::size_t>(command.verb)));
  for (const std::string& word : {command.target, command.key.value_or(""), command.alert_id}) {
    text += word.empty() ? "" : " " + printable(word);
  }
  text += cells_text(command);
  if (command.verb == Verb::kShelve) {
    text += " for " + format_duration(command.length);
    text += command.at ? " at " + format_time(*command.at) : "";
  }
  return fmt::format("{} by {}{}: {} changed", text, printable(command.who),
                     command.why.empty() ? "" : " (" + printable(command.why) + ")", changed);
}

}  // namespace weir::input
