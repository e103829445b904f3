// Turns the table of commands into a parser. The only file that sees CLI11, which is slow to
// compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <exception>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "base/encoding.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace weir::cli {
namespace {

std::string examples_text(std::span<const Example> examples) {
  std::string text = "Examples:";
  for (const Example& example : examples) {
    text.append("\n  # ").append(example.purpose).append("\n  ").append(example.command_line);
  }
  return text;
}

std::string long_name(const Option& option) { return "--" + std::string(option.name); }

void declare(CLI::App& parser, const Option& option) {
  std::string names = long_name(option);
  if (option.letter != '\0') {
    names += {',', '-', option.letter};
  }
  const std::string help = help_with_default(option);
  if (option.value_name.empty()) {
    parser.add_flag(names)->description(help)->disable_flag_override();
  } else {
    parser.add_option(names)->description(help)->type_name(std::string(option.value_name));
  }
}

void declare(CLI::App& parser, const Positional& positional) {
  CLI::Option* declared = parser.add_option(std::string(positional.name));
  declared->description(std::string(positional.help));
  declared->required(positional.count == Positional::Count::kOne);
  if (positional.count == Positional::Count::kAny) {
    declared->expected(1, -1)->allow_extra_args();
  }
}

void declare(CLI::App& program, const Command& command) {
  CLI::App* parser =
      program.add_subcommand(std::string(command.name), std::string(command.summary));
  parser->group("Commands")->footer(examples_text(command.examples));
  for (const Option& option : command.options) {
    declare(*parser, option);
  }
  for (const Positional& positional : command.positionals) {
    declare(*parser, positional);
  }
}

Arguments arguments_of(const CLI::App& parser, const Command& command) {
  Arguments arguments;
  const auto collect = [&](std::string_view name, const CLI::Option* given) {
    if (given->count() > 0) {
      arguments.set(name, given->results());
    }
  };
  for (const Option& option : command.options) {
    collect(option.name, parser.get_option(long_name(option)));
  }
  for (const Positional& positional : command.positionals) {
    collect(positional.name, parser.get_option(std::string(positional.name)));
  }
  return arguments;
}

Exit refuse_command(std::string_view word, std::span<const Command> commands) {
  std::vector<std::string_view> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  std::string message = "there is no command `" + printable(word) + "`";
  if (word.starts_with('-')) {
    message += "; options go after the command";
  } else if (const auto closest = closest_word(word, names)) {
    message.append("; did you mean `").append(*closest).append("`?");
  }
  return fail(Exit::kUsage, message + "\nSee `weir --help`.");
}

// For a word that the command does not take, but that shows what was meant.
std::string hint_for_extras(const Command& command, const std::vector<std::string>& extras) {
  const auto takes = [&](const Option& option) {
    return std::ranges::count(command.options, option.name, &Option::name) > 0;
  };
  const bool names_configuration = std::ranges::any_of(extras, [](std::string_view word) {
    return word.ends_with(".yaml") || word.ends_with(".yml");
  });
  if (names_configuration && takes(kConfigOption)) {
    return "\nName the configuration with -c.";
  }
  if (names_configuration && takes(kStateDirOption)) {
    return "\nThis command needs no configuration: it finds the daemon by --state-dir.";
  }
  return "";
}

// `weir help [COMMAND]` and `weir version` are taken for the options of those names.
std::vector<const char*> with_words_as_options(std::span<char*> given) {
  std::vector<const char*> words(given.begin(), given.end());
  const std::string_view first = words.size() > 1 ? words[1] : "";
  if (first == "help") {
    words.erase(words.begin() + 1);
    words.push_back("--help");
  } else if (first == "version") {
    words[1] = "--version";
  }
  return words;
}

Exit dispatch(std::span<const char* const> words) {
  const std::vector<Command> commands = all_commands();
  CLI::App program("Weir runs windows and alerts over MQTT sensor topics.", "weir");
  program.set_help_flag("-h,--help", "Print this help");
  program.set_version_flag("--version", "weir " WEIR_VERSION, "Print the version");
  program.require_subcommand(1);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  std::vector<Example> examples;
  for (const Command& command : commands) {
    declare(program, command);
    if (!command.examples.empty()) {
      examples.push_back(command.examples.front());
    }
  }
  program.footer(examples_text(examples) + "\n\n`weir COMMAND --help` tells more.");
  if (words.size() < 2) {
    print_aside(program.help());
    return Exit::kUsage;
  }

  const std::string name = words[1];
  const auto command = std::ranges::find(commands, name, &Command::name);
  try {
    program.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    program.exit(request, answer);
    print(answer.str());
    return Exit::kSuccess;
  } catch (const CLI::ParseError& error) {
    if (command != commands.end()) {
      const std::string hint = hint_for_extras(*command, program.remaining(true));
      return fail(Exit::kUsage,
                  printable(error.what()) + hint + "\nSee `weir " + name + " --help`.");
    }
  }
  if (command == commands.end()) {
    return refuse_command(name, commands);
  }
  const Arguments arguments = arguments_of(*program.get_subcommand(name), *command);
  const Status known = check_encoding(arguments.value(kEncodingOption));
  return known ? command->run(arguments) : fail(Exit::kUsage, known.error().message);
}

}  // namespace
}  // namespace weir::cli

int main(int argc, char** argv) {
  using weir::cli::Exit;
  // A closed pipe or socket must be an error that a write returns, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  Exit code = Exit::kFailure;
  try {
    code = weir::cli::dispatch(
        weir::cli::with_words_as_options({argv, static_cast<std::size_t>(argc)}));
  } catch (const std::exception& error) {
    code = weir::cli::fail(Exit::kFailure, error.what());
  }
  return static_cast<int>(weir::cli::close_output(code));
}
