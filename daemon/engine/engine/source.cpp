#include "engine/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "base/value_text.h"
#include "engine/pipeline.h"
#include "integrations/integrations.h"
#include "steps/record_steps.h"

namespace weir::engine {
namespace {

// Of a payload that a reject does not quote whole.
constexpr std::size_t kBytesShown = 1024;

// Asks for as much as a key or a step's state usually takes. The address may be null.
void prefetch_start(const void* object) {
  constexpr std::uintptr_t kCacheLine = 64;
  const auto start = reinterpret_cast<std::uintptr_t>(object);
  for (const std::uintptr_t line : {start, start + kCacheLine, start + (2 * kCacheLine)}) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  }
}

bool is_topic_level(const plan::Source& source, const std::string& name) {
  const auto names_it = [&](const TopicPattern& topic) {
    return std::ranges::count(topic.names(), name) > 0;
  };
  return std::ranges::all_of(source.topics, names_it) &&
         std::ranges::count(source.fields, name, &plan::Assignment::name) == 0;
}

// Those with a bad time go last, since theirs is guessed from the others'.
auto time_order(const Record& record) {
  return std::tuple(record.header.has(kBadTime), record.header.moment, record.header.sequence);
}

}  // namespace

Source::Source(const plan::Source& plan, World& world, JsonParser& json)
    : plan_(plan),
      world_(world),
      decoder_(plan, json),
      stateful_(integrations::make_decoder(world.plan, plan)),
      outlet_(world, "source", plan.name, plan.rejects),
      seen_({RowKind::kSeen, plan.name}, world.memory),
      values_({RowKind::kDedupe, plan.name}, world.memory) {}

void Source::add_reader(const Inlet& inlet) {
  const bool keyed_by_topic = std::ranges::all_of(inlet.key, [&](const plan::Assignment& field) {
    return field.value.as_slot() == field.slot && is_topic_level(plan_, field.name);
  });
  readers_.push_back({&inlet, keyed_by_topic});
}

void Source::connect() {
  for (const Reader& reader : readers_) {
    sharing_.add_reader(reader.inlet->pipeline);
  }
}

bool Source::match(std::string_view topic, Match& match) {
  const auto matches = [&](const TopicPattern& pattern) { return pattern.match(topic, named_); };
  if (std::ranges::any_of(plan_.exclude, matches)) {
    return false;
  }
  const auto pattern = std::ranges::find_if(plan_.topics, matches);
  if (pattern == plan_.topics.end()) {
    return false;
  }
  match = {.source = this, .keys = decltype(match.keys)(readers_.size(), nullptr)};
  for (std::size_t i = 0; i < named_.size(); ++i) {
    match.levels.push_back({*plan_.layout->find(pattern->names()[i]),
                            static_cast<std::uint16_t>(named_[i].data() - topic.data()),
                            static_cast<std::uint16_t>(named_[i].size())});
  }
  return true;
}

void Source::take(const Message& message, Match& match) {
  const expr::LimitScope limits(outlet_);
  const expr::ScheduleScope schedules(world_.schedules);
  ++messages_;
  if (quarantined_) [[unlikely]] {
    outlet_.drop(Drop::kQuarantined, message.topic, message.payload,
                 "a plugin has crashed or hung");
    return;
  }
  if (std::exchange(match.keys_forgotten, world_.keys_forgotten) != world_.keys_forgotten) {
    std::ranges::fill(match.keys, nullptr);
  }
  // Since the device last sent, its key has left the cache. The key leads to its first step's state
  // and that to more, so each is asked for one stage of the work ahead of the next.
  const Key* key = match.keys.empty() ? nullptr : match.keys.front();
  prefetch_start(key);
  if (!is_news(message, match) || !fits(message.topic, message.payload)) {
    return;
  }
  if (key != nullptr && !key->states.empty()) {
    prefetch_start(key->states.front().get());
  }
  const auto records = stateful_
                           ? decode_with_state(message)
                           : decoder_.decode(message.payload, world_.arena, world_.stamp().wall);
  if (!records) {
    outlet_.drop(records.error().reason, message.topic, message.payload, records.error().cause);
    return;
  }
  // Quoting all of the payload for each of its flaws would take the square of its size.
  std::string_view quoted = message.payload;
  for (const Unreadable& remark : decoder_.remarks()) {
    outlet_.drop(remark.reason, message.topic, quoted, remark.cause);
    quoted = is_kept(remark.reason) ? quoted : quoted.substr(0, kBytesShown);
  }
  for (Record& record : *records) {
    record.topic = message.topic;
    for (const Match::Level level : match.levels) {
      record.slots[level.slot] = Value::text({message.topic.data() + level.offset, level.size});
    }
    complete(record, message.retained ? kRetained : 0, world_.stamp().wall);
  }
  if (key != nullptr && !key->states.empty()) {
    key->states.front()->prefetch();
  }
  hand_on(*records, false, match.keys);
}

