#include "integrations/announcer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "base/value_text.h"
#include "steps/fields.h"

namespace weir::integrations {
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

bool announce_alike(const plan::Output& one, const plan::Output& other) {
  return one.broker() == other.broker() && one.discovery_prefix() == other.discovery_prefix();
}

Announcer::Announcer(const plan::Plan& plan, const plan::Pipeline& pipeline,
                     const plan::Output& output)
    : pipeline_(pipeline),
      status_topic_(plan.brokers[output.broker()].status_topic),
      output_{.to = plan::MqttTopic{.broker = output.broker(),
                                    .discovery_prefix = std::string(output.discovery_prefix())}} {
  const plan::Broker& broker = plan.brokers[output.broker()];
  meaning_ = Fingerprint().with("discovery").with(output.discovery_prefix());
  meaning_ = meaning_.with(broker.name).with(broker.status_topic);
  for (const plan::Output& other : pipeline.outputs) {
    if (announce_alike(output, other)) {
      units_.insert(other.mqtt()->units.begin(), other.mqtt()->units.end());
    }
  }
  for (const auto& [field, unit] : units_) {
    units_hash_ = stable_hash(unit, stable_hash(field, units_hash_));
  }
  const std::vector<plan::Step>& steps = pipeline.steps;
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

HomeAssistantDevice Announcer::device_of(const ObservedKey& key) const {
  return {output_.discovery_prefix(), status_topic_, pipeline_, key};
}

void Announcer::announce(const ObservedKey& key, const Entity& entity, Value sample) {
  Entities& entities = announced_[key.number()];
  if (!entity.is_alert && entities.size() >= kMostSensors + alerts_.size() &&
      !entities.contains(entity)) {
    static const std::string cause = fmt::format(
        "only {} sensors of a key are announced; `select` those that matter", kMostSensors);
    key.drop(Drop::kTooManySensors, cause);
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
    key.publish(output_, device.config_topic(entity), device.config(entity, known.reading, unit),
                true);
    key.mark_unsaved();
  }
}

std::string_view Announcer::unit_of(const Entity& entity) const {
  const auto found = units_.find(entity.name);
  return entity.is_alert || found == units_.end() ? std::string_view() : found->second;
}

bool Announcer::is_measurement(const Member& field, bool of_window) const {
  constexpr auto kFrame =
      std::to_array<std::string_view>({"window", "window_start", "window_end", "partial"});
  constexpr std::size_t kLongestName = 128;
  const Value value = field.value;
  return !value.is_null() && !value.is(Type::kList) && !value.is(Type::kMap) &&
         !field.name.empty() && field.name.size() <= kLongestName &&
         (!of_window || std::ranges::count(kFrame, field.name) == 0) &&
         std::ranges::count(pipeline_.key, field.name, &plan::Assignment::name) == 0;
}

// A revision is of an earlier window than the one that is shown.
void Announcer::take_result(const ObservedKey& key, const Record& record) {
  if (record.header.has(kNotice | kRevision)) {
    return;
  }
  const Arena::Scope scope(key.arena());
  const Value fields = steps::fields_of(record, *pipeline_.exit, key.arena());
  const bool of_window = record.header.has(kResult);
  const Value window = of_window ? fields.member("window") : Value();
  Entity sensor{.window = std::string(window.is(Type::kText) ? window.as_text() : "")};
  for (const Member& field : fields.as_map()) {
    if (is_measurement(field, of_window)) {
      sensor.name = field.name;
      announce(key, sensor, field.value);
    }
  }
  if (!announced_[key.number()].empty()) {
    key.publish(output_, device_of(key).state_topic(sensor), to_json(fields), false);
  }
}

void Announcer::take_notice(const ObservedKey& key, const Record& notice) {
  const Arena::Scope scope(key.arena());
  // Every alert step of a pipeline lays its notices out alike.
  const Value fields = steps::fields_of(notice, *alerts_.front().notice, key.arena());
  const Entity alert{.is_alert = true, .name = std::string(fields.member("alert").as_text())};
  announce(key, alert, {});
  key.publish(output_, device_of(key).state_topic(alert), to_json(fields), true);
}

void Announcer::introduce(const ObservedKey& key) {
  for (const OwnAlert& alert : alerts_) {
    const Entities& entities = announced_[key.number()];
    if (const auto found = entities.find(alert.entity);
        found == entities.end() || !found->second.is_current) {
      key.repeat_notice(alert.step, alert.index,
                        [&](const Record& notice) { take_notice(key, notice); });
    }
  }
}

void Announcer::connected(const ObservedKey& key, std::size_t broker) {
  if (broker != output_.broker()) {
    return;
  }
  for (auto& [entity, known] : announced_[key.number()]) {
    known.is_current = false;
  }
  key.mark_unsaved();
  introduce(key);
}

bool Announcer::offers(const Entity& entity) const {
  if (entity.is_alert) {
    return std::ranges::count(alerts_, entity, &OwnAlert::entity) > 0;
  }
  const Layout& exit = *pipeline_.exit;
  return (exit.is_open() || exit.find(entity.name)) &&
         (entity.window.empty() || exit.find("window"));
}

void Announcer::withdraw_unless_offered(const ObservedKey& key, const Announcer* successor) {
  const HomeAssistantDevice device = device_of(key);
  Entities& entities = announced_[key.number()];
  for (auto each = entities.begin(); each != entities.end();) {
    if (successor != nullptr && successor->offers(each->first)) {
      ++each;
      continue;
    }
    const Entity gone = entities.extract(each++).key();
    const std::string state_topic = device.state_topic(gone);
    key.publish(output_, device.config_topic(gone), "", true);
    if (std::ranges::none_of(entities, [&](const auto& other) {
          return device.state_topic(other.first) == state_topic;
        })) {
      key.publish(output_, state_topic, "", gone.is_alert);
    }
  }
}

void Announcer::withdraw(const ObservedKey& key) {
  withdraw_unless_offered(key, nullptr);
  announced_.erase(key.number());
}

void Announcer::yield_to(const ObservedKey& key,
                         std::span<const std::unique_ptr<KeyObserver>> successors) {
  const Announcer* successor = nullptr;
  for (const auto& observer : successors) {
    const auto* other = dynamic_cast<const Announcer*>(observer.get());
    successor = other != nullptr && other->meaning_ == meaning_ ? other : successor;
  }
  withdraw_unless_offered(key, successor);
}

void Announcer::save(std::uint64_t key, PieceWriter& pieces) const {
  const auto found = announced_.find(key);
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

void Announcer::restore(std::uint64_t key, PieceReader& pieces) {
  pieces.piece(meaning_, [&](ByteReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) {
      const Entity entity{in.flag(), std::string(in.text()), std::string(in.text())};
      announced_[key][entity] = {in.choice(Reading::kTime), in.flag()};
    }
    if ((in.at_end() ? 0 : in.u64()) != units_hash_) {
      for (auto& [entity, known] : announced_[key]) {
        known.is_current = known.is_current && entity.is_alert;
      }
    }
  });
}

std::size_t Announcer::bytes(std::uint64_t key) const {
  constexpr std::size_t kEntityBytes = 128;
  const auto found = announced_.find(key);
  return found == announced_.end() ? 0 : found->second.size() * kEntityBytes;
}

}  // namespace weir::integrations
