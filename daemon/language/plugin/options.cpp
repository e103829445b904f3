// An output's options, from the text that a user wrote to the values that the plugin declared.
#include <fmt/format.h>

#include <ranges>

#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "plugin/bridge.h"
#include "plugin/library.h"
#include "plugin/output.h"

namespace weir::plugin {
namespace {

// The error says what was wanted.
Result<Value> read_option(Value written, std::uint32_t takes, const std::string& folder,
                          Arena& arena) {
  const std::string_view text = written.is(Type::kText) ? written.as_text() : "";
  switch (takes) {
    case WEIR_OPTION_TEXT:
      return written.is(Type::kText) ? Result<Value>(written) : Error{"text"};
    case WEIR_OPTION_PATH:
      if (text.empty()) {
        return Error{"a path"};
      }
      return text.starts_with('/') ? written
                                   : Value::text(arena.copy(fmt::format("{}/{}", folder, text)));
    case WEIR_OPTION_NUMBER:
      if (const Value number = parse_number(text); !number.is_null()) {
        return Value::real(number.number());
      }
      return Error{"a number"};
    case WEIR_OPTION_BOOLEAN:
      if (equal_ignoring_case(text, "true") || equal_ignoring_case(text, "false")) {
        return Value::boolean(equal_ignoring_case(text, "true"));
      }
      return Error{"true or false"};
    case WEIR_OPTION_DURATION:
      if (const Result<Duration> duration = parse_duration(text)) {
        return Value::real(to_seconds(*duration));
      }
      return Error{"a duration such as 30s"};
    default:
      return written;
  }
}

OptionProblem unknown_option(const Member& written, const OutputKind& kind) {
  std::vector<std::string_view> names(kind.options.size());
  std::ranges::transform(kind.options, names.begin(), &WeirOption::name);
  // With no value, it may be the part of a secret that follows a comma.
  const std::string what =
      written.value.is_null() ? "of this name" : fmt::format("`{}`", written.name);
  return {std::string(written.name),
          fmt::format("the output `{}` has no option {}; it takes {}", kind.name, what,
                      names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")))};
}

}  // namespace

Result<WeirValue, std::vector<OptionProblem>> prepare_options(const Destination& destination,
                                                              Arena& arena, std::string* warning) {
  const OutputKind& kind = *destination.kind;
  const Value written = destination.options.get();
  std::vector<OptionProblem> problems;
  std::vector<Member> prepared;
  for (const Member& member : written.as_map()) {
    const WeirOption* option = kind.find_option(member.name);
    if (option == nullptr) {
      problems.push_back(unknown_option(member, kind));
    } else if (const auto value =
                   read_option(member.value, option->takes, destination.folder, arena)) {
      prepared.push_back({member.name, *value});
    } else {
      problems.push_back(
          {option->name, fmt::format("`{}` must be {}", option->name, value.error().message)});
    }
  }
  for (const WeirOption& option : kind.options) {
    if (problems.empty() && (option.flags & WEIR_OPTION_REQUIRED) != 0 &&
        written.member(option.name).is_absent()) {
      problems.push_back({"", fmt::format("the output `{}` needs `{}`", kind.name, option.name)});
    }
  }
  const WeirValue options = to_plugin(Value::map(prepared), false, arena);
  WeirError error{};
  const bool checks = problems.empty() && kind.table.check != nullptr;
  const int verdict =
      checks ? kind.library->guard().call(Work::kLoad, kind.table.check, &options, &error)
             : WEIR_OK;
  if (verdict == WEIR_LATER && warning != nullptr) {
    *warning = destination.without_secrets(error);
  } else if (verdict != WEIR_OK && verdict != WEIR_LATER) {
    problems.push_back({"", destination.without_secrets(error)});
  }
  if (!problems.empty()) {
    return problems;
  }
  return options;
}

}  // namespace weir::plugin
