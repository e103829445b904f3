// What the commands that talk to the daemon share.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "cli/command.h"
#include "control/client.h"

namespace weir::cli {

inline constexpr Option kCountOption{
    .name = "count", .value_name = "N", .help = "Stop after this many", .letter = 'n'};
inline constexpr Positional kKeyPositional{
    .name = "KEY",
    .help = "The key's values joined by /, or some of its fields as name=value,name=value",
    .count = Positional::Count::kOptional};

// As fields of a request: absent if not given. They borrow from the arguments.
Value field_of(const Arguments& arguments, const Positional& positional);

// Both fail with a message that names the option. A number with no default defaults to no end.
Result<std::int64_t> positive_number(const Arguments& arguments, const Option& option);
Result<Duration> duration_of(const Arguments& arguments, const Option& option);
// A time, or a duration before now; kFirstTime if the option has no value.
Result<Time> time_or_age(const Arguments& arguments, const Option& option);

control::Answer ask(const Arguments& arguments, std::string_view request);
// With no daemon it asks the saved state, and says so on standard error.
control::Answer ask_or_recall(const Arguments& arguments, std::string_view request);

Exit fail(const control::Failure& failure);

// Prints the result, as JSON or through `render`, or else the failure.
Exit show(const Arguments& arguments, const control::Answer& answer,
          const std::function<std::string(Value result)>& render);

}  // namespace weir::cli
