// The options of an output or an input, from the text that a user wrote to the values that the
// plugin declared.
#pragma once

#include <weir/plugin.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/result.h"
#include "base/value.h"

namespace weir::plugin {

struct OptionProblem {
  std::vector<std::string> path;  // Through the options. Empty for them as a whole.
  std::string message;            // Holds no secret.
};

// The declared options of a plugin's table, which are ended by one with no name.
Result<std::vector<WeirOption>> list_options(const WeirOption* first);
// Null if none has that name.
const WeirOption* find_option(std::span<const WeirOption> declared, std::string_view name);

// `written` is a map of text, lists and maps. `owner` is for messages, as in "the output `file`",
// and relative paths start from `folder`. The result borrows from `written` and `arena`.
Result<Value, std::vector<OptionProblem>> convert_options(std::string_view owner,
                                                          std::span<const WeirOption> declared,
                                                          Value written, const std::string& folder,
                                                          Arena& arena);

// Makes a plugin's own words fit for a log. Words that fill a WeirError may end within a secret.
std::string blank_secrets(std::string_view words, std::span<const WeirOption> declared,
                          Value written);

}  // namespace weir::plugin
