#include "config/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/characters.h"
#include "base/text.h"
#include "config/secrets.h"
#include "config/yaml_hints.h"

namespace weir::config {
namespace {

using Level = Diagnostic::Level;

constexpr std::size_t kMostProblems = 500;
constexpr std::size_t kLongestMessage = 600;
constexpr std::size_t kShownAroundCaret = 100;

std::string excerpt(const Diagnostic& diagnostic) {
  const std::string_view line = diagnostic.source_line;
  const auto bytes_of = [&](std::size_t characters) {
    return take_characters(line, static_cast<std::int64_t>(characters)).size();
  };
  const std::size_t column = std::max<std::size_t>(diagnostic.column, 1) - 1;
  const std::size_t from = bytes_of(column - std::min(column, kShownAroundCaret));
  const std::size_t caret = bytes_of(column);
  const std::string left =
      (from > 0 ? "..." : "") + printable(line.substr(from, caret - from), line.size());
  const std::string number = std::to_string(diagnostic.line);
  return fmt::format("  {} | {}{}\n  {:{}} | {}^\n", number, left,
                     printable(line.substr(caret), kShownAroundCaret), "", number.size(),
                     std::string(static_cast<std::size_t>(count_characters(left)), ' '));
}

std::string inclusions_line(std::span<const std::string> places) {
  constexpr std::size_t kMostPlaces = 3;
  if (places.empty()) {
    return "";
  }
  const std::size_t named = std::min(places.size(), kMostPlaces);
  return fmt::format(
      "  note: as included at {}{}\n", fmt::join(places.first(named), ", "),
      named < places.size() ? fmt::format(" and {} more", places.size() - named) : "");
}

// Inside { } or [ ], YAML ends a value at a comma, and so cuts `max(a, b)` short. This finds it.
std::optional<Place> cutting_comma(const Node& scalar) {
  const auto count = [&](char c) { return std::ranges::count(scalar.text, c); };
  const bool is_open = count('(') > count(')') || count('\'') % 2 != 0 || count('"') % 2 != 0;
  if (scalar.quoted || !is_open) {
    return std::nullopt;
  }
  const std::string& source = scalar.place.file->text;
  const std::size_t last = scalar.place_of(scalar.text.size() - 1).offset;
  const std::size_t next = source.find_first_not_of(" \t\n", last + 1);
  return next != std::string::npos && source[next] == ','
             ? std::optional(Place{scalar.place.file, next})
             : std::nullopt;
}

}  // namespace

void Report::error(Place place, std::string message, std::string mend) {
  add(Level::kError, place, std::move(message), std::move(mend));
}

void Report::error(const Node& node, std::string message, std::string mend) {
  faulty_nodes_.insert(node.id);
  error(node.place, std::move(message), std::move(mend));
}

void Report::error(const Node& scalar, const expr::SyntaxError& problem) {
  faulty_nodes_.insert(scalar.id);
  if (const std::optional<Place> comma = cutting_comma(scalar)) {
    error(*comma, std::string(kCutAtComma), std::string(kQuoteComma));
    return;
  }
  error(scalar.place_of(problem.offset), problem.message, problem.mend);
}

void Report::warn(const Node& node, std::string message, std::string mend) {
  add(Level::kWarning, node.place, std::move(message), std::move(mend));
}

void Report::add(const plan::Problem& problem, const Node& origin) {
  if (!faulty_nodes_.contains(origin.id)) {
    add(problem.warning ? Level::kWarning : Level::kError,
        problem.offset ? origin.place_of(*problem.offset) : origin.place, problem.message,
        problem.mend);
  }
}

void Report::add(Diagnostic::Level level, Place place, std::string message, std::string mend) {
  const bool is_first_error = level == Level::kError && !std::exchange(has_errors_, true);
  if (items_.size() >= kMostProblems && !is_first_error) {
    overflowed_ = true;
    return;
  }
  items_.try_emplace({place.file->order, place.offset, std::move(message)},
                     Item{level, place.file, std::move(mend)});
}

void Report::locate(Place place, Diagnostic& diagnostic) const {
  const std::string_view text = place.file->text;
  const std::string_view before = text.substr(0, place.offset);
  const std::size_t start = before.rfind('\n') + 1;
  diagnostic.line = 1 + static_cast<std::size_t>(std::ranges::count(before, '\n'));

  std::string line = line_without_secrets(text, start);
  for (const Place& secret : hidden_) {
    if (secret.file == place.file && secret.offset >= start &&
        secret.offset < start + line.size()) {
      line.replace(secret.offset - start, line.size(), line.size() - (secret.offset - start), '*');
    }
  }
  std::ranges::replace(line, '\t', ' ');
  diagnostic.column = 1 + count_characters(before.substr(start));
  diagnostic.source_line = std::move(line);
}

std::vector<Diagnostic> Report::diagnostics() const {
  std::vector<Diagnostic> all;
  std::map<std::tuple<std::string_view, std::size_t, std::string_view>, std::size_t> included;
  for (const auto& [key, item] : items_) {
    const auto& [order, offset, message] = key;
    const std::string inclusion = printable(item.file->inclusion_text(), kLongestMessage);
    if (!inclusion.empty()) {
      const auto [first, is_new] =
          included.try_emplace({item.file->path, offset, message}, all.size());
      if (!is_new) {
        all[first->second].included_at.push_back(inclusion);
        continue;
      }
    }
    all.push_back(
        {.level = item.level,
         .file = item.file->path,
         .message = printable(message, kLongestMessage),
         .mend = printable(item.mend, kLongestMessage),
         .included_at = inclusion.empty() ? std::vector<std::string>() : std::vector{inclusion}});
    if (offset != std::string::npos) {
      locate({item.file, offset}, all.back());
    }
  }
  if (overflowed_) {
    all.push_back({.level = Level::kWarning,
                   .file = all.front().file,
                   .message = fmt::format("only {} of the problems are shown", kMostProblems)});
  }
  return all;
}

std::string format_diagnostics(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    text += printable(diagnostic.file, kLongestMessage);
    if (diagnostic.line > 0) {
      text += fmt::format(":{}:{}", diagnostic.line, diagnostic.column);
    }
    text += fmt::format(": {}: {}\n", diagnostic.level == Level::kError ? "error" : "warning",
                        diagnostic.message);
    if (!diagnostic.source_line.empty()) {
      text += excerpt(diagnostic);
    }
    text += inclusions_line(diagnostic.included_at);
    if (!diagnostic.mend.empty()) {
      text += fmt::format("  help: {}\n", diagnostic.mend);
    }
  }
  return text;
}

}  // namespace weir::config
