// Operators' commands as JSON, which the control socket and `command_topic` share, and as a log
// line.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"
#include "engine/command.h"
#include "input/input.h"

namespace weir::input {

// In bytes, on `command_topic`.
inline constexpr std::size_t kLongestCommand = 4096;

std::optional<engine::Command::Verb> verb_named(std::string_view name);

// Command::key for a key given as text, a number, or a map of its fields. None for null or `{}`.
std::optional<std::string> key_selector(Value key);

// Refuses an object with a field other than these, `version` and `command`. A misspelt one could
// widen a command from one key to all.
Status check_fields(Value request, std::initializer_list<std::string_view> known);

// `sender` stands in for a missing `by`.
Result<engine::Command> read_command(Value request, std::string_view sender);
// The same for a message on `command_topic`.
Result<engine::Command> read_command(const MessageInput& message);

std::string describe_command(const engine::Command& command, std::size_t changed);

}  // namespace weir::input
