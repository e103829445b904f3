#include "retained/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/hash.h"
#include "base/json_parser.h"
#include "engine/retained_notices.h"

namespace weir::retained {
namespace {

using Reading = engine::Corrections::Reading;

constexpr std::size_t kCorrectionsInOneInput = 1024;
constexpr Duration kSweepGap = kSecond;

// Those of the latest notices. If the file cannot be read there are none, which erases nothing.
std::set<std::string> logged_alert_ids(const input::AlarmLog& log, const store::Folder& folder) {
  constexpr std::size_t kEntries = 1000;
  constexpr std::size_t kDeepestEntry = 1024;
  const auto entries = store::read_latest_entries(
      folder.files(), folder.path(), log.latest(kEntries), kEntries, input::is_notice_or_action);
  std::set<std::string> ids;
  JsonParser parser(kDeepestEntry);
  Arena arena;
  for (const store::LogEntry& entry : entries ? *entries : std::span<const store::LogEntry>()) {
    const Arena::Scope scope(arena);
    const auto fields = parser.parse(entry.json, arena);
    if (const Value id = fields ? fields->member("alert_id") : Value(); id.is(Type::kText)) {
      ids.emplace(id.as_text());
    }
  }
  return ids;
}

}  // namespace

Time Audit::step(Time now) {
  const std::vector<plan::Broker>& brokers = machine_.engine().plan().brokers;
  for (const Findings& findings : surveys_.take(machine_.position())) {
    const auto broker = std::ranges::find(brokers, findings.broker, &plan::Broker::name);
    if (broker != brokers.end()) {
      judge(findings, static_cast<std::size_t>(broker - brokers.begin()));
    }
  }
  return machine_.losses().empty() ? kNever : sweep_new_keys(now);
}

void Audit::judge(const Findings& findings, std::size_t broker) {
  Progress& progress = progress_[findings.broker];
  if (findings.are_first) {
    progress = {};
  }
  const NoticeShapes shapes(machine_.engine().plan(), broker);
  std::vector<engine::Correction> corrections;
  for (const FoundMessage& found : findings.messages) {
    if (std::optional<engine::Correction> correction = judge(found, broker, shapes, progress)) {
      corrections.push_back(std::move(*correction));
    }
  }
  if (findings.left_out > 0) {
    log_.log(host::Severity::kWarning,
             fmt::format("broker {}: {} retained messages came too fast to be checked",
                         findings.broker, findings.left_out));
  }
  const bool has_ended = findings.reading != Reading::kUnfinished;
  if (has_ended) {
    add_missing(findings, broker, progress, corrections);
  }
  leave_out_those_under_way(findings.broker, corrections);
  if (const auto count = std::ranges::count(corrections, false, &engine::Correction::only_if_known);
      count > 0) {
    log_.log(host::Severity::kInfo,
             fmt::format("broker {}: putting {} retained notices right", findings.broker, count));
  }
  // How the reading went matters to the engine only while it doubts the broker.
  const bool is_trusted = machine_.engine().retained().is_trusted(broker);
  submit(findings.broker, std::move(corrections),
         is_trusted ? Reading::kUnfinished : findings.reading);
  if (has_ended) {
    surveys_.close(findings.broker);
    progress_.erase(findings.broker);
  }
}

std::optional<engine::Correction> Audit::judge(const FoundMessage& found, std::size_t broker,
                                               const NoticeShapes& shapes,
                                               Progress& progress) const {
  using Author = FoundMessage::Author;
  using Kind = NoticeShapes::Likeness::Kind;
  const engine::RetainedNotices& retained = machine_.engine().retained();
  if (const auto wanted = retained.wanted(broker, found.topic)) {
    progress.seen.insert(stable_hash(found.topic));
    // A clear does not take the place of what may be another daemon's raise.
    const bool stays = stable_hash(found.payload) == wanted->hash ||
                       (found.author == Author::kAnotherDaemon && !wanted->raised);
    return stays ? std::nullopt : std::optional(engine::Correction{found.topic, wanted->hash});
  }
  if (found.author == Author::kAnotherDaemon) {
    return std::nullopt;
  }
  const NoticeShapes::Likeness likeness = shapes.likeness(found.topic, found.payload);
  if (likeness.kind == Kind::kNoNotice) {
    return std::nullopt;
  }
  if (retained.is_used(broker, found.topic)) {
    return engine::Correction{found.topic};
  }
  if (likeness.kind == Kind::kCleared) {
    return std::nullopt;
  }
  if (!progress.may_miss_a_raise) {
    progress.may_miss_a_raise = retained.may_miss_a_raise();
  }
  if (*progress.may_miss_a_raise) {
    return std::nullopt;
  }
  // A power cut alone loses no raise that has left, as its input was synced first.
  const bool may_have_lost_raises =
      retained.is_in_doubt(broker) &&
      (!machine_.losses().empty() || machine_.engine().plan().failover.has_value());
  const bool is_own = found.author == Author::kThisDaemon ||
                      (found.author == Author::kUnknown && may_have_lost_raises) ||
                      is_in_alarm_log(likeness.alert_id, progress);
  return engine::Correction{.topic = found.topic, .only_if_known = !is_own};
}

bool Audit::is_in_alarm_log(const std::string& alert_id, Progress& progress) const {
  if (!progress.alert_ids) {
    progress.alert_ids = logged_alert_ids(machine_.alarm_log(), folder_);
  }
  return progress.alert_ids->contains(alert_id);
}

void Audit::add_missing(const Findings& findings, std::size_t broker, const Progress& progress,
                        std::vector<engine::Correction>& corrections) const {
  const engine::RetainedNotices& retained = machine_.engine().retained();
  retained.for_each_topic(broker, [&](std::string_view topic) {
    const auto wanted = retained.wanted(broker, topic);
    const bool is_there =
        progress.seen.contains(stable_hash(topic)) ||
        (findings.reading == Reading::kBlind && surveys_.was_sent_before(findings.broker, topic));
    if (wanted && !wanted->expired && !is_there) {
      corrections.push_back({std::string(topic), wanted->hash});
    }
  });
}

// An output is noted as sent before it leaves the outbox, so in this order none slips between.
void Audit::leave_out_those_under_way(const std::string& broker,
                                      std::vector<engine::Correction>& corrections) const {
  if (corrections.empty()) {
    return;
  }
  absl::flat_hash_set<std::uint64_t> queued;
  machine_.outbox().peek(broker, std::numeric_limits<std::size_t>::max(),
                         [&](const store::Output& output) {
                           if (output.retain) {
                             queued.insert(stable_hash(output.topic));
                           }
                         });
  std::erase_if(corrections, [&](const engine::Correction& correction) {
    return queued.contains(stable_hash(correction.topic)) ||
           surveys_.was_sent(broker, correction.topic);
  });
}

void Audit::submit(const std::string& broker, std::vector<engine::Correction> corrections,
                   Reading reading) {
  engine::Corrections part;
  for (engine::Correction& correction : corrections) {
    if (part.topics.size() == kCorrectionsInOneInput) {
      intake_.submit(input::CorrectionInput{broker, std::exchange(part, {}).encode()});
    }
    part.topics.push_back(std::move(correction));
  }
  part.reading = reading;
  if (!part.topics.empty() || reading != Reading::kUnfinished) {
    intake_.submit(input::CorrectionInput{broker, part.encode()});
  }
}

// A broker that cannot be read may retain a raise for any key that was lost. So until the loss is
// dismissed, the topics of each key that appears are erased.
Time Audit::sweep_new_keys(Time now) {
  const engine::Engine& engine = machine_.engine();
  const Time due = last_sweep_ + kSweepGap;
  for (std::size_t broker = 0; broker < engine.plan().brokers.size(); ++broker) {
    if (!engine.retained().has_new_keys_for(broker)) {
      continue;
    }
    if (now < due) {
      return due;
    }
    submit(engine.plan().brokers[broker].name, {}, Reading::kBlind);
    last_sweep_ = now;
  }
  return kNever;
}

}  // namespace weir::retained
