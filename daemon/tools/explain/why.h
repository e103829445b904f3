// Why an alert was raised, or why not.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/result.h"
#include "base/time.h"

namespace weir::explain {

struct Question {
  std::string state_folder;
  std::string pipeline;
  std::optional<std::string> key;  // Needed only if the pipeline has several.
  Time since = kFirstTime;
  std::size_t latest = 5;  // Entries to show, besides those that led to a raise or a clear.
  bool with_chart = false;
};

// A JSON object, which the manual describes.
Result<std::string> why(const Question& question);

}  // namespace weir::explain
