#include "explain/trace_digest.h"

#include <algorithm>

#include "engine/key.h"
#include "steps/fields.h"

namespace weir::explain {
namespace {

constexpr std::size_t kLeadUpEntries = 5;
constexpr std::size_t kLeadUpReadings = 3;

template <typename Item>
void push_bounded(std::deque<Item>& items, Item item, std::size_t limit) {
  items.push_back(std::move(item));
  if (items.size() > limit) {
    items.pop_front();
  }
}

}  // namespace

TraceDigest::TraceDigest(const Focus& focus, std::string pipeline, Time since, std::size_t latest)
    : pipeline_(std::move(pipeline)),
      since_(since),
      latest_(latest),
      narrator_(focus, [this](Entry entry) { file(std::move(entry)); }) {}

TraceDigest::Entries TraceDigest::lead_up() const {
  Entries found(recent_readings_.begin(), recent_readings_.end());
  found.insert(found.end(),
               recent_.end() - std::min<std::ptrdiff_t>(std::ssize(recent_), kLeadUpEntries),
               recent_.end());
  return found;
}

TraceDigest::Entries TraceDigest::entries() const {
  Entries all(recent_readings_.begin(), recent_readings_.end());
  all.insert(all.end(),
             recent_.end() - static_cast<std::ptrdiff_t>(std::min(recent_.size(), latest_)),
             recent_.end());
  for (const auto& [alert, story] : stories) {
    for (const Entries* part : {&story.raise, &story.clear, &story.onset, &story.refresh}) {
      all.insert(all.end(), part->begin(), part->end());
    }
  }
  if (last_drop_) {
    all.push_back(last_drop_);
  }
  std::ranges::sort(all, {}, &Entry::number);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

void TraceDigest::file(Entry entry) {
  const auto kept = std::make_shared<const Entry>(std::move(entry));
  push_bounded(recent_, kept, std::max(latest_, kLeadUpEntries));
  if (kept->lines.front().kind == Line::Kind::kReading) {
    push_bounded(recent_readings_, kept, kLeadUpReadings);
  }
  for (const Line& line : kept->lines) {
    if (line.kind == Line::Kind::kDropped) {
      Drops& tally = drops[{kept->origin, line.text.substr(0, line.text.find(':'))}];
      tally = {tally.count + 1, kept->at, line.text};
      last_drop_ = kept;
    } else if (!line.alert.empty() && kept->origin == pipeline_) {
      file_line(*kept, line);
    }
  }
}

void TraceDigest::file_line(const Entry& entry, const Line& line) {
  AlertDigest& story = stories[line.alert];
  if (line.kind == Line::Kind::kCondition) {
    if (!story.last_test || story.last_test->number != entry.number ||
        story.last_test->at != line.of) {
      story.last_test = Entry{.number = entry.number, .at = line.of};
    }
    story.last_test->lines.push_back(line);
  } else if (line.kind == Line::Kind::kRefresh) {
    story.last_refresh = Entry{.number = entry.number, .at = entry.at, .lines = {line}};
    story.refresh = {recent_.back()};
  } else if (line.kind == Line::Kind::kPending) {
    story.onset = lead_up();
  } else if (line.kind == Line::Kind::kRaised) {
    // A later notice of one occurrence, such as a change of severity, is not what raised it.
    if (story.raise.empty() || !story.clear.empty()) {
      story.raising_test = story.last_test;
    }
    story.raise = lead_up();
    story.raise.insert(story.raise.end(), story.onset.begin(), story.onset.end());
    story.onset.clear();
    story.clear.clear();
  } else if (line.kind == Line::Kind::kResult) {
    story.raising_test = story.last_test;
    story.raise = lead_up();
  } else if (line.kind == Line::Kind::kCleared) {
    story.clear = lead_up();
  }
}

TraceDigest::Flow& TraceDigest::flow(const engine::Spot& spot) {
  Flow& found = flows[{spot.pipeline.name, spot.step}];
  if (found.kind.empty()) {
    found.kind = spot.pipeline.steps[spot.step].kind;
  }
  return found;
}

// Several devices upstream would make one line of many.
bool TraceDigest::is_charted(const engine::Spot& spot) const {
  return spot.pipeline.name == pipeline_ || keys.contains(engine::key_label(spot.key));
}

bool TraceDigest::follows(const engine::Spot& spot) {
  constexpr std::size_t kKeysNamed = 5;
  const bool followed = narrator_.follows(spot);
  if (followed && spot.pipeline.name == pipeline_ && keys.size() < kKeysNamed) {
    keys.insert(engine::key_label(spot.key));
  }
  return followed && (spot.now >= since_ || episodes.follows(spot));
}

void TraceDigest::arrived(const engine::Spot& spot, const Record& record, const Layout& layout) {
  if (spot.now < since_) {
    return;
  }
  narrator_.arrived(spot, record, layout);
  readings += spot.pipeline.name == pipeline_ ? 1 : 0;
  if (chart && is_charted(spot)) {
    chart->add_arrival(spot, record, layout);
  }
}

void TraceDigest::taking(const engine::Spot& spot, const Record& record) {
  if (spot.now >= since_) {
    narrator_.taking(spot, record);
    ++flow(spot).took;
    record_time_ = record.header.time();
  }
}

void TraceDigest::refreshed(const engine::Spot& spot, std::string_view alert,
                            std::string_view cause, const Record& record) {
  if (spot.now >= since_) {
    narrator_.refreshed(spot, alert, cause, record);
    record_time_ = spot.now;
    refreshing_ = true;
  }
}

void TraceDigest::tested(const engine::Spot& spot, const expr::Finding& finding) {
  if (spot.now < since_) {
    return;
  }
  narrator_.tested(spot, finding);
  if (chart) {
    chart->add_limits(spot, finding, record_time_);
  }
  const Role role = Role::of(spot, finding.condition);
  if (!role.raises || role.level != role.alert->levels.data() || spot.pipeline.name != pipeline_) {
    return;
  }
  Tally& tally = stories[role.alert->name].tally;
  if (tally.when != finding.condition.text()) {
    tally = {.when = std::string(finding.condition.text())};
  }
  // A refresh is no record, but it begins and ends a stretch like one.
  const std::uint64_t records = refreshing_ ? 0 : 1;
  tally.tests += records;
  if (finding.truth == expr::Truth::kTrue) {
    tally.met += records;
    tally.met_since = std::min(tally.met_since, record_time_);
  } else if (finding.truth == expr::Truth::kUnknown) {
    tally.unknown += records;
  } else if (tally.met_since != kNever) {
    tally.longest_met =
        std::max(tally.longest_met, record_time_ - std::exchange(tally.met_since, kNever));
  }
}

void TraceDigest::emitted(const engine::Spot& spot, const Record& record) {
  if (spot.pipeline.name == pipeline_ && episodes.follows(spot)) {
    episodes.emitted(spot, record);
    const Arena::Scope scope(arena_);
    const Value notice = steps::fields_of(record, layout_after(spot), arena_);
    if (text_in(notice, "state") == "cleared") {
      stories[text_in(notice, "alert")].tally = {};
    }
  }
  if (spot.now < since_) {
    return;
  }
  narrator_.emitted(spot, record);
  ++flow(spot).gave;
  if (chart) {
    chart->add_result(spot, record);
  }
}

void TraceDigest::rested(const engine::Spot& spot, steps::StepState& state,
                         steps::Context& context) {
  if (spot.now >= since_) {
    narrator_.rested(spot, state, context);
    refreshing_ = false;
  }
}

void TraceDigest::dropped(std::string_view origin, Drop reason, std::string_view topic,
                          std::string_view cause, Time now) {
  if (now >= since_) {
    narrator_.dropped(origin, reason, topic, cause, now);
  }
}

void TraceDigest::published(const engine::Publication& publication) {
  if (publication.at.wall >= since_) {
    narrator_.published(publication);
  }
}

}  // namespace weir::explain
