#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>

#include "cli/output.h"

namespace weir::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawEvery{100};
constexpr std::size_t kBarWidth = 30;

double megabytes(std::uint64_t bytes) { return static_cast<double>(bytes) / 1e6; }

}  // namespace

ProgressBar::ProgressBar()
    : on_terminal_(::isatty(STDERR_FILENO) == 1),
      next_draw_(std::chrono::steady_clock::now() + kRedrawEvery) {}

void ProgressBar::show(std::uint64_t bytes_done, std::optional<std::uint64_t> bytes_in_all) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) {
    return;
  }
  next_draw_ = now + kRedrawEvery;
  visible_ = true;
  if (bytes_in_all.value_or(0) == 0) {
    print_aside(fmt::format("\r{:.1f} MB read", megabytes(bytes_done)));
    return;
  }
  const auto percent =
      static_cast<std::size_t>(100 * std::min(bytes_done, *bytes_in_all) / *bytes_in_all);
  print_aside(fmt::format("\r[{:<{}}] {:3}% of {:.1f} MB",
                          std::string(percent * kBarWidth / 100, '#'), kBarWidth, percent,
                          megabytes(*bytes_in_all)));
}

void ProgressBar::hide() {
  if (std::exchange(visible_, false)) {
    print_aside("\r\x1b[K");
  }
}

}  // namespace weir::cli
