#include "cli/output.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include "base/escape.h"

namespace weir::cli {
namespace {

int output_errno = 0;  // Of the first write that failed.

bool write_output(std::string_view text) {
  if (output_errno == 0 && !text.empty() &&
      std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    output_errno = errno;
  }
  return output_errno == 0;
}

}  // namespace

bool print(std::string_view text) {
  static const bool is_terminal = ::isatty(STDOUT_FILENO) != 0;
  return is_terminal ? write_output(escape_invisible(text)) : write_output(text);
}

bool flush_output() {
  if (output_errno == 0 && std::fflush(stdout) != 0) {
    output_errno = errno;
  }
  return output_errno == 0;
}

void print_aside(std::string_view text) {
  const std::string shown = escape_invisible(text);
  std::fwrite(shown.data(), 1, shown.size(), stderr);
}

Exit fail(Exit code, std::string_view message) {
  flush_output();
  print_aside("weir: " + std::string(message) + "\n");
  return code;
}

Exit close_output(Exit code) {
  if (flush_output() || output_errno == EPIPE) {
    return code;
  }
  return fail(Exit::kFailure,
              "cannot write to standard output: " + std::generic_category().message(output_errno));
}

}  // namespace weir::cli
