// What `ack`, `shelve` and `forget` share.
#pragma once

#include <string_view>

#include "base/value.h"
#include "cli/command.h"

namespace weir::cli {

inline constexpr Option kWhyOption{
    .name = "why", .value_name = "TEXT", .help = "The reason, for the history"};
inline constexpr Option kByOption{
    .name = "by", .value_name = "WHO", .help = "Who does this (default: your user's name)"};

inline constexpr std::string_view kCommandWaits =
    "The pipelines are behind; it takes effect after the input that waits\n";

// Adds the options and positionals that pick alarms and say who and why.
Command with_alarm_arguments(Command command);

// Reports as "`done` 2 `noun`s". `length` and `at` are for `shelve`.
Exit send_alarm_command(const Arguments& arguments, std::string_view verb, std::string_view done,
                        std::string_view noun, Value length = Value::absent(),
                        Value at = Value::absent());

}  // namespace weir::cli
