#include "engine/announcer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "base/value_text.h"
#include "engine/aside.h"
#include "engine/run.h"
#include "steps/alarm.h"
#include "steps/fields.h"

namespace weir::engine {
namespace {

// Such as `0012` or `1.10`, which a number would show as something else.
bool is_code(Value sample) {
  if (!sample.is(Type::kText)) {
    return false;
  }
  const Value number = to_number(sample);
  return number.is_number() && to_text(number) != sample.as_text();
}

Reading reading_of(Value sample) {
  if (sample.is(Type::kTime)) {
    return Reading::kTime;
  }
  return to_number(sample).is_number() ? Reading::kNumber : Reading::kText;
}

}  // namespace

Announcer::Announcer(Pipeline& pipeline, World& world, const plan::Output& output)
    : pipeline_(pipeline),
      world_(world),
      output_{.broker = output.broker, .discovery_prefix = output.discovery_prefix} {
  const plan::Broker& broker = world.plan.brokers[output.broker];
  meaning_ = Fingerprint().with("discovery").with(output.discovery_prefix);
  meaning_ = meaning_.with(broker.name).with(broker.status_topic);
  for (const plan::Output& other : pipeline.plan().outputs) {
    if (serves(other)) {
      output_.units.insert(other.units.begin(), other.units.end());
    }
  }
  for (const auto& [field, unit] : output_.units) {
    units_hash_ = stable_hash(unit, stable_hash(field, units_hash_));
  }
  const std::vector<plan::Step>& steps = pipeline.plan().steps;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    const auto* alerts = std::get_if<plan::Alerts>(&steps[step].work);
    for (std::size_t index = 0; alerts != nullptr && index < alerts->alerts.size(); ++index) {
      if (alerts->alerts[index].internal) {
        continue;
      }
      alerts_.push_back({{.is_alert = true, .name = alerts->alerts[index].name},
                         alerts->output.get(),
                         step,
                         index});
    }
  }
}

bool Announcer::serves(const plan::Output& output) const {
  return output.broker == output_.broker && output.discovery_prefix == output_.discovery_prefix;
}

HomeAssistantDevice Announcer::device_of(const Key& key) const {
  return {output_.discovery_prefix, world_.plan.brokers[output_.broker].status_topic,
          pipeline_.plan(), key.values.values()};
}

void Announcer::publish(std::string_view topic, std::string_view payload, bool urgent) {
  ++world_.published;
  world_.sink.publish({.origin = pipeline_.plan().name,
                       .broker = world_.plan.brokers[output_.broker],
                       .output = output_,
                       .topic = topic,
                       .payload = payload,
                       .is_json = !payload.empty(),
                       .is_notice = urgent,
                       .retain = true,
                       .at = world_.stamp(),
                       .is_announcement = true});
}

// Announcements travel as notices, which a full queue gives up last.
void Announcer::announce(Key& key, const Entity& entity, Value sample) {
  Entities& entities = announced_[key.number];
  if (!entity.is_alert && entities.size() >= kMostSensors + alerts_.size() &&
      !entities.contains(entity)) {
    static const std::string cause = fmt::format(
        "only {} sensors of a key are announced; `select` those that matter", kMostSensors);
    pipeline_.outlet().drop(Drop::kTooManySensors, "", "", cause);
    return;
  }
  Announcement& known =
      entities.try_emplace(entity, Announcement{reading_of(sample)}).first->second;
  // A sensor keeps its kind, unless it began with a word such as `unavailable`, or with text such
  // as `1.9` that only looked like a number.
  const std::string_view unit = unit_of(entity);
  Reading reading = known.reading;
  if (!unit.empty() || (reading == Reading::kText && sample.is_number())) {
    reading = Reading::kNumber;
  } else if (reading == Reading::kNumber && is_code(sample)) {
    reading = Reading::kText;
  }
  if (reading != known.reading) {
    known = {reading};
  }
  if (!std::exchange(known.is_current, true)) {
    const HomeAssistantDevice device = device_of(key);
    publish(device.config_topic(entity), device.config(entity, known.reading, unit), true);
    key.unsaved = true;
  }
}

std::string_view Announcer::unit_of(const Entity& entity) const {
  const auto found = output_.units.find(entity.name);
  return entity.is_alert || found == output_.units.end() ? std::string_view() : found->second;
}

bool Announcer::is_measurement(const Member& field, bool of_window) const {
  constexpr auto kFrame =
      std::to_array<std::string_view>({"window", "window_start", "window_end", "partial"});
  constexpr std::size_t kLongestName = 128;
  const Value value = field.value;
  return !value.is_null() && !value.is(Type::kList) && !value.is(Type::kMap) &&
         !field.name.empty() && field.name.size() <= kLongestName &&
         (!of_window || std::ranges::count(kFrame, field.name) == 0) &&
         std::ranges::count(pipeline_.plan().key, field.name, &plan::Assignment::name) == 0;
}

