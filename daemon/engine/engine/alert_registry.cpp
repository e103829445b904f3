#include "engine/alert_registry.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/value_size.h"
#include "base/value_text.h"
#include "engine/key_for_observer.h"
#include "engine/notifications.h"
#include "engine/retained_notices.h"

namespace weir::engine {
namespace {

// The id in `to` of the key with these values in `from`, which has all of `to`'s key fields.
std::string project_key(std::span<const Value> key, const Pipeline& from, const Pipeline& to) {
  const std::vector<plan::Assignment>& fields = from.plan().key;
  std::string id;
  for (const plan::Assignment& field : to.plan().key) {
    const auto found = std::ranges::find(fields, field.name, &plan::Assignment::name);
    append_key_id(id, key[found - fields.begin()]);
  }
  return id;
}

// The one source that all of the pipeline's records come from, if there is only one.
std::optional<std::size_t> sole_source(const plan::Plan& plan, const plan::Pipeline& pipeline) {
  const plan::Pipeline* reader = &pipeline;
  while (std::ranges::count(reader->inputs, false, &plan::Input::joined) == 1) {
    const plan::Input& input = reader->inputs.front();
    if (input.kind == plan::Input::Kind::kSource) {
      return input.index;
    }
    reader = &plan.pipelines[input.index];
  }
  return std::nullopt;
}

// Whether a key falls silent in both for one and the same reason. `held` has all the key fields of
// `holder`.
bool have_same_devices(const plan::Plan& plan, const plan::Pipeline& held,
                       const plan::Pipeline& holder) {
  const std::optional<std::size_t> source = sole_source(plan, held);
  return source && source == sole_source(plan, holder) && held.key.size() == holder.key.size();
}

// A message can be as long as a payload, and the alarm log has a bounded size.
Value logged_text(Value value) {
  constexpr std::size_t kMessageBytes = 400;
  return value.is(Type::kText) ? Value::text(value.as_text().substr(0, kMessageBytes)) : value;
}

// So can a key.
std::span<const Value> shortened(std::span<const Value> key, Arena& arena) {
  constexpr std::size_t kLongestPart = 1024;
  const std::span<Value> parts = arena.allocate<Value>(key.size());
  std::ranges::transform(key, parts.begin(), [&](Value part) {
    return size_as_json(part, kLongestPart) <= kLongestPart
               ? part
               : Value::text(arena.copy(printable(to_text(part), kLongestPart)));
  });
  return parts;
}

}  // namespace

std::size_t AlertHandle::count_raised() const {
  if (alert_.internal) {
    return 0;
  }
  return std::ranges::count_if(pipeline_.keys(), [&](Key& key) { return alarm(key).raised(); });
}

void AlertHandle::resend(Key& key, Resend resend) const {
  if (can_resend()) {
    board_.world_.retained->expect(*this, key, board_.world_.records_made + 1);
    Run run(pipeline_, key);
    run.set_resend(resend);
    run.step(step_).look_at_alarm(index_)->repeat_notice(run);
  }
}

std::optional<BlindAlert> AlertHandle::blindness() const {
  constexpr std::size_t kMostKeys = 100;
  // That is a problem of its own, and in a quarantine none of its expressions may run.
  if (pipeline_.stopped()) {
    return std::nullopt;
  }
  absl::flat_hash_set<const Key*> watched;
  watch().visit(board_.world_, [&](std::span<const Value> values) {
    watched.insert(pipeline_.find(project_key(values, pipeline_, pipeline_)));
    return true;
  });
  BlindAlert blind{.alert = alert_.name, .never_known = !sight.ever_known && sight.unknowns > 0};
  if (blind.never_known) {
    blind.fields_seen = sight.fields;
  }
  for (Key& key : pipeline_.keys()) {
    const Run run(pipeline_, key);
    const Arena::Scope scope(run.arena());
    std::string cause = alarm(key).blindness(watched.contains(&key), run);
    if (!cause.empty() && ++blind.key_count <= kMostKeys) {
      blind.keys.push_back({key_label(run.key), std::move(cause)});
    }
  }
  return blind.never_known || blind.key_count > 0 ? std::optional(blind) : std::nullopt;
}

void AlertHandle::planned_shelve_began(std::span<const Value> key,
                                       const steps::PlannedShelve& shelve) {
  const auto details = std::to_array<Member>({{"by", Value::text(shelve.action.who)},
                                              {"why", Value::text(shelve.action.why)},
                                              {"until", Value::time(shelve.until)}});
  log(key, "shelved", details);
}

void AlertHandle::apply_watch() const {
  const auto watched = watch().bring_in(pipeline_, [&](Key& key) {
    change(key, [](steps::Alarm& alarm, Run& run) { alarm.expect(run); });
  });
  for (Key& key : pipeline_.keys()) {
    if (watched && !alarm(key).has_seen_records() && !watched->contains(&key)) {
      change(key, [](steps::Alarm& alarm, Run& run) { alarm.end(steps::Ending::kReloaded, run); });
    }
  }
}

void AlertHandle::inhibit_by(AlertHandle& inhibitor) {
  inhibitors_.push_back(&inhibitor);
  inhibitor.inhibits_.push_back(this);
}

Time AlertHandle::inhibited_until(std::span<const Value> key, bool no_data) {
  Time until = kFirstTime;
  for (const AlertHandle* inhibitor : inhibitors_) {
    if (inhibitor->pipeline_.stopped()) {
      continue;  // Its alarm could never clear, and so would hold this one back for ever.
    }
    const Key* found = inhibitor->pipeline_.find(project_key(key, pipeline_, inhibitor->pipeline_));
    if (found == nullptr ||
        (no_data && inhibitor->alarm(*found).is_stale() &&
         have_same_devices(board_.world_.plan, pipeline_.plan(), inhibitor->pipeline_.plan()))) {
      continue;
    }
    if (const steps::Occurrence* cause = inhibitor->alarm(*found).occurrence()) {
      until = std::max(until, cause->standing.raised ? kNever : cause->ended_at);
    }
  }
  return until;
}

bool AlertHandle::is_held_back(const Key& key) {
  const steps::Occurrence& occurrence = *alarm(key).occurrence();
  return occurrence.shelved || occurrence.inhibited ||
         inhibited_until(key.values.values(), occurrence.standing.no_data) == kNever;
}

void AlertHandle::reviewed(std::span<const Value> key) {
  Notifications* notifications = board_.world_.notifications;
  if (notifications == nullptr) {
    return;
  }
  notifications->look_at(*this, project_key(key, pipeline_, pipeline_));
  for (const AlertHandle* held : inhibits_) {
    const bool has_same_key = held->pipeline_.plan().key.size() == key.size();
    notifications->look_at(*held, has_same_key
                                      ? std::optional(project_key(key, pipeline_, held->pipeline_))
                                      : std::nullopt);
  }
}

void AlertHandle::released(std::span<const Value> key) {
  reviewed(key);
  for (AlertHandle* held : inhibits_) {
    if (held->pipeline_.plan().key.size() == key.size()) {
      board_.reviews_.push_back({held, project_key(key, pipeline_, held->pipeline_)});
    } else if (std::ranges::count(board_.reviews_, AlertRegistry::Review{held}) == 0) {
      board_.reviews_.push_back({held});
    }
  }
}

void AlertHandle::announced(std::span<const Value> key, const Record& notice) {
  std::vector<Member> details;
  std::string_view state;
  for (std::size_t i = 0; i < plan::kNoticeFields.size(); ++i) {
    const std::string_view name = plan::kNoticeFields[i];
    const Value value = notice.slots[key.size() + i];
    if (name == "state") {
      state = value.as_text();
    } else if (name != "alert" && name != "data" && !value.is_null()) {
      details.push_back({name, logged_text(value)});
    }
  }
  log(key, state, details);
  Key& own_key = *pipeline_.find(project_key(key, pipeline_, pipeline_));
  board_.world_.retained->expect(*this, own_key, notice.header.sequence);
  if (Notifications* notifications = board_.world_.notifications) {
    notifications->announced(*this, own_key, notice);
  }
  for (const auto& observer : pipeline_.observers()) {
    observer->take_notice(KeyForObserver(pipeline_, own_key), notice);
  }
}

void AlertHandle::held_back(std::span<const Value> key, const steps::Occurrence& occurrence,
                            Time time, Value message) {
  const steps::Standing standing = occurrence.standing;
  const std::string id = occurrence.id_text();
  std::vector<Member> details = {{"alert_id", Value::text(id)},
                                 {"time", Value::time(time)},
                                 {"since", Value::time(occurrence.since)},
                                 {"message", logged_text(message)}};
  if (standing.raised) {
    const auto severity = static_cast<std::size_t>(standing.severity);
    const std::string_view unshelved = occurrence.inhibited ? "unless" : "hysteresis";
    details.insert(details.end(),
                   {{"severity", Value::text(plan::kSeverityNames.at(severity))},
                    {"reason", standing.no_data ? Value::text("no_data") : Value()},
                    {"held_by", Value::text(occurrence.shelved ? "shelve" : unshelved)}});
  }
  log(key, standing.raised ? "held_back" : "held_back_cleared", details);
}

void AlertHandle::shelve_expired(std::span<const Value> key, const steps::Occurrence& occurrence) {
  if (occurrence.shelved && !alert_.internal) {
    const std::array details{Member{"reason", Value::text("expired")},
                             Member{"why", Value::text(occurrence.shelved->why)}};
    log(key, "unshelved", details);
  }
}

void AlertHandle::log(std::span<const Value> key, std::string_view event,
                      std::span<const Member> details) {
  World& world = board_.world_;
  const Arena::Scope scope(world.arena);
  const std::span<const Value> parts = shortened(key, world.arena);
  const std::span<Member> named_key = world.arena.allocate<Member>(key.size());
  for (std::size_t i = 0; i < key.size(); ++i) {
    named_key[i] = {pipeline_.plan().key[i].name, parts[i].present()};
  }
  const std::array subject{Member{"pipeline", Value::text(pipeline_.plan().name)},
                           Member{"alert", Value::text(alert_.name)},
                           Member{"key", Value::map(named_key)}};
  const std::span<Member> fields = world.arena.allocate<Member>(subject.size() + details.size());
  std::ranges::copy(details, std::ranges::copy(subject, fields.begin()).out);
  world.sink.log({world.stamp().wall, event, fields});
}

void AlertHandle::saw_unknown(Value fields) {
  // The first records of `prev` or `rate` are null with nothing wrong.
  constexpr std::uint32_t kWarnAt = 3;
  constexpr std::size_t kMostFields = 32;
  for (const Member& field : fields.as_map()) {
    const std::string name = printable(field.name, 64);
    if (sight.fields.size() < kMostFields && std::ranges::count(sight.fields, name) == 0) {
      sight.fields.push_back(name);
    }
  }
  sight.unknowns = std::min(sight.unknowns, kWarnAt) + 1;
  if (sight.unknowns == kWarnAt) {
    pipeline_.outlet().warn(
        fmt::format("`when` of the alert {} has only ever been null, so it cannot be raised; its "
                    "records have {}",
                    alert_.name, fmt::join(sight.fields, ", ")));
  }
}

std::vector<steps::AlertLink*> AlertRegistry::add(const plan::Alerts& alerts, Pipeline& pipeline,
                                                  std::size_t step) {
  std::vector<steps::AlertLink*> links;
  links.reserve(alerts.alerts.size());
  for (const plan::Alert& alert : alerts.alerts) {
    links.push_back(&handles_.emplace_back(*this, alert, pipeline, step, links.size()));
  }
  return links;
}

void AlertRegistry::connect() {
  for (AlertHandle& handle : handles_) {
    for (const std::string& name : handle.alert().unless) {
      AlertHandle* inhibitor = find(name);
      check(inhibitor != nullptr, "`unless` names no alert");
      handle.inhibit_by(*inhibitor);
    }
  }
}

AlertHandle* AlertRegistry::find(std::string_view name) {
  const auto found = std::ranges::find_if(
      handles_, [&](const AlertHandle& handle) { return handle.alert().name == name; });
  return found == handles_.end() ? nullptr : &*found;
}

void AlertRegistry::review() {
  while (!reviews_.empty()) {
    const Review review = std::move(reviews_.front());
    reviews_.pop_front();
    if (review.handle->pipeline().paused()) {
      continue;  // What it knows is out of date, and it is reviewed when it resumes.
    }
    const auto review_key = [&](Key& key) {
      const steps::Occurrence* occurrence = review.handle->alarm(key).occurrence();
      if (occurrence != nullptr && occurrence->inhibited) {
        review.handle->change(key, [](steps::Alarm& alarm, Run& run) { alarm.review(run); });
      }
    };
    if (!review.id) {
      std::ranges::for_each(review.handle->pipeline().keys(), review_key);
    } else if (Key* key = review.handle->pipeline().find(*review.id)) {
      review_key(*key);
    }
  }
}

void AlertRegistry::save(ByteWriter& out) const {
  std::string bytes;
  PieceWriter pieces(bytes);
  for (const AlertHandle& handle : handles_) {
    pieces.piece(handle.alert().meaning, [&](ByteWriter& piece) {
      piece.flag(handle.sight.ever_known);
      piece.u32(handle.sight.unknowns);
      piece.count(handle.sight.fields.size());
      for (const std::string& field : handle.sight.fields) {
        piece.text(field);
      }
    });
  }
  out.text(bytes);
}

void AlertRegistry::restore(ByteReader& in) {
  PieceReader pieces(in.text());
  for (AlertHandle& handle : handles_) {
    pieces.piece(handle.alert().meaning, [&](ByteReader& piece) {
      handle.sight = {piece.flag(), piece.u32()};
      for (std::size_t left = piece.count(); left > 0; --left) {
        handle.sight.fields.emplace_back(piece.text());
      }
    });
  }
}

}  // namespace weir::engine
