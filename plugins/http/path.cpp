#include "path.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "form.h"
#include "output_support.h"

namespace weir::http {
namespace {

Levels split_path(std::string_view path) {
  path.remove_prefix(path.starts_with('/') ? 1 : 0);
  Levels levels;
  while (!path.empty()) {
    levels.emplace_back(path.substr(0, path.find('/')));
    path.remove_prefix(std::min(levels.back().size() + 1, path.size()));
  }
  return levels;
}

bool spans_levels(const std::string& level) { return level == "#" || level.ends_with("...}"); }

bool is_fixed(const std::string& level) {
  return level != "+" && level != "#" && !level.starts_with('{');
}

bool fits_level(const std::string& wanted, const std::string& given) {
  return !is_fixed(wanted) || wanted == given;
}

}  // namespace

std::optional<Levels> levels_of(std::string_view path) {
  Levels levels = split_path(path);
  for (std::string& level : levels) {
    level = percent_decoded(level);
    if (level.empty() || level.find_first_of("/+#") != std::string::npos ||
        shipped::has_controls(level)) {
      return std::nullopt;
    }
  }
  return levels;
}

std::string joined(const Levels& levels) {
  std::string text;
  for (const std::string& level : levels) {
    text.append(&level != levels.data() ? "/" : "").append(level);
  }
  return text;
}

PathPattern::PathPattern(std::string_view text) : levels_(split_path(text)) {}

bool PathPattern::has_empty_level() const { return std::ranges::count(levels_, "") > 0; }

bool PathPattern::matches(const Levels& levels) const {
  const auto span = std::ranges::find_if(levels_, spans_levels);
  if (span == levels_.end()) {
    return std::ranges::equal(levels_, levels, fits_level);
  }
  return levels.size() + (*span == "#" ? 1 : 0) >= levels_.size() &&
         std::equal(levels_.begin(), span, levels.begin(), fits_level) &&
         std::equal(levels_.rbegin(), std::make_reverse_iterator(span + 1), levels.rbegin(),
                    fits_level);
}

bool PathPattern::wins_over(const PathPattern& other) const {
  const auto rank = [](const Levels& levels) {
    std::vector<bool> fixed;
    std::ranges::transform(levels, std::back_inserter(fixed), is_fixed);
    return std::tuple(std::ranges::count(fixed, true), std::ranges::none_of(levels, spans_levels),
                      fixed, levels);
  };
  return rank(levels_) > rank(other.levels_);
}

bool PathPattern::is_like(const PathPattern& other) const {
  return std::ranges::equal(
      levels_, other.levels_, [](const std::string& one, const std::string& two) {
        return is_fixed(one) || is_fixed(two) ? one == two : spans_levels(one) == spans_levels(two);
      });
}

}  // namespace weir::http
