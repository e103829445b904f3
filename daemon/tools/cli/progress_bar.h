// One line of progress on standard error, drawn only on a terminal and only once a job proves slow.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace weir::cli {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { hide(); }

  void show(std::uint64_t bytes_done, std::optional<std::uint64_t> bytes_in_all);
  // Call before writing anything else to the terminal.
  void hide();

 private:
  bool on_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace weir::cli
