#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/load.h"

namespace weir::config {

// Requires that there is not even a warning.
inline std::shared_ptr<const plan::Plan> valid(const Loaded& loaded) {
  REQUIRE(format_diagnostics(loaded.diagnostics) == "");  // NOLINT(*-size-empty): to show them.
  return loaded.plan;
}

inline std::shared_ptr<const plan::Plan> valid(const std::string& yaml) {
  INFO(yaml);
  return valid(load_text(yaml));
}

// A source `s` keyed by `device`, and a pipeline `p` that reads it and has these further lines.
inline std::string with_pipeline(const std::string& lines) {
  return "sources:\n  s:\n    topic: in/{device}\npipelines:\n  p:\n    from: s\n    " + lines +
         "\n";
}

// With an alert it gets an output, since one that reaches nobody is warned of.
inline std::string with_steps(const std::vector<std::string>& steps) {
  const bool has_alert =
      std::ranges::any_of(steps, [](const std::string& step) { return step.starts_with("alert"); });
  std::string lines = has_alert ? "to: out\n    steps:" : "steps:";
  for (const std::string& step : steps) {
    lines += "\n      - " + step;
  }
  return with_pipeline(lines);
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const std::size_t at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

// Sets a variable while it lives.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) {
    setenv(name, value, 1);  // NOLINT(concurrency-mt-unsafe)
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }  // NOLINT(concurrency-mt-unsafe)

 private:
  const char* name_;
};

// Each `§` in `yaml` marks the place of one diagnostic, whose text must hold the next of `phrases`.
// There may be no others.
inline Loaded expect_at_marks(std::string yaml, const std::vector<std::string>& phrases) {
  constexpr std::string_view kMark = "§";
  std::vector<std::pair<std::size_t, std::size_t>> places;
  for (std::size_t at = yaml.find(kMark); at != std::string::npos; at = yaml.find(kMark)) {
    const std::string_view before = std::string_view(yaml).substr(0, at);
    const auto characters = std::ranges::count_if(before.substr(before.rfind('\n') + 1),
                                                  [](char byte) { return (byte & 0xc0) != 0x80; });
    places.emplace_back(std::ranges::count(before, '\n') + 1, characters + 1);
    yaml.erase(at, kMark.size());
  }
  Loaded loaded = load_text(yaml);
  INFO(yaml, "\n", format_diagnostics(loaded.diagnostics));
  REQUIRE(places.size() == phrases.size());
  CHECK(loaded.diagnostics.size() == places.size());
  for (std::size_t i = 0; i < std::min(places.size(), loaded.diagnostics.size()); ++i) {
    const Diagnostic& diagnostic = loaded.diagnostics[i];
    CHECK(diagnostic.line == places[i].first);
    CHECK(diagnostic.column == places[i].second);
    CHECK_MESSAGE((diagnostic.message + diagnostic.mend).find(phrases[i]) != std::string::npos,
                  phrases[i]);
  }
  return loaded;
}

inline void refused(const std::string& yaml, const std::string& phrase) {
  CHECK(expect_at_marks(yaml, {phrase}).plan == nullptr);
}

inline void warned(const std::string& yaml, const std::string& phrase) {
  CHECK(expect_at_marks(yaml, {phrase}).plan != nullptr);
}

}  // namespace weir::config
