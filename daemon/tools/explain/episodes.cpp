#include "explain/episodes.h"

#include <algorithm>
#include <deque>
#include <tuple>

#include "base/value_text.h"
#include "control/protocol.h"
#include "engine/key.h"
#include "explain/words.h"

namespace weir::explain {
namespace {

// One of the two is missing if the alert is new or gone.
struct Change {
  const Episode* before = nullptr;
  const Episode* after = nullptr;

  std::string_view name() const {
    if (before == nullptr || after == nullptr) {
      return before == nullptr ? "new" : "gone";
    }
    const bool same = std::tie(before->raised, before->cleared, before->severity) ==
                      std::tie(after->raised, after->cleared, after->severity);
    return same ? "same" : "moved";
  }
  Time time() const { return (after != nullptr ? after : before)->raised; }
};

using Run = std::deque<const Episode*>;

void pair_up(Run before, Run after, std::vector<Change>& changes) {
  const auto take = [](Run& run) {
    const Episode* first = run.front();
    run.pop_front();
    return first;
  };
  while (!before.empty() || !after.empty()) {
    const auto ends_first = [](const Run& one, const Run& other) {
      return other.empty() || (!one.empty() && one.front()->cleared <= other.front()->since &&
                               one.front()->since < other.front()->since);
    };
    if (ends_first(before, after)) {
      changes.push_back({take(before), nullptr});
    } else if (ends_first(after, before)) {
      changes.push_back({nullptr, take(after)});
    } else {
      changes.push_back({take(before), take(after)});
    }
  }
}

std::vector<Change> changes_between(const EpisodeLog& before, const EpisodeLog& after) {
  std::map<std::pair<std::string_view, std::string_view>, std::pair<Run, Run>> alarms;
  for (const Episode& episode : before.episodes()) {
    alarms[{episode.alert, episode.key}].first.push_back(&episode);
  }
  for (const Episode& episode : after.episodes()) {
    alarms[{episode.alert, episode.key}].second.push_back(&episode);
  }
  std::vector<Change> changes;
  for (auto& [alarm, runs] : alarms) {
    pair_up(std::move(runs.first), std::move(runs.second), changes);
  }
  std::ranges::stable_sort(changes, {}, &Change::time);
  return changes;
}

}  // namespace

void write_episode(const Episode& episode, JsonWriter& json) {
  json.begin_object();
  json.key("pipeline").text(episode.pipeline);
  json.key("alert").text(episode.alert);
  json.key("key").text(episode.key);
  json.key("severity").text(plan::kSeverityNames.at(static_cast<std::size_t>(episode.severity)));
  json.key("since").time(episode.since);
  json.key("raised").time(episode.raised);
  json.key("cleared").value(episode.cleared == kNever ? Value() : Value::time(episode.cleared));
  json.key("message").text(episode.message);
  json.end_object();
}

bool EpisodeLog::follows(const engine::Spot& spot) {
  return spot.step < spot.pipeline.steps.size() &&
         std::holds_alternative<plan::Alerts>(spot.pipeline.steps[spot.step].work);
}

void EpisodeLog::emitted(const engine::Spot& spot, const Record& record) {
  constexpr std::size_t kLongestMessage = 200;
  const auto field = [&](std::string_view name) {
    const auto* position = std::ranges::find(plan::kNoticeFields, name);
    return record.slots[spot.key.size() + (position - plan::kNoticeFields.begin())];
  };
  std::pair alarm(to_text(field("alert")), engine::key_label(spot.key));
  auto open = open_.find(alarm);
  if (field("state").as_text() != "raised") {
    if (open != open_.end()) {
      episodes_[open->second].cleared = record.header.time();
      open_.erase(open);
    }
    return;
  }
  if (open == open_.end() && episodes_.size() == kMostEpisodes) {
    ++left_out_;
    return;
  }
  if (open == open_.end()) {
    const Value message = field("message");
    episodes_.push_back(
        {.pipeline = spot.pipeline.name,
         .alert = alarm.first,
         .key = alarm.second,
         .since = field("since").as_time(),
         .raised = record.header.time(),
         .message = message.is_null() ? "" : shortened(to_text(message), kLongestMessage),
         .by_silence = field("reason") == Value::text("no_data")});
    open = open_.emplace(std::move(alarm), episodes_.size() - 1).first;
  }
  const auto severity = static_cast<plan::Severity>(
      std::ranges::find(plan::kSeverityNames, field("severity").as_text()) -
      plan::kSeverityNames.begin());
  episodes_[open->second].severity = std::max(episodes_[open->second].severity, severity);
}

void write_comparison(const EpisodeLog& before, const EpisodeLog& after, std::size_t limit,
                      JsonWriter& json) {
  std::vector<Change> changes = changes_between(before, after);
  json.begin_object();
  for (const std::string_view name : {"same", "new", "gone", "moved"}) {
    json.key(name).integer(std::ranges::count(changes, name, &Change::name));
  }
  control::write_count(json, "left_out", before.left_out() + after.left_out());
  std::erase_if(changes, [](const Change& change) { return change.name() == "same"; });
  changes.resize(std::min(changes.size(), limit));
  json.key("changes").begin_list();
  for (const Change& change : changes) {
    json.begin_object();
    json.key("change").text(change.name());
    if (change.before != nullptr) {
      write_episode(*change.before, json.key("before"));
    }
    if (change.after != nullptr) {
      write_episode(*change.after, json.key("after"));
    }
    json.end_object();
  }
  json.end_list();
  write_message_comparison(before.messages(), after.messages(), limit, json.key("messages"));
  json.end_object();
}

}  // namespace weir::explain
