#include "plugin/input.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"
#include "os/fatal_signals.h"
#include "os/file_stamp.h"
#include "plugin/bridge.h"
#include "plugin/catalogue.h"
#include "plugin/plugin.h"

namespace weir::plugin {
namespace {

// Collects what an input's `check` says.
struct CheckAnswers {
  static void set_levels(const WeirChecker* checker, const char* filter) {
    *reinterpret_cast<const CheckAnswers*>(checker)->levels = filter;
  }

  static void refuse(const WeirChecker* checker, const char* const* path, std::size_t depth,
                     const char* message) {
    const auto& answers = *reinterpret_cast<const CheckAnswers*>(checker);
    answers.problems->push_back(
        {std::vector<std::string>(path, path + depth), answers.use->without_secrets(message)});
  }

  // First, so that its address is this object's.
  WeirChecker table{sizeof(WeirChecker), set_levels, refuse};
  const InputUse* use = nullptr;
  std::string* levels = nullptr;
  std::vector<OptionProblem>* problems = nullptr;
};

// Collects what an input's `probe` writes.
struct ProbeText {
  static void write(const WeirWriter* writer, const void* bytes, std::size_t count) {
    reinterpret_cast<const ProbeText*>(writer)->text->append(static_cast<const char*>(bytes),
                                                             count);
  }

  WeirWriter table{sizeof(WeirWriter), write};  // First, so that its address is this object's.
  std::string* text = nullptr;
};

Result<Value, std::vector<OptionProblem>> converted_options(const InputUse& use, Arena& arena) {
  return convert_options("the input `" + use.kind->name + "`", use.kind->options, use.options.get(),
                         use.folder, arena);
}

Fingerprint settings_of(const InputUse& use, Value converted) {
  Fingerprint settings =
      Fingerprint().with(use.kind->library->hash()).with(use.name()).with(to_json(converted));
  for (const WeirOption& option : use.kind->options) {
    const Value value = converted.member(option.name);
    if ((option.takes == WEIR_OPTION_PATH || option.takes == WEIR_OPTION_PATH_OR_ANY) &&
        value.is(Type::kText)) {
      settings = settings.with(os::stamp_of(std::string(value.as_text())).version);
    }
  }
  return settings;
}

Result<std::string> probe_with(const InputKind& kind,
                               const std::map<std::string, std::string>& arguments) {
  if (kind.table.probe == nullptr) {
    return Error{fmt::format("the input `{}` has no probe", kind.name)};
  }
  std::vector<Member> members;
  members.reserve(arguments.size());
  for (const auto& [name, value] : arguments) {
    members.push_back({name, Value::text(value)});
  }
  Arena arena;
  const WeirValue given = to_plugin(Value::map(members), false, arena);
  std::string text;
  const ProbeText writer{.text = &text};
  WeirError error{};
  if (kind.library->guard().call(Work::kInput, kind.table.probe, &given, &writer.table, &error) !=
      WEIR_OK) {
    return Error{printable(text_of(error), sizeof error.text)};
  }
  return text;
}

}  // namespace

std::string InputUse::address() const {
  const bool is_shown =
      !kind->options.empty() && (kind->options.front().flags & WEIR_OPTION_SECRET) == 0;
  const Value first = is_shown ? options.get().member(kind->options.front().name) : Value();
  return first.is(Type::kText) && !first.as_text().empty() ? std::string(first.as_text())
                                                           : "plugin:" + kind->name;
}

std::string InputUse::without_secrets(std::string_view words) const {
  return blank_secrets(words, kind->options, options.get());
}

std::vector<OptionProblem> InputUse::check(std::string& warning) {
  topic = name();
  Arena arena;
  const auto converted = converted_options(*this, arena);
  if (!converted) {
    return converted.error();
  }
  settings = settings_of(*this, *converted);
  std::string levels;
  std::vector<OptionProblem> problems;
  if (kind->table.check != nullptr) {
    const WeirValue given = to_plugin(*converted, false, arena);
    const CheckAnswers answers{.use = this, .levels = &levels, .problems = &problems};
    WeirError error{};
    const int verdict =
        kind->library->guard().call(Work::kLoad, kind->table.check, &given, &answers.table, &error);
    if (verdict == WEIR_LATER) {
      warning = without_secrets(text_of(error));
    } else if (verdict != WEIR_OK && (problems.empty() || !text_of(error).empty())) {
      problems.push_back({{}, without_secrets(text_of(error))});
    }
  }
  topic += levels.empty() ? "" : "/" + levels;
  return problems;
}

std::string InputUse::run(const WeirInlet& inlet) const {
  const Guard& guard = kind->library->guard();
  if (!guard.allows(Work::kInput)) {
    return "its plugin is quarantined";
  }
  os::provide_signal_stack();
  Arena arena;
  const WeirValue given = to_plugin(*converted_options(*this, arena), false, arena);
  WeirError error{};
  guard.call(Work::kInput, kind->table.run, &given, &inlet, &error);
  return text_of(error).empty() ? "it has ended" : without_secrets(text_of(error));
}

Result<std::string> probe_input(std::string_view kind,
                                const std::map<std::string, std::string>& arguments) {
  const auto is_wanted = [&](const Offer& offer) {
    return offer.kind == Kind::kInput && offer.name == kind;
  };
  for (const Candidate& found : find_plugins({})) {
    if (found.manifest && std::ranges::any_of(found.manifest->offers, is_wanted)) {
      const Result<PluginPtr> loaded = load_plugin(found.path);
      if (!loaded) {
        return Error{describe_refusal(found.path, loaded.error())};
      }
      return probe_with(*(*loaded)->inputs.find(kind)->second, arguments);
    }
  }
  return Error{fmt::format("no plugin in {} offers the input `{}`; see `weir plugins`",
                           installed_folder(), kind)};
}

}  // namespace weir::plugin