void Source::take(const Row& row) {
  const expr::LimitScope limits(outlet_);
  const expr::ScheduleScope schedules(world_.schedules);
  ++messages_;
  if (row.fields.is_null() && !fits(plan_.name, row.json)) {
    return;
  }
  const auto records = decode(row);
  if (!records) {
    outlet_.drop(records.error().reason, {}, row.json, records.error().cause);
    return;
  }
  for (Record& record : *records) {
    record.topic = row_topic(record);
    complete(record, 0, row.arrival.value_or(world_.stamp().wall));
  }
  hand_on(*records, row.believe_time, {});
}

std::optional<Time> Source::time_of(const Row& row) {
  std::optional<Time> greatest;
  const auto records = decode(row);
  for (Record& record : records&& plan_.time ? *records : std::span<Record>()) {
    record.topic = row_topic(record);
    record.header.arrival = row.arrival.value_or(world_.stamp().wall);
    steps::assign_fields(plan_.fields, record, {record, world_.arena});
    greatest = std::max(greatest, own_time(record));
  }
  return greatest;
}

codec::Decoder::Records Source::decode(const Row& row) {
  return row.fields.is_null() ? decoder_.decode_row(row.json, world_.arena)
                              : decoder_.decode_row(row.fields, world_.arena);
}

codec::Decoder::Records Source::decode_with_state(const Message& message) {
  world_.memory.release(MemoryBudget::Use::kState, stateful_->bytes());
  auto records = decoder_.decode_with(
      [&](std::string_view payload, codec::Reading& reading) {
        return stateful_->read(message.topic, payload, world_.now.time(), reading);
      },
      message.payload, world_.arena, world_.stamp().wall);
  world_.memory.reserve(MemoryBudget::Use::kState, stateful_->bytes());
  evicted_ += stateful_->take_evicted();
  note_next_request();
  return records;
}

void Source::set_connected(std::size_t broker, bool connected) {
  if (stateful_ && broker == plan_.broker) {
    stateful_->set_connected(connected, world_.now.time());
    note_next_request();
  }
}

void Source::note_next_request() {
  if (const Time due = stateful_->next_request(); due != kNever) {
    world_.sources_due = std::min(world_.sources_due, Moment::at(due));
  }
}

void Source::fire() {
  if (!stateful_) {
    return;
  }
  while (stateful_->next_request() <= world_.now.time()) {
    const codec::StatefulDecoder::Request request = stateful_->take_request(world_.stamp());
    const plan::Output output{.expire = request.expire,
                              .to = plan::MqttTopic{.broker = plan_.broker, .qos = 0}};
    ++world_.published;
    world_.sink.publish({.origin = plan_.name,
                         .broker = world_.plan.brokers[plan_.broker],
                         .output = output,
                         .topic = request.topic,
                         .payload = request.payload,
                         .is_json = false,
                         .at = world_.stamp()});
  }
  note_next_request();
}

bool Source::is_news(const Message& message, Match& match) {
  const auto payload = static_cast<std::int64_t>(stable_hash(message.payload));
  if (!seen_.holds(match.seen)) [[unlikely]] {
    const std::uint64_t topic = stable_hash(message.topic);
    const std::optional<RecentTable::Position> known = seen_.find(topic);
    evicted_ += !known && seen_.full() ? 1 : 0;
    match.seen = known ? *known : seen_.add(topic, ~payload);
  }
  const bool differs = seen_.exchange(match.seen, payload) != payload;
  return !message.retained || plan_.retained == plan::Retained::kAlways ||
         (plan_.retained == plan::Retained::kNew && differs);
}

inline bool Source::fits(std::string_view topic, std::string_view payload) {
  if (payload.size() > world_.plan.limits.payload) [[unlikely]] {
    outlet_.drop(Drop::kTooLarge, topic, payload.substr(0, kBytesShown),
                 fmt::format("limits.payload is {} bytes", world_.plan.limits.payload));
    return false;
  }
  return !payload.empty();
}

std::string_view Source::row_topic(const Record& record) {
  if (plan_.topics.empty()) {
    return plan_.name;
  }
  named_.clear();
  for (const std::string& name : plan_.topics.front().names()) {
    const Value level = record.slots[*plan_.layout->find(name)];
    named_.push_back(level.is(Type::kText) ? level.as_text() : "null");
  }
  return world_.arena.copy(plan_.topics.front().fill(named_));
}

inline void Source::complete(Record& record, Flags flags, Time arrival) {
  record.header = {.moment = Moment::at(arrival),
                   .arrival = arrival,
                   .sequence = ++world_.records_made,
                   .flags = flags};
  record.source = plan_.name;
  steps::assign_fields(plan_.fields, record, {record, world_.arena});
}

std::optional<Time> Source::own_time(const Record& record) {
  const TimeRules rules{plan_.time_unit, plan_.timezone.value_or(TimeZone()), record.header.arrival,
                        plan_.notation.date_order};
  const std::optional<TimeReading> reading =
      read_time(plan_.time->evaluate({record, world_.arena}), rules);
  if (!reading) {
    return std::nullopt;
  }
  if (reading->zone_assumed && !plan_.timezone && !std::exchange(warned_of_zone_, true)) {
    outlet_.warn("times without a zone are read as UTC; set `timezone` to say which they are in");
  }
  return reading->time;
}

