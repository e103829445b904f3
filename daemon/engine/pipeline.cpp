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
  const bool moved = key->clock.observe(record.header, world_.now.time(), inlet.device_time);
  Run(*this, *key, steps::position_of(world_.now)).take(inlet.step, record);
  for (Announcer& announcer : announcers_) {
    announcer.introduce(*key);
  }
  if ((moved || tracks_senders_) && !followers_.empty()) {
    refresh_followers(key->id);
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
  if (keys_.size() >= plan_.max_keys) {
    outlet_.drop(Drop::kTooManyKeys, record, layout, "max_keys is reached");
    return nullptr;
  }
  if (!world_.memory.may_add_key()) {
    outlet_.drop(Drop::kMemory, record, layout, "limits.memory has no room for a new key");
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
  ++world_.memory.keys;
  return key;
}

void Pipeline::forget(Key& key) {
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
  world_.memory.used -= key.bytes;
  --world_.memory.keys;
  ++world_.keys_forgotten;
  keys_.erase(index_.extract(key.id).mapped());
}

void Pipeline::measure(Key& key) {
  // The list's links, the index, the timer queue, and the allocator's own words.
  constexpr std::size_t kOverhead = 128;
  std::size_t bytes =
      sizeof(Key) + kOverhead + key.id.size() + key.values.bytes() + world_.retained->bytes(key);
  bytes += key.senders ? key.senders->bytes() : 0;
  for (const auto& state : key.states) {
    bytes += state->bytes();
  }
  world_.memory.used -= key.bytes;
  for (const Announcer& announcer : announcers_) {
    bytes += announcer.bytes(key);
  }
  key.bytes = static_cast<std::uint32_t>(std::min<std::size_t>(bytes, UINT32_MAX));
  world_.memory.used += key.bytes;
}

}  // namespace weir::engine
