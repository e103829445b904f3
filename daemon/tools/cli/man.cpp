// The manual page, in roff, made from the table of commands.
#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"
#include "cli/output.h"

namespace weir::cli {
namespace {

constexpr std::string_view kManOpening = R"(.TH WEIR 1 "" Weir
.nh
.ad l
.SH NAME
weir \- windows and alerts over MQTT sensor topics
.SH SYNOPSIS
.B weir
.IR COMMAND " [" OPTION "]... [" ARGUMENT ]...
.br
.B weir
.RI [ COMMAND ]
.B \-\-help
.br
.B weir \-\-version
.SH DESCRIPTION
Weir reads sensor topics from MQTT brokers, runs the windows and alerts that a YAML file describes,
and publishes the results.
It keeps its state on disk, so open windows and raised alerts survive a restart.
.PP
The systemd unit
.B weir.service
runs the daemon.
Members of the group
.B weir
may use the commands that talk to it.
.SH COMMANDS
)";

constexpr std::string_view kManClosing = R"(.SH EXIT STATUS
.TP
0
Success
.TP
1
A failure
.TP
2
Wrong usage or configuration
.SH FILES
.TP
.I {config}
The configuration.
As shipped, it includes the files in
.I pipelines.d
beside it.
.TP
.I {state}
The state, and the control socket
.SH SEE ALSO
.BR mosquitto (8),
.BR systemctl (1)
.PP
The manual and the examples are in
.I share/doc/weir
under the program's prefix, usually
.IR /usr .
)";

// One line of text, which roff prints as it is and a reader can paste into a shell.
std::string roff_text(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char character : text) {
    switch (character) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '"':
        escaped += "\\(dq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      case '^':
        escaped += "\\(ha";
        break;
      default:
        escaped += character;
    }
  }
  return escaped;
}

std::string roff_usage(const Command& command) {
  std::string usage = "weir " + roff_text(command.name);
  if (!command.options.empty()) {
    usage += " [OPTION]...";
  }
  for (const Positional& positional : command.positionals) {
    const std::string name = roff_text(positional.name);
    usage += positional.count == Positional::Count::kOne ? " " + name : " [" + name + "]";
    if (positional.count == Positional::Count::kAny) {
      usage += "...";
    }
  }
  return usage;
}

std::string roff_option(const Option& option) {
  std::string names;
  if (option.letter != '\0') {
    names = fmt::format(R"(\fB\-{}\fR, )", option.letter);
  }
  names += fmt::format(R"(\fB\-\-{}\fR)", roff_text(option.name));
  if (!option.value_name.empty()) {
    names += fmt::format(R"( \fI{}\fR)", roff_text(option.value_name));
  }
  return fmt::format(".TP\n{}\n{}\n", names, roff_text(help_with_default(option)));
}

std::string roff_command(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}.\n", roff_usage(command), roff_text(command.summary));
  for (const Positional& positional : command.positionals) {
    text += fmt::format(".TP\n.I {}\n{}\n", roff_text(positional.name), roff_text(positional.help));
  }
  for (const Option& option : command.options) {
    text += roff_option(option);
  }
  for (const Example& example : command.examples) {
    text += fmt::format(".PP\n{}:\n.RS\n.B {}\n.RE\n", roff_text(example.purpose),
                        roff_text(example.command_line));
  }
  return text;
}

Exit run_man(const Arguments& /*arguments*/) {
  print(kManOpening);
  for (const Command& command : all_commands()) {
    print(roff_command(command));
  }
  print(fmt::format(kManClosing, fmt::arg("config", roff_text(kConfigOption.default_value)),
                    fmt::arg("state", roff_text(kStateDirOption.default_value))));
  return Exit::kSuccess;
}

}  // namespace

Command man_command() {
  return {.name = "man",
          .summary = "Print the manual page, in roff",
          .examples = {{"Read it without installing it", "weir man | man -l -"}},
          .run = run_man};
}

}  // namespace weir::cli
