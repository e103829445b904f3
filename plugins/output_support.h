// What the shipped plugins that use the network share.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <weir/plugin.hpp>

namespace weir::shipped {

// A system library that is looked for only when it is needed, so that Weir installs and starts
// without it. It is never unloaded, since it may keep threads and exit handlers.
class SystemLibrary {
 public:
  SystemLibrary(const char* file, const std::string& package)
      : handle_(::dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)),
        advice_("; install it, on Debian with `apt install " + package + "`") {
    if (handle_ == nullptr) {
      throw Later("this plugin needs the library " + std::string(file) + advice_);
    }
  }

  template <typename Function>
  Function* find(const char* name) const {
    void* found = ::dlsym(handle_, name);
    if (found == nullptr) {
      throw Later("this plugin needs a newer library, with " + std::string(name) + advice_);
    }
    return reinterpret_cast<Function*>(found);
  }

 private:
  void* handle_;
  std::string advice_;
};

// Declares a member that points to the function of that name in the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define WEIR_IMPORT(name) decltype(&::name) name = library.find<decltype(::name)>(#name)

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) {
    throw std::invalid_argument(otherwise);
  }
}

// Empty if it is not given.
inline std::string text_option(const WeirValue& options, std::string_view name) {
  return std::string(text_of(member_of(options, name)));
}

// For a number, or a duration in seconds.
inline double number_option(const WeirValue& options, std::string_view name, double otherwise) {
  const WeirValue given = member_of(options, name);
  return given.type == WEIR_DOUBLE ? given.as.real : otherwise;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lower;
}

inline bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7f; }

inline bool has_controls(std::string_view text) { return std::ranges::any_of(text, is_control); }

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// The file's first line.
inline std::string read_secret(const std::string& path) {
  std::ifstream file(path);
  if (!file) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }
  std::string line;
  std::getline(file, line);
  line.erase(line.find_last_not_of('\r') + 1);
  require(!line.empty(), path + " holds nothing on its first line");
  return line;
}

}  // namespace weir::shipped
