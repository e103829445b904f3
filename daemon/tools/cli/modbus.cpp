#include <fmt/core.h>

#include <array>
#include <map>
#include <string>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "plugin/input.h"

namespace weir::cli {
namespace {

constexpr Positional kModbusUrl{
    .name = "URL", .help = "tcp://HOST:PORT, rtu+tcp://HOST:PORT or rtu:///dev/PORT?baud=9600"};
constexpr Option kModbusUnitOption{
    .name = "unit", .value_name = "ID", .help = "The device's unit id", .default_value = "1"};
constexpr Option kModbusTimeoutOption{.name = "timeout",
                                      .value_name = "DURATION",
                                      .help = "How long to wait for an answer",
                                      .default_value = "1s"};
constexpr auto kModbusTableOptions = std::to_array<Option>(
    {{.name = "holding", .value_name = "ADDRESS", .help = "A holding register, counted from 0"},
     {.name = "input", .value_name = "ADDRESS", .help = "An input register"},
     {.name = "coil", .value_name = "ADDRESS", .help = "A coil"},
     {.name = "discrete", .value_name = "ADDRESS", .help = "A discrete input"}});

Exit run_modbus(const Arguments& arguments) {
  std::map<std::string, std::string> given;
  for (const Option& table : kModbusTableOptions) {
    if (arguments.has(table)) {
      given.emplace(table.name, arguments.value(table));
    }
  }
  if (given.size() != 1) {
    return fail(Exit::kUsage, "give one of --holding, --input, --coil and --discrete");
  }
  const Result<Duration> timeout = duration_of(arguments, kModbusTimeoutOption);
  if (!timeout || *timeout <= 0 || *timeout > 10 * kSecond) {
    return fail(Exit::kUsage,
                timeout ? "--timeout must be from 1ms to 10s" : timeout.error().message);
  }
  given.emplace("url", arguments.values(kModbusUrl).front());
  given.emplace("unit", arguments.value(kModbusUnitOption));
  given.emplace("timeout", fmt::format("{}", to_seconds(*timeout)));
  const Result<std::string> found = plugin::probe_input("modbus", given);
  if (!found) {
    return fail(Exit::kFailure, found.error().message);
  }
  print(*found);
  return Exit::kSuccess;
}

}  // namespace

Command modbus_command() {
  Command command{
      .name = "modbus",
      .summary = "Read a Modbus register in every type and order, to find the right one",
      .examples = {{"Over TCP", "weir modbus tcp://10.0.0.5 --unit 1 --holding 100"},
                   {"On a serial line",
                    "weir modbus 'rtu:///dev/ttyUSB0?baud=19200&parity=even' --input 0"}},
      .options = {kModbusUnitOption, kModbusTimeoutOption},
      .positionals = {kModbusUrl},
      .run = run_modbus};
  command.options.insert(command.options.begin(), kModbusTableOptions.begin(),
                         kModbusTableOptions.end());
  return command;
}

}  // namespace weir::cli
