#include "explain/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/plural.h"
#include "base/time_text.h"
#include "steps/switch.h"

namespace weir::explain {
namespace {

std::string records_text(std::uint64_t count) { return counted(count, "record"); }

std::string test_text(std::string_view opening, const Entry& test) {
  std::vector<std::string_view> conditions;
  conditions.reserve(test.lines.size());
  for (const Line& line : test.lines) {
    conditions.push_back(line.text);
  }
  return fmt::format("{}, of {}: {}.", opening, instant_text(test.at), fmt::join(conditions, "; "));
}

std::string refresh_text(const Entry& refresh) {
  return fmt::format("At {}, {}.", instant_text(refresh.at), refresh.lines.front().text);
}

std::string raise_text(const plan::Alert& alert, const Episode& episode) {
  const std::string at = instant_text(episode.raised);
  if (episode.by_silence) {
    return fmt::format("It was raised at {}, and `missing` allows {} without data.", at,
                       alert.missing ? format_duration(*alert.missing)
                                     : length_text(episode.raised - episode.since));
  }
  if (episode.raised == episode.since) {
    return fmt::format("It was raised at {}, as soon as its condition was true.", at);
  }
  const Duration waited = episode.raised - episode.since;
  if (alert.find_computed(plan::AlertSetting::Kind::kFor) == nullptr &&
      std::ranges::all_of(alert.levels, [&](const plan::AlertLevel& level) {
        return level.raise_after < waited;
      })) {
    return fmt::format("It was announced at {}, {} after its condition began.", at,
                       length_text(waited));
  }
  return fmt::format("It was raised at {}, once its condition had lasted {}.", at,
                     length_text(waited));
}

std::string shortfall_text(const plan::AlertLevel& level, const TraceDigest::Tally& tally) {
  const std::string& when = tally.when;
  if (tally.unknown == tally.tests) {
    return fmt::format("`{}` was unknown for all of {}, and unknown neither raises nor clears.",
                       when, records_text(tally.tests));
  }
  if (tally.met == 0) {
    return fmt::format("`{}` was true for none of {}.", when, records_text(tally.tests));
  }
  const std::string share =
      fmt::format("`{}` was true for {} of {}", when, tally.met, records_text(tally.tests));
  if (tally.longest_met == 0 || tally.longest_met >= level.raise_after) {
    return share + ".";
  }
  return fmt::format("{}, but turned false after {} at most, and `for` asks for {}.", share,
                     length_text(tally.longest_met), format_duration(level.raise_after));
}

}  // namespace

std::vector<std::string> reasons_for(const plan::Alert& alert, Value alarm,
                                     const TraceDigest& digest) {
  std::vector<std::string> reasons;
  const auto found = digest.stories.find(alert.name);
  const TraceDigest::AlertDigest story =
      found != digest.stories.end() ? found->second : TraceDigest::AlertDigest();
  const std::vector<Episode>& episodes = digest.episodes.episodes();
  const auto last =
      std::ranges::find(episodes.rbegin(), episodes.rend(), alert.name, &Episode::alert);
  const std::string state = text_in(alarm, "state");
  const std::optional<TimeReading> since = read_time(alarm.member("since"));
  // A raise in a stretch that began with empty state may be none that the daemon made.
  const bool is_seen = last != episodes.rend() && since && last->since == since->time;
  // A later notice of the same occurrence has a test of its own.
  const bool has_cause =
      is_seen && !last->by_silence && story.raising_test && story.raising_test->at <= last->raised;

  if (is_seen) {
    reasons.push_back(raise_text(alert, *last));
    if (has_cause) {
      reasons.push_back(test_text("The last record before that", *story.raising_test));
    }
  } else if (state == "raised" && alarm.member("announced") == Value::boolean(true)) {
    reasons.emplace_back("What led to that is further back than the journal reaches.");
  }
  if (state != "raised" && story.tally.tests > 0 && !alert.levels.empty()) {
    reasons.push_back((is_seen ? "Since it cleared, " : "") +
                      shortfall_text(alert.levels.front(), story.tally));
  }
  if (story.last_refresh) {
    reasons.push_back(refresh_text(*story.last_refresh));
  }
  const bool is_told = has_cause && story.last_test &&
                       story.raising_test->at == story.last_test->at &&
                       story.raising_test->number == story.last_test->number;
  if (story.last_test && !is_told) {
    reasons.push_back(test_text("The latest record", *story.last_test));
  } else if (!story.last_test && !alert.levels.empty()) {
    const Value data = alarm.member("data");
    reasons.push_back(data.is_null() ? "No record has reached it."
                                     : "The last record that it judged had " +
                                           fields_text(members_of(data)) + ".");
  }
  return reasons;
}

std::vector<std::string> reasons_for_switch(const TraceDigest& digest) {
  const auto found = digest.stories.find(std::string(steps::kSwitchLabel));
  if (found == digest.stories.end()) {
    return {"No record has reached it within the journal."};
  }
  const TraceDigest::AlertDigest& story = found->second;
  std::vector<std::string> reasons;
  if (story.raising_test) {
    reasons.push_back(test_text("The last record before it moved", *story.raising_test));
  }
  if (story.last_refresh) {
    reasons.push_back(refresh_text(*story.last_refresh));
  }
  if (story.last_test &&
      (!story.raising_test || story.raising_test->number != story.last_test->number)) {
    reasons.push_back(test_text("The latest record", *story.last_test));
  }
  return reasons;
}

std::vector<std::string> obstacles(const TraceDigest& digest) {
  std::vector<std::string> sentences = digest.missing_fields();
  for (const auto& [step, flow] : digest.flows) {
    if (flow.took > 0 && flow.gave == 0 && flow.kind != "alert" && flow.kind != "switch") {
      sentences.push_back(fmt::format("Step {} of {}, `{}`, has taken {} and handed nothing on.",
                                      step.second + 1, step.first, flow.kind,
                                      records_text(flow.took)));
    }
  }
  for (const auto& [kind, drops] : digest.drops) {
    sentences.push_back(fmt::format("In {}, {} {} {}. The last was at {}.", kind.first,
                                    records_text(drops.count), drops.count == 1 ? "was" : "were",
                                    drops.text, instant_text(drops.last)));
  }
  return sentences;
}

std::vector<std::string> horizon(const Relived& past, Time since) {
  const Reach& reach = past.reach;
  if (!reach.from) {
    return {"There is no journal, so only the present state is known; see state.journal."};
  }
  std::vector<std::string> sentences{fmt::format(
      "The journal spans {}, and reaches back to {}{}.", length_text(reach.until - *reach.from),
      instant_text(*reach.from),
      reach.trimmed ? "; a larger state.journal keeps more" : ", when this state began")};
  if (past.looked_from > since && since == kFirstTime) {
    since = *past.looked_from;
    sentences.push_back(
        fmt::format("This looks from {} on, and around each alert's last raise and clear; --since "
                    "looks at all since an earlier time.",
                    instant_text(since)));
  } else if (since > *reach.from) {
    sentences.push_back(fmt::format("This looks only from {} on.", instant_text(since)));
  }
  if (reach.missing > 0) {
    sentences.push_back(fmt::format("It lacks {}.", counted(reach.missing, "input")));
  }
  if (!past.exact_from || *past.exact_from > std::max(*reach.from, since)) {
    sentences.push_back(fmt::format(
        "{} worked out without the earlier state, so windows and timers may differ from the "
        "daemon's.",
        past.exact_from ? "What came before " + instant_text(*past.exact_from) + " is"
                        : "The steps are"));
  }
  if (past.configuration_known_from > since) {
    sentences.push_back(
        fmt::format("Until {} another configuration ran; that stretch is shown under a later one.",
                    instant_text(*past.configuration_known_from)));
  }
  return sentences;
}

}  // namespace weir::explain