std::optional<Time> Source::believed_time(const Record& record, Time wall) {
  const std::optional<Time> time = own_time(record);
  return time && is_believable(*time - wall) ? time : std::nullopt;
}

void Source::read_own_time(Record& record, bool believe) {
  const std::optional<Time> time = own_time(record);
  const Duration ahead = time ? *time - record.header.arrival : 0;
  if (time && (believe || is_believable(ahead))) {
    record.header.moment = Moment::at(*time);
    return;
  }
  record.header.flags |= kBadTime;
  std::string_view cause = ahead > 0 ? "its time is more than max_ahead after its arrival"
                                     : "its time is more than max_behind before its arrival";
  if (!time) {
    cause = needs_date_order(plan_.time->evaluate({record, world_.arena}))
                ? "its date may have the day or the month first; set `date_order`"
                : "its time is missing or unreadable";
  }
  outlet_.drop(Drop::kBadTime, record.topic, {}, cause);
}

std::uint64_t Source::dedupe_scope(const Record& record) {
  if (!plan_.dedupe_by) {
    return stable_hash(record.topic);
  }
  std::uint64_t hash = 0;
  for (const expr::Expression& field : *plan_.dedupe_by) {
    scratch_.clear();
    append_text(scratch_, field.evaluate({record, world_.arena}));
    hash = stable_hash(scratch_, hash);
  }
  return hash;
}

bool Source::is_duplicate(const Record& record) {
  const Value value = plan_.dedupe->evaluate({record, world_.arena});
  if (value.is_null()) {
    return false;
  }
  const std::uint64_t scope = dedupe_scope(record);
  scratch_.clear();
  append_text(scratch_, value);
  const std::uint64_t hash = stable_hash(scratch_, scope);
  values_.expire(world_.now.time() - plan_.dedupe_within);
  if (values_.find(hash)) {
    outlet_.drop(Drop::kDuplicate, record, *plan_.layout);
    return true;
  }
  evicted_ += values_.full() ? 1 : 0;
  values_.add(hash, world_.now.time());
  return false;
}

void Source::hand_on(std::span<Record> records, bool believe_times, std::span<Key*> keys) {
  world_.payload_is_batch = records.size() > 1;
  if (plan_.time) {
    for (Record& record : records) {
      read_own_time(record, believe_times);
    }
    if (records.size() > 1) {
      std::ranges::sort(records, {}, time_order);
    }
  }
  for (const Record& record : records) {
    if (plan_.dedupe && is_duplicate(record)) {
      continue;
    }
    ++records_;
    if (outlet_.tapped()) [[unlikely]] {
      outlet_.tap(record, *plan_.layout);
    }
    sharing_.for_each_reader([&](std::size_t i) {
      const Inlet& inlet = *readers_[i].inlet;
      const bool cached = readers_[i].keyed_by_topic && !keys.empty();
      Key* key = inlet.pipeline.take(inlet, record, cached ? keys[i] : nullptr);
      if (cached) {
        keys[i] = key;
      }
    });
  }
}

SourceStats Source::stats() const {
  return {plan_.name, messages_, records_, evicted_, outlet_.drops()};
}

void Source::save(Save what, StateSink& rows) {
  if (stateful_) {
    stateful_->save(what == Save::kAll, [&](std::string_view part, const auto& saved) {
      const std::string name = RowName{RowKind::kDecoder, plan_.name, part}.text();
      if (saved) {
        rows.put(name, *saved);
      } else {
        rows.erase(name);
      }
    });
  }
  if (std::exchange(messages_saved_, messages_) == messages_ && what == Save::kChanged) {
    return;
  }
  std::string bytes;
  ByteWriter out(bytes);
  for (const std::uint64_t count : {messages_, records_, evicted_}) {
    out.u64(count);
  }
  outlet_.save(out);
  rows.put(RowName{RowKind::kSource, plan_.name}.text(), bytes);
  seen_.save(what, rows);
  values_.save(what, rows);
}

bool Source::restore(const RowName& row, std::string_view bytes) {
  if (row.kind == RowKind::kDecoder) {
    return !stateful_ || stateful_->restore(row.part, bytes);
  }
  if (row.kind != RowKind::kSource) {
    return (row.kind == RowKind::kSeen ? seen_ : values_).restore(bytes);
  }
  ByteReader in(bytes);
  for (std::uint64_t* count : {&messages_, &records_, &evicted_}) {
    *count = in.u64();
  }
  outlet_.restore(in);
  messages_saved_ = messages_;
  return in.ok();
}

void Source::restored() {
  seen_.restored();
  values_.restored();
  if (stateful_) {
    stateful_->restored();
    world_.memory.reserve(MemoryBudget::Use::kState, stateful_->bytes());
    note_next_request();
  }
}

}  // namespace weir::engine
