// YAML to a plan, reporting every problem at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/compile.h"
#include "plan/plan.h"

namespace weir::config {

struct Diagnostic {
  enum class Level : std::uint8_t { kError, kWarning };

  Level level = Level::kError;
  std::string file;
  std::size_t line = 0;  // From 1; 0 if the problem has no place in the file.
  std::size_t column = 0;
  std::string message;
  std::string mend;
  std::string source_line;  // With secrets blanked.
  // If the file was included `with` values: the place of each inclusion that has this problem.
  std::vector<std::string> included_at;
};

struct Loaded {
  std::shared_ptr<const plan::Plan> plan;  // Null if any diagnostic is an error.
  std::vector<Diagnostic> diagnostics;
  // The section `tests`, which may be appended to the plan's `expanded`.
  std::string expanded_tests;
};

// `encoding` is that of each file, included or not, that is not UTF-8 and has no byte order mark.
Loaded load_file(const std::filesystem::path& file, const std::string& encoding = {});
// As if `yaml` were the content of `file`.
Loaded load_text(std::string_view yaml, const std::filesystem::path& file = "weir.yaml");

// A query given outside any file becomes a pipeline of this name, which has no output.
inline constexpr std::string_view kQueryName = "query";

// Loads the query beside all that `file` defines.
Loaded load_query(std::string_view query, const std::filesystem::path& file,
                  const std::string& encoding = {});
// Makes a source for each name that the query reads. Their time is the column that the query orders
// by, or else `time_column`, or else the arrival.
Loaded load_lone_query(std::string_view query, const std::optional<std::string>& time_column);

// Sees a file that has no errors. Its problems become diagnostics, like the compiler's.
using Review =
    std::function<std::vector<plan::Problem>(const plan::draft::Plan&, const plan::Plan&)>;
Loaded load_and_review(const std::filesystem::path& file, const Review& review,
                       const std::string& encoding = {});

// For people: each with its place, its line, a caret and the likely mend.
std::string format_diagnostics(const std::vector<Diagnostic>& diagnostics);

}  // namespace weir::config
