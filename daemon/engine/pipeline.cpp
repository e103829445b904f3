// A record's way through a pipeline, and the life of its keys.
#include "engine/pipeline.h"

#include <algorithm>

#include "engine/retained_notices.h"
#include "engine/run.h"
#include "steps/fields.h"
#include "steps/record_steps.h"

namespace weir::engine {

Key* Pipeline::take(const Inlet& inlet, const Record& from, Key* key, const Key* origin) {
  const Arena::Scope scope(world_.arena);
  const expr::LimitScope limits(outlet_);
  Record record{from.header, from.topic, inlet.name, inlet.slots.apply(from.slots, world_.arena),
                from.rest};
  record.header.input = inlet.index;
  records_in_ += record.header.has(kAlertOnly) ? 0 : 1;
  if (inlet.computes_key) {
    steps::assign_fields(inlet.key, record, {record, world_.arena});
  }
  key = key != nullptr && !quarantined_ ? key : admit(inlet, record);
  if (key == nullptr) {
    return nullptr;
  }
  if ((record.header.has(kBadTime) || key->stepped != 0) && inlet.source != nullptr) [[unlikely]] {
    settle_time(inlet, from, record.header, *key);
  }
  if (world_.tracer != nullptr) [[unlikely]] {
    trace_arrival(inlet, record, key->values.values());
  }
  if (inlet.join != nullptr) {
    nest(inlet, record);
  } else if (tracks_senders_) {
    hear_sender(inlet, record, *key, origin);
  }
  const bool is_new = key->bytes == 0;
  const bool moved = key->clock.observe(record.header, world_.now.time(), inlet.device_time);
  Run(*this, *key, steps::position_of(world_.now)).take(inlet.step, record);
  for (Announcer& announcer : announcers_) {
    announcer.introduce(*key);
  }
  if ((moved || tracks_senders_) && !followers_.empty()) {
    refresh_followers(key->id);
  }
  if (is_new && !keeps_state_ && !is_worth_keeping(*key)) [[unlikely]] {
    discard(*key);
    return nullptr;
  }
  return key;
}

void Pipeline::send(const Record& record, Key& key, Echo echo) {
  if (record.header.has(kAlertOnly)) {
    for (const Inlet* reader : readers_) {
      if (reader->join == nullptr && echo == Echo::kNone) {
        reader->pipeline.take(*reader, record, nullptr, &key);
      }
    }
    return;
  }
  if (!plan_.outputs.empty()) {
    outlet_.publish(plan_.outputs, record, *plan_.exit, key.values.values(), echo);
  }
  if (echo != Echo::kNone) {
    return;
  }
  ++records_out_;
  for (Announcer& announcer : announcers_) {
    announcer.take_result(key, record);
  }
  if (outlet_.tapped()) [[unlikely]] {
    outlet_.tap(record, *plan_.exit);
  }
  for (const Inlet* reader : readers_) {
    reader->pipeline.take(*reader, record, nullptr, &key);
  }
}

void Pipeline::nest(const Inlet& inlet, Record& record) const {
  const Value fields = steps::fields_of(record, *inlet.join->entry, world_.arena);
  record.slots = world_.arena.allocate<Value>(plan_.steps[inlet.step].input->size());
  std::ranges::fill(record.slots, Value::absent());
  record.slots[inlet.join->slot] = fields;
  record.rest = Value();
}

Key* Pipeline::admit(const Inlet& inlet, const Record& record) {
  const std::span<Value> values = world_.arena.allocate<Value>(plan_.key.size());
  id_.clear();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = record.slots[inlet.key[i].slot].present();
    append_key_id(id_, values[i]);
  }
  if (Key* known = find(id_); known != nullptr && !quarantined_) {
    return known;
  }
  if (record.header.has(kAlertOnly)) {
    return nullptr;  // A key that does not exist has no alert to clear.
  }
  const Layout& layout = inlet.join != nullptr ? *inlet.join->entry : *plan_.entry;
  if (world_.tracer != nullptr) {
    trace(values, inlet.step);
  }
  if (quarantined_) {
    outlet_.drop(Drop::kQuarantined, record, layout, "a plugin has crashed or hung");
    return nullptr;
  }
  if (keeps_state_ && !has_room_for_key(record, layout)) {
    return nullptr;
  }
  return &add_key(values, id_, ++world_.keys_made);
}

Key* Pipeline::find(std::string_view id) const {
  const auto found = index_.find(id);
  return found == index_.end() ? nullptr : &*found->second;
}

Key& Pipeline::find_or_add(std::span<const Value> values) {
  id_.clear();
  for (const Value value : values) {
    append_key_id(id_, value);
  }
  if (Key* known = find(id_)) {
    return *known;
  }
  Key& key = add_key(values, id_, ++world_.keys_made);
  key.clock.start(world_.stamp());
  key.heard = listening_.at(world_.now.time());
  return key;
}

Key& Pipeline::add_key(std::span<const Value> values, std::string_view id, std::uint64_t number) {
  Key& key = keys_.emplace_back();
  key.pipeline = this;
  key.number = number;
  key.id = id;
  key.values.assign(values);
  for (const Stage& stage : stages_) {
    key.states.push_back(stage.step->make_state());
  }
  index_.emplace(key.id, std::prev(keys_.end()));
  world_.timers.add(key, rank_);
  return key;
}

void Pipeline::forget(Key& key) {
  ++world_.keys_forgotten;
  discard(key);
}

void Pipeline::discard(Key& key) {
  const std::string id = key.id;
  if (key.stored) {
    forgotten_.push_back(id);
  }
  for (Announcer& announcer : announcers_) {
    announcer.withdraw(key);
  }
  remove_key(key);
  refresh_followers(id);
}

void Pipeline::remove_key(Key& key) {
  world_.retained->forget(key);
  world_.timers.remove(key);
  reserve(key, 0);
  keys_.erase(index_.extract(key.id).mapped());
}

}  // namespace weir::engine
