#include "engine/pipeline.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "engine/key_for_observer.h"
#include "engine/retained_notices.h"
#include "engine/source.h"
#include "integrations/integrations.h"
#include "steps/fields.h"
#include "steps/record_steps.h"

namespace weir::engine {
namespace {

bool is_passed_on(const plan::Assignment& field) { return field.value.as_slot() == field.slot; }

const Layout& layout_of(const Inlet& inlet) {
  return inlet.join != nullptr ? *inlet.join->entry : *inlet.pipeline.plan().entry;
}

}  // namespace

Pipeline::Pipeline(const plan::Pipeline& plan, std::size_t rank, World& world, AlertRegistry& board)
    : plan_(plan),
      rank_(rank),
      world_(world),
      outlet_(world, "pipeline", plan.name, plan.rejects),
      clocks_(plan, world),
      stages_(make_stages(*this, board)),
      observers_(integrations::make_observers(world.plan, plan)),
      memory_(plan, world, stages_, observers_) {}

Inlet& Pipeline::add_inlet(std::string_view name, const Layout& layout, bool device_time) {
  const plan::Join* join = nullptr;
  std::size_t first_step = 0;
  for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
    const auto* found = std::get_if<plan::Join>(&plan_.steps[step].work);
    if (found != nullptr && found->input == inlets_.size()) {
      join = found;
      first_step = step;
    }
  }
  const std::span<const plan::Assignment> key = join != nullptr ? join->key : plan_.key;
  return inlets_.emplace_back(
      Inlet{.pipeline = *this,
            .slots = steps::SlotMap(layout, join != nullptr ? *join->entry : *plan_.entry),
            .name = name,
            .index = static_cast<std::uint16_t>(inlets_.size()),
            .device_time = device_time,
            .key = key,
            .computes_key = !std::ranges::all_of(key, is_passed_on),
            .join = join,
            .step = first_step});
}

const Inlet& Pipeline::read_source(Source& source) {
  const plan::Source& from = source.plan();
  if (!from.topics.empty()) {
    brokers_.push_back(from.broker);
  }
  Inlet& inlet = add_inlet(from.name, *from.layout, from.time.has_value());
  inlet.source = &source;
  inlet.zone = from.timezone.value_or(TimeZone());
  senders_.choose(*this, inlets_);
  return inlet;
}

void Pipeline::read_pipeline(Pipeline& upstream) {
  const plan::Pipeline& from = upstream.plan_;
  Inlet& inlet = add_inlet(from.name, *from.exit, from.device_time);
  inlet.upstream = &upstream;
  inlet.zone = upstream.inlets_.front().zone;
  upstream.readers_.push_back(&inlet);
  for (const std::size_t broker : upstream.brokers_) {
    if (std::ranges::count(brokers_, broker) == 0) {
      brokers_.push_back(broker);
    }
  }
  constexpr auto kName = &plan::Assignment::name;
  inlet.keeps_key =
      !inlet.computes_key && std::ranges::equal(inlet.key, from.key, {}, kName, kName);
  if (clocks_.add_upstream(upstream, inlet.keeps_key)) {
    upstream.followers_.push_back(this);
  }
  senders_.choose(*this, inlets_);
}

bool Pipeline::can_resend(std::size_t step) const {
  return std::ranges::all_of(std::span(stages_).subspan(step + 1), [](const Stage& stage) {
    return stage.traits.delays_notices ||
           (!stage.traits.ordered && stage.traits.reads == kProvisional);
  });
}

void Pipeline::list_pieces(std::vector<PieceName>& names) const {
  for (const Stage& stage : stages_) {
    stage.step->list_pieces(names);
  }
}

Key* Pipeline::take(const Inlet& inlet, const Record& from, Key* key, const Key* origin) {
  const Arena::Scope scope(world_.arena);
  const expr::LimitScope limits(outlet_);
  Record record{from.header, from.topic, inlet.name, inlet.slots.apply(from.slots, world_.arena),
                from.rest};
  record.header.input = inlet.index;
  // Under another key, one thing's command would replace another's in the queue.
  if (record.header.has(kCommand) && !inlet.keeps_key) [[unlikely]] {
    record.header.flags &= static_cast<Flags>(~kCommand);
  }
  records_in_ += static_cast<unsigned>(!record.header.has(kAlertOnly));
  if (inlet.computes_key) {
    steps::assign_fields(inlet.key, record, {record, world_.arena});
  }
  key = key != nullptr && !stopped_ ? key : admit(inlet, record);
  if (key == nullptr) {
    if (paused_) {
      miss(inlet, from);
    }
    return nullptr;
  }
  if (sharer_ != nullptr) [[unlikely]] {
    sharer_->prepare(*key);
  }
  if ((record.header.has(kBadTime) || key->stepped() != 0) && inlet.source != nullptr)
      [[unlikely]] {
    settle_time(inlet, from, record.header, *key);
  }
  if (world_.tracer != nullptr) [[unlikely]] {
    if (const std::optional<Spot> spot = trace(key->values.values(), inlet.step)) {
      world_.tracer->arrived(*spot, record, layout_of(inlet));
    }
  }
  if (inlet.join != nullptr) {
    nest(inlet, record);
  } else if (senders_.is_on()) {
    hear_sender(inlet, record, *key, origin);
  }
  const bool is_new = key->bytes == 0;
  const bool moved = key->clock.observe(record.header, world_.now.time(), inlet.device_time);
  if (sharer_ != nullptr) [[unlikely]] {
    sharer_->take(*key, record);
  } else {
    Run(*this, *key, steps::position_of(world_.now)).take(inlet.step, record);
  }
  for (const auto& observer : observers_) {
    observer->introduce(KeyForObserver(*this, *key));
  }
  if ((moved || senders_.is_on()) && !followers_.empty()) {
    refresh_followers(key->id());
  }
  if (is_new && !memory_.keeps_state() && !is_worth_keeping(*key)) [[unlikely]] {
    discard(*key);
    return nullptr;
  }
  return key;
}

