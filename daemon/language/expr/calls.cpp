#include "expr/calls.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/value_text.h"
#include "expr/calendar.h"
#include "expr/compiler.h"
#include "expr/format.h"
#include "expr/pattern.h"
#include "expr/yielded_names.h"

namespace weir::expr {
namespace {

constexpr std::array kFamilies = {general_functions, math_functions,    text_functions,
                                  regex_functions,   time_functions,    list_functions,
                                  bit_functions,     encoding_functions};
constexpr std::array kRememberingFamilies = {remembering_functions, learning_functions};

constexpr std::string_view kSettingLetters = "rzupf";

std::string letters_of(const Builtin& builtin) {
  std::string letters(builtin.parameters);
  std::erase_if(letters, [](char c) { return c == '|' || c == '*' || c == '2'; });
  return letters;
}

Arity arity_of(const Builtin& builtin) {
  const std::size_t count = letters_of(builtin).size();
  const bool repeats = builtin.parameters.ends_with('*') || builtin.parameters.ends_with('2');
  return {std::min(builtin.parameters.find('|'), count), repeats ? Arity::kAny : count};
}

class BuiltinCall final : public Operation {
 public:
  struct Settings {
    std::optional<TimeZone> zone = TimeZone();  // Nothing if each record names its own.
    std::shared_ptr<const Pattern> pattern;
  };

  BuiltinCall(const Builtin& builtin, Operands arguments, std::string letters, Settings settings)
      : body_(builtin.body),
        arguments_(std::move(arguments)),
        letters_(std::move(letters)),
        settings_(std::move(settings)) {}

  Value evaluate(const Frame& frame) const override {
    const std::span<Value> values = evaluate_all(arguments_, frame);
    const std::optional<TimeZone> zone =
        settings_.zone ? settings_.zone : zone_named(values.back());
    if (!zone) {
      return {};
    }
    const Call call{values, frame.arena, frame.record.header.arrival, *zone,
                    settings_.pattern.get()};
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = convert(values[i], letters_[i], call);
      if (values[i].is_null() && letters_[i] != 'a') {
        return {};
      }
    }
    return body_(call).present();
  }

 private:
  static std::optional<TimeZone> zone_named(Value name) {
    return name.is(Type::kText) ? TimeZone::find(name.as_text()) : std::nullopt;
  }

  static Value convert(Value value, char letter, const Call& call) {
    switch (letter) {
      case 'n':
        return to_number(value);
      case 'i':
        return to_integer(value);
      case 's':
        return to_text_value(value, call.arena);
      case 't':
        return to_time(value, call.zone, call.arrival);
      case 'l':
        return value.is(Type::kList) ? value : Value();
      case 'm':
        return value.is(Type::kMap) ? value : Value();
      default:
        return value;
    }
  }

  Value (*body_)(const Call& call);
  Operands arguments_;
  std::string letters_;  // One for each argument.
  Settings settings_;
};

class PluginCall final : public Operation {
 public:
  PluginCall(std::shared_ptr<const ScalarFunction> function, Operands arguments)
      : function_(std::move(function)), arguments_(std::move(arguments)) {}

  Value evaluate(const Frame& frame) const override {
    return function_->call(evaluate_all(arguments_, frame), frame.arena).present();
  }

 private:
  std::shared_ptr<const ScalarFunction> function_;
  Operands arguments_;
};

Status prepare_setting(char letter, std::string_view text, BuiltinCall::Settings& settings) {
  switch (letter) {
    case 'r': {
      Result<std::shared_ptr<const Pattern>> pattern = compile_pattern(text);
      if (!pattern) {
        return pattern.error();
      }
      settings.pattern = std::move(*pattern);
      return {};
    }
    case 'z': {
      const std::optional<TimeZone> zone = TimeZone::find(text);
      if (!zone) {
        return Error{"unknown time zone `" + printable(text) +
                     "`; zones are written 'Europe/Berlin', 'UTC' or '+02:00'"};
      }
      settings.zone = *zone;
      return {};
    }
    case 'u':
      return check_calendar_unit(text);
    case 'p':
      return check_time_pattern(text);
    default: {
      const Result<Format> format = Format::parse(text);
      return format ? Status() : format.error();
    }
  }
}

std::optional<Callee> find_built_in(std::string_view name) {
  for (const auto family : kFamilies) {
    const std::span<const Builtin> table = family();
    if (const auto found = std::ranges::find(table, name, &Builtin::name); found != table.end()) {
      return Callee{.builtin = &*found, .arity = arity_of(*found)};
    }
  }
  for (const auto family : kRememberingFamilies) {
    const std::span<const Remembering> table = family();
    if (const auto found = std::ranges::find(table, name, &Remembering::name);
        found != table.end()) {
      return Callee{.remembering = &*found, .arity = found->arity};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Callee> find_function(std::string_view name, const Registry& registry) {
  std::optional<Callee> built_in = find_built_in(name);
  const auto offered = registry.functions.find(name);
  if (offered == registry.functions.end() || (built_in && !yields_to_plugin(name))) {
    return built_in;
  }
  return Callee{.plugin = offered->second, .arity = offered->second->arity()};
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names{kPredict};
  for (const auto family : kFamilies) {
    for (const Builtin& builtin : family()) {
      names.push_back(builtin.name);
    }
  }
  for (const auto family : kRememberingFamilies) {
    for (const Remembering& function : family()) {
      names.push_back(function.name);
    }
  }
  std::ranges::sort(names);
  return names;
}

Result<Operand, BadArgument> make_call(const Builtin& builtin, Operands arguments) {
  if (builtin.parameters.ends_with('2') && arguments.size() % 2 != 0) {
    return BadArgument{arguments.size() - 1, "`" + std::string(builtin.name) +
                                                 "` takes pairs, and this argument has no partner"};
  }
  std::string letters = letters_of(builtin);
  letters.resize(arguments.size(), letters.empty() ? 'a' : letters.back());
  BuiltinCall::Settings settings;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (kSettingLetters.find(letters[i]) == std::string_view::npos) {
      continue;
    }
    if (letters[i] == 'z' && !arguments[i].constant()) {
      settings.zone.reset();
      continue;
    }
    const Value setting = arguments[i].constant().value_or(Value());
    if (!setting.is(Type::kText)) {
      return BadArgument{i, "this argument of `" + std::string(builtin.name) +
                                "` must be text in quotes, the same for every record"};
    }
    if (const Status status = prepare_setting(letters[i], setting.as_text(), settings); !status) {
      return BadArgument{i, status.error().message};
    }
  }
  return Operand::of<BuiltinCall>(builtin, std::move(arguments), std::move(letters),
                                  std::move(settings));
}

Operand make_call(std::shared_ptr<const ScalarFunction> plugin, Operands arguments) {
  return Operand::of<PluginCall>(std::move(plugin), std::move(arguments));
}

}  // namespace weir::expr
