#include "failover/wire.h"

#include <fmt/core.h>

#include "base/bytes.h"
#include "base/text.h"
#include "delivery/subscriptions.h"

namespace weir::failover {
namespace {

constexpr std::string_view kBeatHeader = "WEIRHB1";

std::uint64_t read_count(ByteReader& reader) {
  const std::uint64_t count = reader.u64();
  if (count > kGreatestCount) {
    reader.fail();
  }
  return count;
}

Time read_time(ByteReader& reader) {
  const Time time = reader.i64();
  if (time < kFirstTime || time > kLastTime) {
    reader.fail();
  }
  return time;
}

void write_lead(ByteWriter& writer, const Beat::Lead& lead) {
  writer.u64(lead.pair_id);
  writer.i64(lead.steady);
  writer.i64(lead.lag);
  writer.u64(lead.lag_inputs);
  writer.u64(lead.stream);
  writer.flag(lead.in_step);
  writer.u32(lead.manifest.format);
  writer.count(lead.manifest.parts.size());
  for (const auto& [name, hash] : lead.manifest.parts) {
    writer.text(name);
    writer.u64(hash);
  }
}

Beat::Lead read_lead(ByteReader& reader) {
  Beat::Lead lead{reader.u64(), read_time(reader), read_time(reader),       read_count(reader),
                  reader.u64(), reader.flag(),     {.format = reader.u32()}};
  for (std::size_t left = reader.count(); left > 0 && reader.ok(); --left) {
    const std::string name(reader.text());
    lead.manifest.parts[name] = reader.u64();
  }
  return lead;
}

void write_follow(ByteWriter& writer, const Beat::Follow& follow) {
  writer.u64(follow.stream);
  writer.u64(follow.received);
  writer.flag(follow.applied.has_value());
  writer.u64(follow.applied.value_or(0));
  writer.flag(follow.wants_lead);
  writer.text(follow.refusal);
}

Beat::Follow read_follow(ByteReader& reader) {
  constexpr std::size_t kLongestRefusal = 2000;
  Beat::Follow follow{reader.u64(), reader.u64()};
  const bool has_applied = reader.flag();
  const Position applied = read_count(reader);
  follow.applied = has_applied ? std::optional(applied) : std::nullopt;
  follow.wants_lead = reader.flag();
  follow.refusal = printable(reader.text(), kLongestRefusal);
  return follow;
}

void write_fields(ByteWriter& /*writer*/, const UnknownEntry& /*entry*/) {}
void write_fields(ByteWriter& writer, const SnapshotChunk& chunk) { writer.text(chunk.rows); }
void write_fields(ByteWriter& writer, const SnapshotEnd& end) { writer.u64(end.position); }
void write_fields(ByteWriter& writer, const store::JournalRecord& record) {
  writer.u64(record.position);
  writer.i64(record.stamp.steady);
  writer.i64(record.stamp.wall);
  writer.text(record.body);
}
void write_fields(ByteWriter& writer, const Mark& mark) {
  writer.u64(mark.id);
  writer.u64(mark.position);
}

Entry read_entry(ByteReader& reader) {
  switch (reader.u8()) {
    case 1:
      return SnapshotChunk{reader.text()};
    case 2:
      return SnapshotEnd{read_count(reader)};
    case 3:
      return store::JournalRecord{
          read_count(reader), {read_time(reader), read_time(reader)}, reader.text()};
    case 4:
      return Mark{reader.u64(), read_count(reader)};
    default:
      return UnknownEntry{};
  }
}

template <typename T>
std::optional<T> if_sound(const ByteReader& reader, T value) {
  return reader.ok() ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace

Topics::Topics(const plan::Failover& settings)
    : root_(settings.topic + "/"), marks_(delivery::mark_topic(settings)) {}

std::string Topics::frames_for(std::uint64_t node) const {
  return fmt::format("{}to/{:016x}", root_, node);
}

bool Topics::holds(std::string_view topic) const {
  if (!topic.starts_with(root_)) {
    return false;
  }
  topic.remove_prefix(root_.size());
  return topic == "beat" || topic == "mark" || topic.starts_with("to/");
}

std::string encode_beat(const Beat& beat) {
  std::string bytes(kBeatHeader);
  ByteWriter writer(bytes);
  writer.u64(beat.node);
  writer.text(beat.name);
  writer.u64(beat.run);
  writer.u64(beat.number);
  writer.i64(beat.sent);
  writer.choice(beat.stance);
  writer.u64(beat.term);
  writer.u64(beat.standing.epoch);
  writer.flag(beat.standing.in_step);
  writer.flag(beat.standing.led);
  writer.u64(beat.standing.position);
  write_lead(writer, beat.lead);
  write_follow(writer, beat.follow);
  return bytes;
}

std::optional<Beat> decode_beat(std::string_view bytes) {
  if (!bytes.starts_with(kBeatHeader)) {
    return std::nullopt;
  }
  ByteReader reader(bytes.substr(kBeatHeader.size()));
  Beat beat{.node = reader.u64(),
            .name = printable(reader.text()),
            .run = reader.u64(),
            .number = reader.u64(),
            .sent = read_time(reader),
            .stance = reader.choice(Stance::kLeading),
            .term = read_count(reader),
            .standing = {read_count(reader), reader.flag(), reader.flag(), read_count(reader)},
            .lead = read_lead(reader),
            .follow = read_follow(reader)};
  return if_sound(reader, std::move(beat));
}

std::string encode_frame(const Frame& frame) {
  std::string bytes;
  ByteWriter writer(bytes);
  writer.u64(frame.stream);
  writer.u64(frame.offset);
  writer.text(frame.bytes);
  return bytes;
}

std::optional<Frame> decode_frame(std::string_view bytes) {
  ByteReader reader(bytes);
  const Frame frame{reader.u64(), reader.u64(), reader.text()};
  return if_sound(reader, frame);
}

std::string encode_mark_id(std::uint64_t id) {
  std::string bytes;
  ByteWriter(bytes).u64(id);
  return bytes;
}

std::optional<std::uint64_t> decode_mark_id(std::string_view bytes) {
  ByteReader reader(bytes);
  const std::uint64_t id = reader.u64();
  return if_sound(reader, id);
}

std::string encode_entry(const Entry& entry) {
  std::string bytes;
  ByteWriter writer(bytes);
  writer.u8(static_cast<std::uint8_t>(entry.index()));
  std::visit([&](const auto& each) { write_fields(writer, each); }, entry);
  return bytes;
}

std::optional<Entry> decode_entry(std::string_view bytes) {
  ByteReader reader(bytes);
  const Entry entry = read_entry(reader);
  return if_sound(reader, entry);
}

}  // namespace weir::failover
