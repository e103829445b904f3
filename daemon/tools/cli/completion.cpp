// Completion scripts for shells, made from the table of commands.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace weir::cli {
namespace {

constexpr Positional kShellName{.name = "SHELL", .help = "bash or zsh"};

// What a shell offers for a value of that name.
struct Offer {
  std::string_view value_name;
  std::string_view compgen_options;
  std::string_view zsh_action = " ";
};

Offer offer_for(std::string_view value_name) {
  static constexpr std::array kOffers{
      Offer{"FILE", "-f", "_files"},
      Offer{"INPUT", "-f", "_files"},
      Offer{"DIR", "-d", "_files -/"},
      Offer{kShellName.name, "-W 'bash zsh'", "(bash zsh)"},
  };
  const auto* found = std::ranges::find(kOffers, value_name, &Offer::value_name);
  return found == kOffers.end() ? Offer{} : *found;
}

constexpr std::string_view kBashOpening = R"(# bash completion for weir
_weir_offer() {
  [[ $1 != -[fd] ]] || compopt -o filenames
  mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_weir() {
  local word=$2 previous=$3 command=
  # bash splits --name=value into three words.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
  case $command,$previous,$word in
)";

// Branches of a `case` on the command, the word before and the word being typed.
std::string bash_branches(const Command& command) {
  const auto branch = [&](std::string_view pattern, std::string_view offer) {
    return fmt::format("    {},{}) {}{} ;;\n", command.name, pattern,
                       offer.empty() ? ":" : "_weir_offer ", offer);
  };
  std::string branches;
  std::string names = "--help";
  for (const Option& option : command.options) {
    names += fmt::format(" --{}", option.name);
    if (!option.value_name.empty()) {
      const std::string_view offer = offer_for(option.value_name).compgen_options;
      branches += branch(fmt::format("--{},*", option.name), offer);
      if (option.letter != '\0') {
        branches += branch(fmt::format("-{},*", option.letter), offer);
      }
    }
  }
  const std::string options = fmt::format("-W '{}'", names);
  if (command.positionals.empty()) {
    return branches + branch("*", options);
  }
  return branches + branch("*,-*", options) +
         branch("*", offer_for(command.positionals.back().name).compgen_options);
}

std::string bash_script(const std::vector<Command>& commands) {
  std::string script(kBashOpening);
  std::string names = "--help --version";
  for (const Command& command : commands) {
    script += bash_branches(command);
    names += fmt::format(" {}", command.name);
  }
  return script + fmt::format("    ,*) _weir_offer -W '{}' ;;\n", names) +
         "  esac\n}\n\ncomplete -F _weir weir\n";
}

// For a description inside single quotes.
std::string zsh_description(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '\'') {
      escaped += R"('\')";
    } else if (std::string_view(R"(\[]:$`)").find(character) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += character;
  }
  return escaped;
}

std::string zsh_value(std::string_view name) {
  return fmt::format(":{}:{}", name, offer_for(name).zsh_action);
}

std::string zsh_branch(const Command& command) {
  std::string text = fmt::format("  {}) _arguments -S '(- *)--help[Print help]'", command.name);
  const auto add = [&](const std::string& spec) { text += " \\\n    '" + spec + "'"; };
  for (const Option& option : command.options) {
    const bool has_value = !option.value_name.empty();
    const std::string rest = fmt::format("[{}]{}", zsh_description(option.help),
                                         has_value ? zsh_value(option.value_name) : "");
    add(fmt::format("--{}{}{}", option.name, has_value ? "=" : "", rest));
    if (option.letter != '\0') {
      add(fmt::format("-{}{}{}", option.letter, has_value ? "+" : "", rest));
    }
  }
  for (const Positional& positional : command.positionals) {
    add((positional.count == Positional::Count::kAny ? "*" : "") + zsh_value(positional.name));
  }
  return text + " ;;\n";
}

std::string zsh_script(const std::vector<Command>& commands) {
  std::string names;
  std::string branches;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, zsh_description(command.summary));
    branches += zsh_branch(command);
  }
  return fmt::format(R"(#compdef weir
if ((CURRENT == 2)); then
  local -a subcommands=(
    '--help:Print help'
    '--version:Print the version'
{}  )
  _describe command subcommands
  return
fi

shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, branches);
}

Exit run_completion(const Arguments& arguments) {
  const std::string& shell = arguments.values(kShellName).front();
  if (shell != "bash" && shell != "zsh") {
    return fail(Exit::kUsage,
                fmt::format("there is no completion for `{}`; name bash or zsh", printable(shell)));
  }
  print(shell == "bash" ? bash_script(all_commands()) : zsh_script(all_commands()));
  return Exit::kSuccess;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a shell's completion script",
          .examples = {{"Complete commands in this bash", "source <(weir completion bash)"},
                       {"Add it to zsh, with this folder in fpath",
                        "weir completion zsh > ~/.zfunc/_weir"}},
          .positionals = {kShellName},
          .run = run_completion};
}

}  // namespace weir::cli
