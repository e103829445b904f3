#include "codec/decoder.h"

#include <algorithm>

#include "base/value_text.h"
#include "codec/json.h"
#include "expr/compiler.h"

namespace weir::codec {

bool is_named_level(const plan::Source& source, std::string_view name) {
  return std::ranges::any_of(source.topics, [&](const TopicPattern& topic) {
    return std::ranges::find(topic.names(), name) != topic.names().end();
  });
}

Decoder::Decoder(const plan::Source& source, JsonParser& json)
    : source_(source),
      json_(json),
      splitter_(source.each),
      object_is_record_(source.each.empty() && plan::traits_of(source.format).is_json),
      slot_count_(source.layout->size()) {
  for (Slot slot = 0; slot < slot_count_; ++slot) {
    const Layout::Field& field = source.layout->fields()[slot];
    if (field.name == expr::kIndexField) {
      index_slot_ = slot;
      continue;
    }
    const bool is_level = is_named_level(source, field.name);
    if (field.wanted) {
      message_picks_.push_back({field.name, slot});
    }
    if (field.wanted || is_level) {
      row_picks_.push_back({field.name, slot});
    }
    if (is_level) {
      level_slots_.push_back(slot);
    }
  }
}

Decoder::Records Decoder::decode(std::string_view payload, Arena& arena, Time arrival) {
  if (object_is_record_ && payload.starts_with('{')) {
    // If this fails, the payload may yet be several objects, which the format's reader tells.
    if (Records record = pick_from(without_trailing_zeros(payload), message_picks_, arena)) {
      return record;
    }
  }
  return decode_with(reader_of(source_.format), payload, arena, arrival);
}

Decoder::Records Decoder::decode_with(const std::function<Read(std::string_view, Reading&)>& read,
                                      std::string_view payload, Arena& arena, Time arrival) {
  remarks_.clear();
  Reading reading{source_, json_, arena, arrival, remarks_};
  const Read whole = read(payload, reading);
  // A few bytes of Sparkplug can stand for a record for every metric that is known.
  const bool grows = source_.format == plan::Format::kSparkplug;
  return records_of(whole, grows ? kGrowthAllowance : payload.size(), message_picks_, arena,
                    reading.is_series);
}

Decoder::Records Decoder::decode_row(std::string_view json, Arena& arena) {
  return with_text_levels(
      source_.each.empty() && json.starts_with('{')
          ? pick_from(json, row_picks_, arena)
          : records_of(json_.parse(json, arena), json.size(), row_picks_, arena),
      arena);
}

Decoder::Records Decoder::decode_row(Value fields, Arena& arena) {
  return with_text_levels(records_of(fields, 0, row_picks_, arena), arena);
}

std::span<Value> Decoder::absent_slots(Arena& arena) const {
  const std::span<Value> slots = arena.allocate<Value>(slot_count_);
  std::ranges::fill(slots, Value::absent());
  return slots;
}

Decoder::Records Decoder::pick_from(std::string_view object, std::span<const Pick> picks,
                                    Arena& arena) {
  const std::span<Value> slots = absent_slots(arena);
  const Result<std::string_view, Unreadable> text = json_.pick(object, picks, slots, arena);
  if (!text) {
    return text.error();
  }
  const std::span<Record> records = arena.allocate<Record>(1);
  records.front() = {.slots = slots, .rest = Value::text(*text)};
  return records;
}

Decoder::Records Decoder::records_of(const Read& whole, std::size_t payload_bytes,
                                     std::span<const Pick> picks, Arena& arena, bool is_series) {
  if (!whole) {
    return whole.error();
  }
  const auto parts =
      splitter_.split(is_series ? whole->as_list() : std::span(&*whole, 1), payload_bytes, arena);
  if (!parts) {
    return parts.error();
  }
  const std::span<Record> records = arena.allocate<Record>(parts->size());
  std::ranges::transform(*parts, records.begin(), [&](const Splitter::Part& part) {
    const std::span<Value> slots = absent_slots(arena);
    for (const Pick& pick : picks) {
      slots[pick.slot] = part.fields.member(pick.name);
    }
    if (index_slot_) {
      slots[*index_slot_] = part.index;
    }
    return Record{.slots = slots, .rest = part.fields};
  });
  return records;
}

Decoder::Records Decoder::with_text_levels(Records records, Arena& arena) const {
  for (const Record& record : records ? *records : std::span<Record>()) {
    for (const Slot slot : level_slots_) {
      Value& level = record.slots[slot];
      if (!level.is_null() && !level.is(Type::kText)) {
        level = Value::text(arena.copy(to_text(level)));
      }
    }
  }
  return records;
}

}  // namespace weir::codec
