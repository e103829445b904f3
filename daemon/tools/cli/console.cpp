// Hands over to the program weir-console, so that the daemon carries no web server.
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"

namespace weir::cli {
namespace {

constexpr Option kListenOption{.name = "listen",
                               .value_name = "ADDRESS:PORT",
                               .help = "Where to serve; the port 0 takes any that is free",
                               .default_value = "127.0.0.1:8780"};
constexpr Option kHostsOption{
    .name = "hosts",
    .value_name = "NAMES",
    .help =
        "Host names that browsers may use, with commas between, besides localhost and addresses"};
constexpr Option kTokenFileOption{
    .name = "token-file",
    .value_name = "FILE",
    .help = "Keep the token in this file, which is made if need be; else each start has a new one"};
constexpr Option kTimeLimitOption{.name = "time-limit",
                                  .value_name = "DURATION",
                                  .help = "The longest that a simulation or a chart may take",
                                  .default_value = "30s"};
constexpr Option kMemoryLimitOption{.name = "memory-limit",
                                    .value_name = "MIB",
                                    .help = "The most memory that one may take, in MiB",
                                    .default_value = "384"};

Exit run_console(const Arguments& arguments) {
  const Result<Duration> time_limit = duration_of(arguments, kTimeLimitOption);
  const Result<std::int64_t> memory_limit = positive_number(arguments, kMemoryLimitOption);
  if (!time_limit || !memory_limit) {
    return fail(Exit::kUsage, (time_limit ? memory_limit.error() : time_limit.error()).message);
  }
  std::string settings =
      control::object_of({{"state_dir", Value::text(arguments.value(kStateDirOption))},
                          {"listen", Value::text(arguments.value(kListenOption))},
                          {"hosts", Value::text(arguments.value(kHostsOption))},
                          {"token_file", Value::text(arguments.value(kTokenFileOption))},
                          {"time_limit", Value::integer(*time_limit)},
                          {"memory_limit", Value::integer(*memory_limit)}});
  std::error_code unknown;
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename("weir-console");
  std::string role = "serve";
  const auto words = std::to_array<char*>({program.data(), role.data(), settings.data(), nullptr});
  ::execv(program.c_str(), words.data());
  return fail(Exit::kFailure, fmt::format("cannot run {}: {}; it is in the package weir-console",
                                          program, std::generic_category().message(errno)));
}

}  // namespace

Command console_command() {
  return {.name = "console",
          .summary = "Serve the web console, and metrics for Prometheus",
          .examples = {{"Print a link to open in a browser", "weir console"},
                       {"Keep one token, for Prometheus and for bookmarks",
                        "weir console --token-file console.token"}},
          .options = {kStateDirOption, kListenOption, kHostsOption, kTokenFileOption,
                      kTimeLimitOption, kMemoryLimitOption},
          .run = run_console};
}

}  // namespace weir::cli
