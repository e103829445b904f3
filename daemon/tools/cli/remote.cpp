#include "cli/remote.h"

#include <fmt/core.h>

#include <limits>

#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/wording.h"

namespace weir::cli {

Value field_of(const Arguments& arguments, const Positional& positional) {
  const std::span<const std::string> given = arguments.values(positional);
  return given.empty() ? Value::absent() : Value::text(given.front());
}

Result<std::int64_t> positive_number(const Arguments& arguments, const Option& option) {
  if (!arguments.has(option) && option.default_value.empty()) {
    return std::numeric_limits<std::int64_t>::max();
  }
  const Value number = parse_number(arguments.value(option));
  if (!number.is(Type::kInt) || number.as_int() < 1) {
    return Error{fmt::format("--{} needs a whole number above 0", option.name)};
  }
  return number.as_int();
}

Result<Duration> duration_of(const Arguments& arguments, const Option& option) {
  Result<Duration> duration = parse_duration(arguments.value(option));
  if (!duration) {
    return Error{fmt::format("--{}: {}", option.name, printable(duration.error().message))};
  }
  return duration;
}

Result<Time> time_or_age(const Arguments& arguments, const Option& option) {
  if (!arguments.has(option) && option.default_value.empty()) {
    return kFirstTime;
  }
  const std::string text = arguments.value(option);
  if (const Result<Duration> ago = parse_duration(text)) {
    return os::wall_now() - *ago;
  }
  // A bare number is more likely a duration without its unit than an epoch time.
  const bool is_bare = text.find_first_not_of("0123456789.") == std::string::npos;
  if (const std::optional<TimeReading> time = read_time(Value::text(text)); time && !is_bare) {
    return time->time;
  }
  return Error{fmt::format(
      "--{} needs a duration such as 2h, or a time such as 2026-01-01T12:00:00Z", option.name)};
}

control::Answer ask(const Arguments& arguments, std::string_view request) {
  return control::Client().ask(arguments.value(kStateDirOption), request);
}

control::Answer ask_or_recall(const Arguments& arguments, std::string_view request) {
  control::Answer answer = ask(arguments, request);
  if (answer || answer.error().code != control::Failure::Code::kNoDaemon) {
    return answer;
  }
  control::Answer recalled = control::ask_snapshot(arguments.value(kStateDirOption), request);
  if (recalled) {
    const Value result = (*recalled)["result"];
    print_aside(fmt::format("weir: {}; this is its saved state, as of {} ({} ago)\n",
                            answer.error().message, time_text(result.member("as_of")),
                            span_text(result.member("age"))));
  }
  return recalled;
}

Exit fail(const control::Failure& failure) {
  const bool is_usage = failure.code == control::Failure::Code::kBadRequest;
  return fail(is_usage ? Exit::kUsage : Exit::kFailure,
              printable(failure.message, failure.message.size()));
}

Exit show(const Arguments& arguments, const control::Answer& answer,
          const std::function<std::string(Value result)>& render) {
  if (!answer) {
    return fail(answer.error());
  }
  const Value result = (*answer)["result"];
  if (arguments.has(kJsonOption)) {
    print_json(to_json(result));
  } else {
    print(render(result));
  }
  return Exit::kSuccess;
}

}  // namespace weir::cli
