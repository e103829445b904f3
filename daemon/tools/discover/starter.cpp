#include "discover/starter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/json_writer.h"
#include "base/plural.h"
#include "base/text.h"
#include "base/time_text.h"
#include "discover/families.h"
#include "plan/describe.h"

namespace weir::discover {
namespace {

using plan::Format;

constexpr std::size_t kMostSources = 100;
constexpr std::size_t kFieldsShown = 40;

// As YAML, in which nothing is read from the environment.
std::string yaml_text(std::string_view text) {
  std::string quoted = to_json(Value::text(text));
  for (std::size_t at = quoted.find("${"); at != std::string::npos;
       at = quoted.find("${", at + 3)) {
    quoted.insert(at, "$");
  }
  return quoted;
}

std::string rough_duration(double seconds) {
  const Duration coarse = seconds < 600 ? kSecond : kMinute;
  const Duration unit = seconds < 10 ? 10 * kMillisecond : coarse;
  return format_duration(std::llround(seconds * kSecond / static_cast<double>(unit)) * unit);
}

Duration round_up_nicely(double seconds) {
  constexpr auto kSteps = std::to_array<Duration>(
      {10 * kSecond, 30 * kSecond, kMinute, 2 * kMinute, 5 * kMinute, 10 * kMinute, 15 * kMinute,
       30 * kMinute, kHour, 2 * kHour, 3 * kHour, 6 * kHour, 12 * kHour});
  const auto least = static_cast<Duration>(std::min(seconds, 1e8) * kSecond);
  const auto* step = std::ranges::lower_bound(kSteps, least);
  return step != kSteps.end() ? *step : (least + kDay - 1) / kDay * kDay;
}

std::string describe_field(const FieldFacts& field) {
  std::string text = fmt::format("{}", fmt::join(field.kinds, " or "));
  if (field.numbers.count > 0) {
    text += ", " + to_json(Value::real(field.numbers.least));
    text += field.numbers.greatest > field.numbers.least
                ? " to " + to_json(Value::real(field.numbers.greatest))
                : "";
  }
  if (field.examples.size() > FieldFacts::kExamples) {
    text += ", such as " + *field.examples.begin();
  } else if (!field.examples.empty()) {
    text += fmt::format(": {}", fmt::join(field.examples, ", "));
  }
  return text;
}

class StarterWriter {
 public:
  std::string write(const Survey& survey, std::string_view broker_url) {
    std::vector<Family> families = find_families(survey);
    comment(0, fmt::format("A first configuration, from {} on {} over {}.",
                           counted(survey.messages(), "message"),
                           counted(survey.topics().size(), "topic"),
                           rough_duration(to_seconds(survey.span()))));
    comment(0, "Keep the sources that you need, and give them and their levels names that suit.");
    if (families.size() > kMostSources || survey.left_out() > 0) {
      families.resize(std::min(families.size(), kMostSources));
      comment(0, "There were too many topics to show them all. Narrow the search with --topic.");
    }
    if (!broker_url.empty()) {
      out_ += fmt::format("\nbrokers:\n  default:\n    url: {}\n", yaml_text(broker_url));
    }
    out_ += "\nsources:";
    for (const Family& family : families) {
      write_source(family);
    }
    out_ += "\npipelines:";
    for (const Family& family : families) {
      write_alert(family);
    }
    return std::move(out_);
  }

 private:
  void comment(std::size_t indent, std::string_view text) {
    out_.append(indent, ' ').append("# ").append(printable(text, 300)).append("\n");
  }
  void setting(std::string_view key, std::string_view value) {
    out_ += fmt::format("    {}: {}\n", key, value);
  }

  void write_source(const Family& family) {
    TopicFacts all;
    for (const Family::Topic& topic : family.topics) {
      all.messages += topic.facts->messages;
      all.retained += topic.facts->retained;
      all.unreadable += topic.facts->unreadable;
      all.unnamed_columns = std::max(all.unnamed_columns, topic.facts->unnamed_columns);
    }
    out_ += '\n';
    comment(2, fmt::format("{} on {}", counted(all.messages, "message"),
                           family.topics.size() == 1
                               ? "one topic"
                               : fmt::format("{} topics, such as {}", family.topics.size(),
                                             family.topics.front().name)));
    if (all.unreadable > 0) {
      comment(2, fmt::format("{} of them could not be read.", all.unreadable));
    }
    write_fields(family.fields);
    out_ += fmt::format("  {}:\n", family.name);
    setting("topic", yaml_text(family.pattern));
    if (!family.exclude.empty()) {
      std::vector<std::string> quoted(family.exclude.size());
      std::ranges::transform(family.exclude, quoted.begin(), yaml_text);
      setting("exclude", fmt::format("[{}]", fmt::join(quoted, ", ")));
    }
    write_format(family, all.unnamed_columns);
    // Sparkplug's metrics each have their own times, which a device's alert could not share.
    if (family.format != Format::kSparkplug) {
      write_time(family.fields);
    }
    if (all.retained > 0) {
      setting("retained", "skip  # A stored message is no sign of life.");
    }
  }