void Pipeline::send(const Record& record, Key& key, Resend resend) {
  if (record.header.has(kAlertOnly)) {
    for (const Inlet* reader : readers_) {
      if (reader->join == nullptr && resend == Resend::kNone) {
        reader->pipeline.take(*reader, record, nullptr, &key);
      }
    }
    return;
  }
  if (!plan_.outputs.empty()) {
    outlet_.publish(plan_.outputs, record, *plan_.exit, key.values.values(), resend);
  }
  if (resend != Resend::kNone) {
    return;
  }
  ++records_out_;
  for (const auto& observer : observers_) {
    observer->take_result(KeyForObserver(*this, key), record);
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
  if (Key* known = find(id_); known != nullptr && !stopped_) {
    return known;
  }
  if (paused_) {
    return nullptr;
  }
  if (record.header.has(kAlertOnly)) {
    return nullptr;  // A key that does not exist has no alert to clear.
  }
  const Layout& layout = layout_of(inlet);
  if (world_.tracer != nullptr) {
    trace(values, inlet.step);
  }
  if (quarantined_) {
    outlet_.drop(Drop::kQuarantined, record, layout, "a plugin has crashed or hung");
    return nullptr;
  }
  if (memory_.keeps_state() && keys_.size() >= plan_.max_keys) {
    outlet_.drop(Drop::kTooManyKeys, record, layout, "max_keys is reached");
    return nullptr;
  }
  if (memory_.keeps_state() && !memory_.admits_key(keys_.size(), id_)) {
    outlet_.drop(Drop::kMemory, record, layout, "limits.memory has no room for a new key");
    return nullptr;
  }
  return &add_key(values, id_, ++world_.keys_made);
}

Key* Pipeline::find(std::string_view id) const {
  const auto found = index_.find(id);
  if (found == index_.end()) {
    return nullptr;
  }
  Key& key = **found;
  if (key.membership) [[unlikely]] {
    key.membership->catch_up();
  }
  return &key;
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
  key.heard = clocks_.listening.at(world_.now.time());
  return key;
}

Key& Pipeline::add_key(std::span<const Value> values, std::string_view id, std::uint64_t number) {
  Key& key = keys_.emplace_back(values, id, number);
  key.states.reserve(stages_.size());
  for (const Stage& stage : stages_) {
    key.states.push_back(stage.step->make_state());
  }
  index_.insert(std::prev(keys_.end()));
  world_.timers.add(key, *this, rank_);
  return key;
}

void Pipeline::forget(Key& key) {
  ++world_.keys_forgotten;
  discard(key);
}

void Pipeline::discard(Key& key) {
  const std::string id(key.id());
  if (key.stored) {
    forgotten_.push_back(id);
  }
  for (const auto& observer : observers_) {
    observer->withdraw(KeyForObserver(*this, key));
  }
  remove_key(key);
  refresh_followers(id);
}

void Pipeline::remove_key(Key& key) {
  if (key.membership) {
    key.membership->visit();
  }
  world_.retained->forget(key);
  world_.timers.remove(key);
  memory_.reserve(key, 0);
  keys_.erase(index_.extract(key.id()).value());
}

bool Pipeline::is_worth_keeping(const Key& key) const {
  const auto has_key = [&](const Pipeline* leader) { return leader->find(key.id()) != nullptr; };
  // Without the key, nothing would tie its followers' clocks to its leaders', or tell which
  // notices it has left retained.
  return (!followers_.empty() && std::ranges::any_of(clocks_.leaders(), has_key)) ||
         world_.retained->bytes(key) > 0 || world_.memory.has_room_for_idle_keys();
}

void Pipeline::fire(Key& key) {
  const expr::LimitScope limits(outlet_);
  Run(*this, key).fire();
  if (clocks_.expiry(key) <= world_.now) {
    forget(key);
    return;
  }
  const Moment when = next_due(key);
  check(when > world_.now, "a key is still due after its timer fired");
  world_.timers.move(key, when);
}

void Pipeline::rearm() {
  for (Key& key : keys_) {
    if (key.membership) {
      key.membership->visit();
    }
    key.due = {};
    for (const auto& state : key.states) {
      key.due.include(state->due());
    }
    world_.timers.move(key, next_due(key));
  }
}

void Pipeline::refresh_followers(std::string_view id) {
  for (Pipeline* follower : followers_) {
    if (Key* key = follower->find(id)) {
      Run(*follower, *key, steps::position_of(world_.now)).commit();
      follower->refresh_followers(id);
    }
  }
}

}  // namespace weir::engine
