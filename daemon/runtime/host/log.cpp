// The only file that sees spdlog, which is slow to compile.
#include "host/log.h"

#include <fmt/core.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "base/escape.h"

namespace weir::host {
namespace {

spdlog::logger make_logger() {
  spdlog::logger logger("weir", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  logger.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v", spdlog::pattern_time_type::utc);
  return logger;
}

spdlog::level::level_enum level_of(Severity severity) {
  if (severity == Severity::kInfo) {
    return spdlog::level::info;
  }
  return severity == Severity::kWarning ? spdlog::level::warn : spdlog::level::err;
}

// The variable alone proves nothing, as a child inherits it whatever its own output is.
bool logs_to_journal() {
  static const bool is_journal = [] {
    const char* stream = std::getenv("JOURNAL_STREAM");  // NOLINT(concurrency-mt-unsafe)
    struct stat own{};
    return stream != nullptr && ::fstat(STDERR_FILENO, &own) == 0 &&
           fmt::format("{}:{}", own.st_dev, own.st_ino) == stream;
  }();
  return is_journal;
}

}  // namespace

void write_log_verbatim(Severity severity, std::string_view lines) {
  constexpr auto kPriorities = std::to_array<std::string_view>({"<6>", "<4>", "<3>"});
  const std::string_view prefix =
      logs_to_journal() ? kPriorities.at(static_cast<std::size_t>(severity)) : "";
  std::string text;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    text.append(prefix).append(escape_invisible(line)).append("\n");
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void write_log(Severity severity, std::string_view line) {
  if (logs_to_journal()) {
    write_log_verbatim(severity, line);
    return;
  }
  static spdlog::logger logger = make_logger();
  logger.log(level_of(severity), spdlog::string_view_t(escape_invisible(line)));
}

}  // namespace weir::host
