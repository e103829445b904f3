#include "plugin/options.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"

namespace weir::plugin {
namespace {

// Blanking a header's `5` would hide the 503 in a message, and guard nothing.
constexpr std::size_t kShortestSecret = 4;

void blank_secret(std::string& text, Value secret, bool text_is_cut) {
  if (secret.is(Type::kList)) {
    for (const Value& item : secret.as_list()) {
      blank_secret(text, item, text_is_cut);
    }
  } else if (secret.is(Type::kMap)) {
    for (const Member& member : secret.as_map()) {
      blank_secret(text, member.value, text_is_cut);
    }
  } else if (secret.is(Type::kText) && secret.as_text().size() >= kShortestSecret) {
    const std::string_view word = secret.as_text();
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::string_view rest = std::string_view(text).substr(at);
      if (rest.starts_with(word) || (text_is_cut && word.starts_with(rest))) {
        text.replace(at, word.size(), "***");
        at += 2;
      }
    }
  }
}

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
    case WEIR_OPTION_PATH_OR_ANY:
      return written.is(Type::kText) ? read_option(written, WEIR_OPTION_PATH, folder, arena)
                                     : Result<Value>(written);
    default:
      return written;
  }
}

OptionProblem unknown_option(const Member& written, std::string_view owner,
                             std::span<const WeirOption> declared) {
  std::vector<std::string_view> names(declared.size());
  std::ranges::transform(declared, names.begin(), &WeirOption::name);
  // With no value, it may be the part of a secret that follows a comma.
  const std::string what =
      written.value.is_null() ? "of this name" : fmt::format("`{}`", written.name);
  return {{std::string(written.name)},
          fmt::format("{} has no option {}; it takes {}", owner, what,
                      names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")))};
}

}  // namespace

Result<std::vector<WeirOption>> list_options(const WeirOption* first) {
  std::vector<WeirOption> options;
  for (const WeirOption* each = first; each != nullptr && each->name != nullptr; ++each) {
    // The bound on the flags also refuses recipients that are a secret.
    if (each->takes > WEIR_OPTION_PATH_OR_ANY ||
        each->flags > (WEIR_OPTION_REQUIRED | WEIR_OPTION_RECIPIENTS)) {
      return Error{"has an option of a kind that this version of Weir does not know"};
    }
    options.push_back(*each);
  }
  return options;
}

const WeirOption* find_option(std::span<const WeirOption> declared, std::string_view name) {
  const auto found = std::ranges::find(declared, name, &WeirOption::name);
  return found == declared.end() ? nullptr : &*found;
}

Result<Value, std::vector<OptionProblem>> convert_options(std::string_view owner,
                                                          std::span<const WeirOption> declared,
                                                          Value written, const std::string& folder,
                                                          Arena& arena) {
  std::vector<OptionProblem> problems;
  const std::span<Member> converted = arena.allocate<Member>(written.as_map().size());
  auto next = converted.begin();
  for (const Member& member : written.as_map()) {
    const WeirOption* option = find_option(declared, member.name);
    if (option == nullptr) {
      problems.push_back(unknown_option(member, owner, declared));
    } else if (const auto value = read_option(member.value, option->takes, folder, arena)) {
      *next++ = {member.name, *value};
    } else {
      problems.push_back(
          {{option->name}, fmt::format("`{}` must be {}", option->name, value.error().message)});
    }
  }
  for (const WeirOption& option : declared) {
    if (problems.empty() && (option.flags & WEIR_OPTION_REQUIRED) != 0 &&
        written.member(option.name).is_absent()) {
      problems.push_back({{}, fmt::format("{} needs `{}`", owner, option.name)});
    }
  }
  if (!problems.empty()) {
    return problems;
  }
  return Value::map(converted);
}

std::string blank_secrets(std::string_view words, std::span<const WeirOption> declared,
                          Value written) {
  constexpr std::size_t kLongestWords = 1000;
  std::string text(words);
  const bool is_cut = text.size() + 1 >= sizeof WeirError::text;
  for (const WeirOption& option : declared) {
    if ((option.flags & WEIR_OPTION_SECRET) != 0) {
      blank_secret(text, written.member(option.name), is_cut);
    }
  }
  return printable(text, kLongestWords);
}

}  // namespace weir::plugin
