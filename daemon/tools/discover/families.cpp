#include "discover/families.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "base/topic.h"

namespace weir::discover {
namespace {

// A pattern's levels, with `+` for those that vary.
using Shape = std::vector<std::string_view>;
using Topics = std::vector<Family::Topic>;

constexpr std::string_view kVaries = "+";
// Beyond this many kinds of payload in one place, a topic joins the last.
constexpr std::size_t kMostClusters = 64;

std::size_t count_digits(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char c) { return std::isdigit(c) != 0; });
}

bool is_serial(std::string_view level) { return count_digits(level) >= 4 && level.size() >= 6; }

// A level that a pattern cannot spell varies, too.
Shape shape_of(std::string_view topic) {
  Shape shape = topic_levels(topic);
  for (std::string_view& level : shape) {
    const bool is_plain =
        level.find_first_of("{}+#") == std::string_view::npos && printable(level) == level;
    level = is_plain ? level : kVaries;
  }
  return shape;
}

Shape common_shape(const Topics& topics) {
  Shape common = shape_of(topics.front().name);
  for (const Family::Topic& topic : topics) {
    std::ranges::transform(common, shape_of(topic.name), common.begin(),
                           [](auto kept, auto level) { return kept == level ? kept : kVaries; });
  }
  return common;
}

bool shares_fields(const Fields& left, const Fields& right) {
  const std::size_t shared =
      std::ranges::count_if(left, [&](const auto& field) { return right.contains(field.first); });
  return 3 * shared >= std::min(left.size(), right.size()) &&
         (shared > 1 || 2 * shared >= std::max(left.size(), right.size()));
}

// Topics go together if they have the same root, depth and format, end in the same word where that
// names a kind of message (`SENSOR`, `temperature`), and have like fields.
std::vector<Topics> cluster(const Survey& survey) {
  using Place = std::tuple<std::string_view, std::size_t, std::string_view>;
  const auto place_of = [](std::string_view topic) {
    const Shape shape = shape_of(topic);
    return Place(is_serial(shape.front()) ? kVaries : shape.front(), shape.size(), shape.back());
  };
  std::map<Place, std::size_t> uses;
  for (const auto& [name, facts] : survey.topics()) {
    ++uses[place_of(name)];
  }
  std::map<std::tuple<Place, plan::Format, bool>, std::vector<Topics>> buckets;
  for (const auto& [name, facts] : survey.topics()) {
    Place place = place_of(name);
    const bool names_kind =
        count_digits(std::get<2>(place)) == 0 && (uses[place] > 1 || facts.is_bare);
    std::get<2>(place) = names_kind ? std::get<2>(place) : kVaries;
    const bool is_sparkplug = facts.format == plan::Format::kSparkplug;
    std::vector<Topics>& clusters =
        buckets[{is_sparkplug ? Place() : place, facts.format, facts.is_bare}];
    const Fields& fields = facts.fields;
    const auto like = std::ranges::find_if(clusters, [&](const Topics& topics) {
      return is_sparkplug || names_kind || shares_fields(topics.front().facts->fields, fields);
    });
    if (like == clusters.end() && clusters.size() < kMostClusters) {
      clusters.emplace_back();
      clusters.back().push_back({name, &facts});
    } else {
      (like == clusters.end() ? clusters.back() : *like).push_back({name, &facts});
    }
  }
  std::vector<Topics> all;
  for (auto& [key, clusters] : buckets) {
    std::ranges::move(clusters, std::back_inserter(all));
  }
  return all;
}

// Lower-case letters, digits and single underscores, starting with a letter; or empty.
std::string identifier_of(std::string_view text) {
  constexpr std::size_t kLongestName = 40;
  std::string name;
  for (const char c : to_lower(text)) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9' && !name.empty())) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  name.resize(std::min(name.size(), kLongestName));
  return name.substr(0, name.find_last_not_of('_') + 1);
}

