#include "store/output.h"

#include <fmt/core.h>

#include "base/bytes.h"
#include "base/hash.h"

namespace weir::store {
namespace {

// Set in the byte of the QoS when `made` is stored, and for a notice `alarm`.
constexpr int kHasOrigin = 0x80;
constexpr int kIsCommand = 0x40;
constexpr int kIsAhead = 0x20;

}  // namespace

std::string encode_output(const Output& output) {
  constexpr std::size_t kFixedPart = 51;
  std::string bytes;
  bytes.reserve(kFixedPart + output.sink.size() + output.topic.size() + output.payload.size());
  ByteWriter writer(bytes);
  writer.u64(output.ticket.position);
  writer.u32(output.ticket.ordinal);
  writer.text(output.sink);
  writer.text(output.topic);
  writer.text(output.payload);
  writer.u8(static_cast<std::uint8_t>(output.qos + (output.made ? kHasOrigin : 0) +
                                      (output.command ? kIsCommand : 0) +
                                      (output.ahead ? kIsAhead : 0)));
  writer.flag(output.retain);
  writer.flag(output.notice);
  writer.i64(output.expires);
  if (output.made) {
    writer.i64(*output.made);
    if (output.notice) {
      writer.u64(output.alarm);
    }
  }
  if (output.provenance) {
    writer.text(output.provenance->key);
    writer.i64(output.provenance->time);
    writer.flag(output.provenance->revision);
  }
  return bytes;
}

std::optional<Output> decode_output(std::string_view bytes) {
  ByteReader reader(bytes);
  Output output{.ticket = {reader.u64(), reader.u32()},
                .sink = reader.text(),
                .topic = reader.text(),
                .payload = reader.text(),
                .qos = reader.u8(),
                .retain = reader.flag(),
                .notice = reader.flag(),
                .expires = reader.time()};
  if (output.qos >= kHasOrigin) {
    output.qos -= kHasOrigin;
    output.made = reader.time();
    output.alarm = output.notice ? reader.u64() : 0;
  }
  output.command = (output.qos & kIsCommand) != 0;
  output.ahead = (output.qos & kIsAhead) != 0;
  output.qos &= ~(kIsCommand | kIsAhead);
  if (!reader.at_end()) {
    output.provenance = Provenance{reader.text(), reader.time(), reader.flag()};
  }
  return reader.ok() && output.qos <= 2 ? std::optional(output) : std::nullopt;
}

std::string weir_id(const Output& output, std::uint64_t seed) {
  const Fingerprint id = Fingerprint(seed)
                             .with(static_cast<std::int64_t>(output.ticket.position))
                             .with(std::int64_t{output.ticket.ordinal})
                             .with(output.topic)
                             .with(output.payload);
  return fmt::format("{:016x}", id.bits());
}

}  // namespace weir::store
