#include "base/topic.h"

#include <algorithm>
#include <utility>

#include "base/characters.h"
#include "base/shared_filter.h"
#include "base/text.h"

namespace weir {
namespace {

constexpr std::size_t kLongestTopic = 65535;
constexpr std::size_t kNowhere = std::string_view::npos;

Status check_characters(std::string_view text) {
  if (text.empty()) {
    return Error{"a topic cannot be empty"};
  }
  if (text.size() > kLongestTopic) {
    return Error{"a topic cannot be longer than 65535 bytes"};
  }
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    if (is_barred_from_topics(character)) {
      return Error{"a topic must be UTF-8 without control characters"};
    }
    text.remove_prefix(character.size());
  }
  return {};
}

// Where the last `count` levels of `topic` begin, less their slash.
std::size_t slash_before_last(std::string_view topic, std::size_t count) {
  std::size_t at = topic.size();
  for (; count > 0 && at != kNowhere; --count) {
    at = at == 0 ? kNowhere : topic.rfind('/', at - 1);
  }
  return at;
}

}  // namespace

Status check_topic(std::string_view topic) {
  if (topic.find_first_of("+#") != kNowhere) {
    return Error{"a topic to publish on cannot hold + or #"};
  }
  return check_characters(topic);
}

std::vector<std::string_view> topic_levels(std::string_view topic) {
  std::vector<std::string_view> levels;
  for (std::size_t slash = topic.find('/'); slash != kNowhere; slash = topic.find('/')) {
    levels.push_back(topic.substr(0, slash));
    topic.remove_prefix(slash + 1);
  }
  levels.push_back(topic);
  return levels;
}

Result<TopicPattern::Level> TopicPattern::parse_level(std::string_view text) {
  if (text == "+" || text == "#") {
    return Level{text == "+" ? Kind::kOne : Kind::kRest, ""};
  }
  if (text.find_first_of("+#{}") == kNowhere) {
    return Level{Kind::kFixed, std::string(text)};
  }
  if (text.starts_with('{') && text.ends_with('}')) {
    std::string_view name = text.substr(1, text.size() - 2);
    const bool spans = name.ends_with("...");
    name.remove_suffix(spans ? 3 : 0);
    if (!name.empty() && name.find_first_of("+#{}$:. ") == kNowhere) {
      return Level{spans ? Kind::kOneOrMore : Kind::kOne, std::string(name)};
    }
  }
  return Error{"the level '" + printable(text) +
               "' must be plain text, or wholly one of {name}, {name...}, + and #"};
}

Result<TopicPattern> TopicPattern::parse(std::string_view text) {
  if (const Status status = check_characters(text); !status) {
    return status.error();
  }
  TopicPattern pattern;
  pattern.text_ = text;
  if (text.starts_with(kSharePrefix)) {
    const std::string_view share = share_of(text);
    if (share.size() <= kSharePrefix.size() + 1 || share == text ||
        share.find_first_of("+#{}") != kNowhere) {
      return Error{"a shared subscription is written $share/GROUP/FILTER, with a plain GROUP"};
    }
    text.remove_prefix(share.size());
  }
  bool spanned = false;
  for (const std::string_view part : topic_levels(text)) {
    const Result<Level> level = parse_level(part);
    if (!level) {
      return level.error();
    }
    if (!pattern.levels_.empty() && pattern.levels_.back().kind == Kind::kRest) {
      return Error{"# must be the last level; use {name...} for levels in the middle"};
    }
    if (level->kind >= Kind::kOneOrMore && std::exchange(spanned, true)) {
      return Error{"only one level can be {name...} or #"};
    }
    if (level->kind != Kind::kFixed && !level->text.empty()) {
      if (std::ranges::count(pattern.names_, level->text) > 0) {
        return Error{"two levels are named '" + level->text + "'"};
      }
      pattern.names_.push_back(level->text);
    }
    pattern.levels_.push_back(*level);
  }
  return pattern;
}

std::string TopicPattern::filter() const {
  std::string filter(share_of(text_));
  for (const Level& level : levels_) {
    if (level.kind >= Kind::kOneOrMore) {
      return filter + (level.kind == Kind::kRest ? "#" : "+/#");
    }
    filter += level.kind == Kind::kFixed ? level.text : "+";
    filter += '/';
  }
  filter.pop_back();
  return filter;
}

bool TopicPattern::spans_levels(std::string_view name) const {
  return std::ranges::any_of(levels_, [&](const Level& level) {
    return level.kind == Kind::kOneOrMore && level.text == name;
  });
}

bool TopicPattern::has_unnamed_wildcard() const {
  return std::ranges::any_of(
      levels_, [](const Level& level) { return level.kind != Kind::kFixed && level.text.empty(); });
}

bool TopicPattern::match(std::string_view topic, std::vector<std::string_view>& named) const {
  named.clear();
  // As in MQTT, a leading wildcard leaves out the broker's own topics.
  if (topic.starts_with('$') && levels_.front().kind != Kind::kFixed) {
    return false;
  }
  std::size_t start = 0;
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const Level& level = levels_[i];
    if (level.kind == Kind::kRest) {
      return true;
    }
    const std::size_t end = level.kind == Kind::kOneOrMore
                                ? slash_before_last(topic, levels_.size() - i - 1)
                                : std::min(topic.find('/', start), topic.size());
    if (end == kNowhere || end < start) {
      return false;
    }
    const std::string_view part = topic.substr(start, end - start);
    if (level.kind == Kind::kFixed && part != level.text) {
      return false;
    }
    if (level.kind != Kind::kFixed && !level.text.empty()) {
      named.push_back(part);
    }
    start = end + 1;
  }
  return start > topic.size();
}

std::string TopicPattern::fill(std::span<const std::string_view> named) const {
  std::string topic;
  std::size_t next = 0;
  for (const Level& level : levels_) {
    if (level.kind == Kind::kFixed) {
      topic += level.text;
    } else {
      topic += level.text.empty() ? "_" : named[next++];
    }
    topic += '/';
  }
  topic.pop_back();
  return topic;
}

}  // namespace weir
