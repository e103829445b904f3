// The paths that one source takes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::http {

using Levels = std::vector<std::string>;

// The decoded levels of a request's path. Nothing if one is empty, or could be no level of a topic.
std::optional<Levels> levels_of(std::string_view path);
std::string joined(const Levels& levels);

// Written like a topic pattern, whose syntax Weir checks. Slashes at its ends mean nothing.
class PathPattern {
 public:
  explicit PathPattern(std::string_view text);

  std::string text() const { return joined(levels_); }
  bool has_empty_level() const;
  bool matches(const Levels& levels) const;
  // Whether it takes a path that both match. The answer never depends on which started first.
  bool wins_over(const PathPattern& other) const;
  // Whether they differ only in the names of their wildcards.
  bool is_like(const PathPattern& other) const;

 private:
  Levels levels_;
};

}  // namespace weir::http
