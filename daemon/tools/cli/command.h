// A command describes itself as plain data, from which its parser, help, manual page and
// completion are made.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir::cli {

enum class Exit : std::uint8_t {
  kSuccess = 0,
  kFailure = 1,
  kUsage = 2,  // Wrong usage or configuration.
};

struct Option {
  std::string_view name;        // Without its dashes.
  std::string_view value_name;  // Such as `FILE`; empty for a flag.
  std::string_view help;
  std::string_view default_value;
  char letter = '\0';
};

inline std::string help_with_default(const Option& option) {
  std::string help(option.help);
  if (!option.default_value.empty()) {
    help.append(" (default: ").append(option.default_value).append(")");
  }
  return help;
}

struct Positional {
  enum class Count : std::uint8_t { kOne, kOptional, kAny };

  std::string_view name;  // In capitals.
  std::string_view help;
  Count count = Count::kOne;
};

struct Example {
  std::string_view purpose;
  std::string_view command_line;
};

// What the user typed, by the name of the option or positional.
class Arguments {
 public:
  void set(std::string_view name, std::vector<std::string> values) {
    given_.insert_or_assign(std::string(name), std::move(values));
  }

  bool has(const Option& option) const { return given_.contains(option.name); }
  // The option's default if it was not given.
  std::string value(const Option& option) const {
    const std::span<const std::string> given = find(option.name);
    return given.empty() ? std::string(option.default_value) : given.back();
  }
  std::span<const std::string> values(const Positional& positional) const {
    return find(positional.name);
  }

 private:
  std::span<const std::string> find(std::string_view name) const {
    const auto found = given_.find(name);
    return found == given_.end() ? std::span<const std::string>() : found->second;
  }

  std::map<std::string, std::vector<std::string>, std::less<>> given_;
};

struct Command {
  std::string_view name;
  std::string_view summary;  // One line.
  std::vector<Example> examples;
  std::vector<Option> options;
  std::vector<Positional> positionals;
  Exit (*run)(const Arguments& arguments) = nullptr;
};

// Options that mean the same in every command that lists them.
inline constexpr Option kConfigOption{.name = "config",
                                      .value_name = "FILE",
                                      .help = "The configuration",
                                      .default_value = "/etc/weir/weir.yaml",
                                      .letter = 'c'};
inline constexpr Option kEncodingOption{
    .name = "encoding",
    .value_name = "NAME",
    .help = "The encoding of files that are not UTF-8, such as windows-1252"};
inline constexpr Option kArrivalOption{
    .name = "arrival", .value_name = "COLUMN", .help = "The column that says when a row arrived"};
inline constexpr Option kStateDirOption{.name = "state-dir",
                                        .value_name = "DIR",
                                        .help = "The daemon's state folder",
                                        .default_value = "/var/lib/weir"};
inline constexpr Option kJsonOption{.name = "json", .help = "Print JSON, for programs"};

}  // namespace weir::cli