// The level with the most values is the device. Another is called after the word before it.
void name_levels(const Shape& shape, Family& family) {
  std::vector<std::set<std::string_view>> values(shape.size());
  for (const Family::Topic& topic : family.topics) {
    const std::vector<std::string_view> levels = topic_levels(topic.name);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      values[i].insert(levels[i]);
    }
  }
  const auto most = std::ranges::max_element(values.rbegin(), values.rend(), {},
                                             [](const auto& set) { return set.size(); });
  constexpr auto kUsual = std::to_array<std::string_view>(
      {"application", "area", "building", "channel", "floor", "gateway", "line", "node", "plant",
       "relay", "room", "sensor", "site", "zone"});
  std::vector<std::string> levels(shape.begin(), shape.end());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != kVaries) {
      continue;
    }
    std::string name = i > 0 ? identifier_of(shape[i - 1]) : "";
    name.resize(name.size() - (name.ends_with('s') ? 1 : 0));
    if (&values[i] == &*most) {
      name = "device";
    } else if (std::ranges::count(kUsual, name) == 0) {
      name.clear();
    }
    if (name.empty() || family.fields.contains(name) ||
        std::ranges::count(family.levels, name) > 0) {
      name = fmt::format("level{}", i + 1);
    }
    family.levels.push_back(name);
    levels[i] = "{" + name + "}";
  }
  family.pattern = fmt::format("{}", fmt::join(levels, "/"));
}

bool overlap(const Shape& left, const Shape& right) {
  return std::ranges::equal(left, right, [](auto one, auto other) {
    return one == other || one == kVaries || other == kVaries;
  });
}

// After its first and last fixed levels.
std::string name_for(const Shape& shape, std::set<std::string>& taken) {
  std::vector<std::string> words;
  for (const std::string_view level : shape) {
    if (std::string word = identifier_of(level); !word.empty()) {
      words.push_back(std::move(word));
    }
  }
  std::string stem = words.empty() ? "topics" : std::string(words.front());
  if (words.size() > 1) {
    stem += "_" + words.back();
  }
  std::string name = stem == "null" ? "null_topics" : stem;
  for (int number = 2; taken.contains(name) || taken.contains(name + "_silent"); ++number) {
    name = fmt::format("{}_{}", stem, number);
  }
  taken.insert({name, name + "_silent"});
  return name;
}

std::uint64_t count_messages(const Topics& topics) {
  std::uint64_t count = 0;
  for (const Family::Topic& topic : topics) {
    count += topic.facts->messages;
  }
  return count;
}

}  // namespace

std::vector<Family> find_families(const Survey& survey) {
  const Shape sparkplug = {"spBv1.0", "#"};
  std::map<Shape, Topics> by_shape;
  for (const Topics& topics : cluster(survey)) {
    Topics& same =
        by_shape[topics.front().facts->format == plan::Format::kSparkplug ? sparkplug
                                                                          : common_shape(topics)];
    same.insert(same.end(), topics.begin(), topics.end());
  }
  std::vector<std::pair<Shape, Topics>> groups(by_shape.begin(), by_shape.end());
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& group) { return count_messages(group.second); });

  std::vector<Family> families;
  std::set<std::string> names;
  for (const auto& [shape, topics] : groups) {
    Family& family = families.emplace_back(Family{.topics = topics});
    family.name = name_for(shape == sparkplug ? Shape{"sparkplug"} : shape, names);
    family.format = std::ranges::max(topics, {}, [](const auto& topic) {
                      return topic.facts->messages;
                    }).facts->format;
    for (const Family::Topic& topic : topics) {
      for (const auto& [path, facts] : topic.facts->fields) {
        family.fields[path].add(facts);
      }
    }
    name_levels(shape, family);
    const auto wildcards = std::ranges::count(shape, kVaries);
    for (std::size_t other = 0; wildcards > 0 && other < groups.size(); ++other) {
      if (const Shape& narrow = groups[other].first;
          narrow != sparkplug && overlap(shape, narrow) &&
          std::ranges::count(narrow, kVaries) < wildcards) {
        family.exclude.push_back(fmt::format("{}", fmt::join(narrow, "/")));
      }
    }
    if (shape.front() == kVaries) {
      family.exclude.push_back(std::string(kOwnRoot) + "/#");
    }
  }
  return families;
}

}  // namespace weir::discover
