// Passes on a bounded number of lines a minute, so that a flood cannot fill the log.
#pragma once

#include <string_view>

#include "base/time.h"
#include "host/host.h"

namespace weir::host {

class RationedLog {
 public:
  explicit RationedLog(Log& log) : log_(log) {}

  void log(Time now, Severity severity, std::string_view line) {
    if (now >= renewed_at_ + kMinute) {
      renewed_at_ = now;
      lines_ = 0;
    }
    if (lines_ < kLinesAMinute) {
      ++lines_;
      log_.log(severity, line);
    }
  }

 private:
  static constexpr int kLinesAMinute = 20;

  Log& log_;
  Time renewed_at_ = kFirstTime;
  int lines_ = 0;
};

}  // namespace weir::host