// A revision is of an earlier window than the one that is shown.
void Announcer::take_result(Key& key, const Record& record) {
  if (record.header.has(kNotice | kRevision)) {
    return;
  }
  const Arena::Scope scope(world_.arena);
  const Value fields = steps::fields_of(record, *pipeline_.plan().exit, world_.arena);
  const bool of_window = record.header.has(kResult);
  const Value window = of_window ? fields.member("window") : Value();
  Entity sensor{.window = std::string(window.is(Type::kText) ? window.as_text() : "")};
  for (const Member& field : fields.as_map()) {
    if (is_measurement(field, of_window)) {
      sensor.name = field.name;
      announce(key, sensor, field.value);
    }
  }
  if (!announced_[key.number].empty()) {
    publish(device_of(key).state_topic(sensor), to_json(fields), false);
  }
}

void Announcer::take_notice(Key& key, const Record& notice) {
  const Arena::Scope scope(world_.arena);
  // Every alert step of a pipeline lays its notices out alike.
  const Value fields = steps::fields_of(notice, *alerts_.front().notice, world_.arena);
  const Entity alert{.is_alert = true, .name = std::string(fields.member("alert").as_text())};
  announce(key, alert, {});
  publish(device_of(key).state_topic(alert), to_json(fields), true);
}

void Announcer::introduce(Key& key) {
  for (const OwnAlert& alert : alerts_) {
    const Entities& entities = announced_[key.number];
    if (const auto found = entities.find(alert.entity);
        found == entities.end() || !found->second.is_current) {
      Aside aside(Run(pipeline_, key), [&](const Record& notice) { take_notice(key, notice); });
      key.states[alert.step]->alarm(alert.index)->repeat_notice(aside);
    }
  }
}

void Announcer::repeat() {
  for (Key& key : pipeline_.keys()) {
    for (auto& [entity, known] : announced_[key.number]) {
      known.is_current = false;
    }
    key.unsaved = true;
    introduce(key);
  }
}

bool Announcer::offers(const Entity& entity) const {
  if (entity.is_alert) {
    return std::ranges::count(alerts_, entity, &OwnAlert::entity) > 0;
  }
  const Layout& exit = *pipeline_.plan().exit;
  return (exit.is_open() || exit.find(entity.name)) &&
         (entity.window.empty() || exit.find("window"));
}

void Announcer::withdraw_unless_offered(Key& key, const Announcer* heir) {
  const HomeAssistantDevice device = device_of(key);
  Entities& entities = announced_[key.number];
  for (auto each = entities.begin(); each != entities.end();) {
    if (heir != nullptr && heir->offers(each->first)) {
      ++each;
      continue;
    }
    const Entity gone = entities.extract(each++).key();
    const std::string state_topic = device.state_topic(gone);
    publish(device.config_topic(gone), "", true);
    if (std::ranges::none_of(entities, [&](const auto& other) {
          return device.state_topic(other.first) == state_topic;
        })) {
      publish(state_topic, "", gone.is_alert);
    }
  }
}

void Announcer::withdraw(Key& key) {
  withdraw_unless_offered(key, nullptr);
  announced_.erase(key.number);
}

void Announcer::yield_to(Pipeline* heir) {
  const Announcer* successor = nullptr;
  if (heir != nullptr) {
    const auto found = std::ranges::find(heir->announcers(), meaning_, &Announcer::meaning_);
    successor = found == heir->announcers().end() ? nullptr : &*found;
  }
  for (Key& key : pipeline_.keys()) {
    withdraw_unless_offered(key, successor);
  }
}

void Announcer::save(const Key& key, PieceWriter& pieces) const {
  const auto found = announced_.find(key.number);
  if (found == announced_.end() || found->second.empty()) {
    return;
  }
  pieces.piece(meaning_, [&](ByteWriter& out) {
    out.count(found->second.size());
    for (const auto& [entity, known] : found->second) {
      out.flag(entity.is_alert);
      out.text(entity.window);
      out.text(entity.name);
      out.choice(known.reading);
      out.flag(known.is_current);
    }
    if (units_hash_ != 0) {
      out.u64(units_hash_);
    }
  });
}

void Announcer::restore(const Key& key, PieceReader& pieces) {
  pieces.piece(meaning_, [&](ByteReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) {
      const Entity entity{in.flag(), std::string(in.text()), std::string(in.text())};
      announced_[key.number][entity] = {in.choice(Reading::kTime), in.flag()};
    }
    if ((in.at_end() ? 0 : in.u64()) != units_hash_) {
      for (auto& [entity, known] : announced_[key.number]) {
        known.is_current = known.is_current && entity.is_alert;
      }
    }
  });
}

std::size_t Announcer::bytes(const Key& key) const {
  constexpr std::size_t kEntityBytes = 128;
  const auto found = announced_.find(key.number);
  return found == announced_.end() ? 0 : found->second.size() * kEntityBytes;
}

}  // namespace weir::engine