  void write_fields(const Fields& fields) {
    constexpr std::size_t kWidestName = 32;
    std::size_t width = 0;
    for (const auto& [path, facts] : fields) {
      width = std::max(width, std::min(path.size(), kWidestName));
    }
    std::size_t shown = 0;
    for (const auto& [path, facts] : fields) {
      if (shown++ == kFieldsShown) {
        comment(2, "  and " + counted(fields.size() - kFieldsShown, "other field"));
        break;
      }
      comment(
          2, fmt::format("  {}{}  {}", path, std::string(width - std::min(width, path.size()), ' '),
                         describe_field(facts)));
    }
  }

  void write_format(const Family& family, std::size_t unnamed_columns) {
    if (family.format != Format::kAuto) {
      setting("format", plan::traits_of(family.format).name);
    }
    if (family.format == Format::kSparkplug) {
      setting("by", "[group, node, device, metric]");
    }
    if (family.format == Format::kCsv && unnamed_columns > 0) {
      std::vector<std::string> names;
      while (names.size() < unnamed_columns) {
        names.push_back(fmt::format("column{}", names.size() + 1));
      }
      setting("columns", fmt::format("[{}]", fmt::join(names, ", ")));
    }
    const auto batch = std::ranges::find_if(family.fields, [](const auto& field) {
      return field.second.kinds.contains("list of objects");
    });
    if (batch != family.fields.end() && family.format != Format::kSparkplug) {
      comment(4, fmt::format("each: {}  # For a record of each element.", yaml_text(batch->first)));
    }
  }

  // The field that nearly always tells a time, and is nearest to the arrival. It is switched on
  // only if it would be believed.
  void write_time(const Fields& fields) {
    constexpr double kMostAhead = 30;
    constexpr double kMostBehind = 600;
    const auto distance = [](const FieldFacts& field) {
      const bool tells_time = field.lag.count > 0 && 10 * field.lag.count >= 9 * field.live_count;
      return tells_time ? std::max(-field.lag.least, field.lag.greatest) : HUGE_VAL;
    };
    const auto best = std::ranges::min_element(
        fields, {}, [&](const auto& field) { return distance(field.second); });
    if (best == fields.end() || std::isinf(distance(best->second))) {
      return;
    }
    const auto& [path, facts] = *best;
    const bool is_plain =
        std::ranges::all_of(path, [](unsigned char c) { return c >= ' ' && c < 0x7F; }) &&
        path.find("``") == std::string::npos && !path.starts_with("value where");
    if (is_plain && -facts.lag.least < kMostAhead && facts.lag.greatest < kMostBehind) {
      setting("time", fmt::format("{}  # Within {} of arrival.", yaml_text(path),
                                  rough_duration(distance(facts))));
      if (facts.lacks_zone) {
        setting("timezone", "UTC  # The times name no zone.");
      }
      return;
    }
    comment(4, fmt::format("time: {}  # Up to {} from arrival{}.", yaml_text(path),
                           rough_duration(distance(facts)),
                           facts.lacks_zone ? ", so it needs a `timezone`" : ""));
  }

  void write_alert(const Family& family) {
    std::vector<std::string> key = family.levels;
    std::string alert;
    out_ += '\n';
    if (family.format == Format::kSparkplug) {
      comment(2, "Sparkplug reports by exception, so silence is normal; a death is what tells.");
      key = {"group", "node", "device"};
      alert = "when: not online";
    } else {
      alert = "missing: " + format_duration(write_rate(family));
    }
    out_ += fmt::format("  {}_silent:\n", family.name);
    setting("from", family.name);
    if (family.format == Format::kSparkplug) {
      setting("by", fmt::format("[{}]", fmt::join(key, ", ")));
    }
    out_ += fmt::format("    steps:\n      - alert: {{{}}}\n", alert);
    std::string topic = fmt::format("{}/alerts/{}", kOwnRoot, family.name);
    for (const std::string& field : key) {
      topic += "/{" + field + "}";
    }
    setting("to", yaml_text(topic + "/silent"));
  }

  // Returns the silence that is worth an alert.
  Duration write_rate(const Family& family) {
    std::vector<double> periods;
    double longest = 0;
    for (const Family::Topic& topic : family.topics) {
      if (const Range& pauses = topic.facts->pauses; pauses.count > 0) {
        periods.push_back(topic.facts->paused / static_cast<double>(pauses.count));
        longest = std::max(longest, pauses.greatest);
      }
    }
    if (periods.empty()) {
      comment(2,
              "No topic was heard twice, so this time is a guess. Listen for longer, with --for.");
      return kDay;
    }
    std::ranges::sort(periods);
    const double usual = periods[periods.size() / 2];
    comment(2, fmt::format("A message came about every {}, and the longest pause was {}.",
                           rough_duration(usual), rough_duration(longest)));
    if (periods.size() < family.topics.size()) {
      comment(2, fmt::format("{} of the topics were not heard twice, and may be slower.",
                             family.topics.size() - periods.size()));
    }
    return round_up_nicely(std::max(3 * usual, 1.5 * longest));
  }

  std::string out_;
};

}  // namespace

std::string starter_configuration(const Survey& survey, std::string_view broker_url) {
  return StarterWriter().write(survey, broker_url);
}

}  // namespace weir::discover
