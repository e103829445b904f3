// The only file that sees protozero. The numbers are those of sparkplug_b.proto.
#include "codec/sparkplug_payload.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/time_text.h"
#include "codec/binary.h"
#include "codec/growing.h"

namespace weir::codec::sparkplug {
namespace {

using Field = Wire::Field;
using protozero::pbf_wire_type;

enum DataType : std::uint8_t {
  kInt8 = 1,
  kInt64 = 4,
  kUInt8 = 5,
  kUInt64 = 8,
  kFloat = 9,
  kDouble = 10,
  kBoolean = 11,
  kString = 12,
  kDateTime = 13,
  kText = 14,
  kUuid = 15,
  kDataSet = 16,
  kBytes = 17,
  kFile = 18,
  kInt8Array = 22,  // Followed by arrays of the other types, up to kDateTime, in their order.
  kDateTimeArray = 34,
};

// One field of a message.
struct Entry {
  std::uint32_t number = 0;
  pbf_wire_type wire_type = pbf_wire_type::varint;
  std::uint64_t bits = 0;
  std::string_view bytes;

  bool is_number(std::uint32_t wanted) const {
    return number == wanted && wire_type == pbf_wire_type::varint;
  }
  bool is_bytes(std::uint32_t wanted) const {
    return number == wanted && wire_type == pbf_wire_type::length_delimited;
  }
};

// Throws what protozero does.
template <typename Visit>
void for_each_entry(std::string_view message, Visit visit) {
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
    Entry entry{reader.tag(), reader.wire_type()};
    if (entry.wire_type == pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      entry.bytes = {view.data(), view.size()};
    } else if (entry.wire_type == pbf_wire_type::varint) {
      entry.bits = reader.get_uint64();
    } else {
      entry.bits =
          entry.wire_type == pbf_wire_type::fixed32 ? reader.get_fixed32() : reader.get_fixed64();
    }
    visit(entry);
  }
}

template <typename Parse>
auto guarded(Parse parse) -> decltype(parse()) {
  try {
    return parse();
  } catch (const protozero::exception&) {
    return Error{"it is not protobuf, or is cut short"};
  }
}

// Metrics, cells and properties number their value fields alike, from `first` to `last`.
void read_wire(const Entry& entry, std::uint32_t first, Field last, Wire& wire) {
  using enum pbf_wire_type;
  constexpr auto kWireTypes =
      std::to_array({varint, varint, fixed32, fixed64, varint, length_delimited, length_delimited,
                     length_delimited, length_delimited});
  const std::uint32_t index = entry.number - first;
  if (index <= static_cast<std::uint32_t>(last) && kWireTypes.at(index) == entry.wire_type) {
    wire = {static_cast<Field>(index), entry.bits, entry.bytes};
  }
}

Wire wire_in(std::string_view message, std::uint32_t first) {
  Wire wire;
  for_each_entry(message,
                 [&](const Entry& entry) { read_wire(entry, first, Field::kString, wire); });
  return wire;
}

void read_properties(std::string_view set, Metric& metric, Arena& arena) {
  Growing<std::string_view> keys(arena);
  for_each_entry(set, [&](const Entry& entry) {
    if (entry.is_bytes(1)) {
      keys.add(entry.bytes);
    }
  });
  std::size_t index = 0;
  for_each_entry(set, [&](const Entry& entry) {
    if (!entry.is_bytes(2) || index == keys.items().size()) {
      return;
    }
    const std::string_view key = keys.items()[index++];
    const Wire wire = wire_in(entry.bytes, 3);
    if (key == "Quality" && wire.field <= Field::kLong) {
      metric.quality = static_cast<std::int32_t>(wire.bits);
    } else if (key == "engUnit" && wire.field == Field::kString) {
      metric.unit = wire.bytes;
    }
  });
}

Metric parse_metric(std::string_view message, Arena& arena) {
  Metric metric;
  bool is_null = false;
  for_each_entry(message, [&](const Entry& entry) {
    if (entry.is_bytes(1)) {
      metric.name = entry.bytes;
    } else if (entry.is_number(2)) {
      metric.alias = entry.bits;
    } else if (entry.is_number(3)) {
      metric.timestamp = entry.bits;
    } else if (entry.is_number(4)) {
      metric.type = static_cast<std::uint32_t>(entry.bits);
    } else if (entry.is_number(5)) {
      metric.is_historical = entry.bits != 0;
    } else if (entry.is_number(7)) {
      is_null = entry.bits != 0;
    } else if (entry.is_bytes(9)) {
      read_properties(entry.bytes, metric, arena);
    } else {
      read_wire(entry, 10, Field::kTemplate, metric.value);
    }
  });
  metric.value = is_null ? Wire() : metric.value;
  return metric;
}

// Of a type from kInt8 to kDouble, or kDateTime.
std::size_t width_of(std::uint32_t type) {
  if (type <= kUInt64) {
    return std::size_t{1} << ((type - kInt8) % 4);
  }
  return type == kFloat ? 4 : 8;
}

// Senders differ in whether they extend a narrow integer's sign, so it is cut to its width first.
Value number_of(std::uint64_t bits, std::uint32_t type) {
  if (type == kFloat || type == kDouble) {
    return type == kDouble ? Value::real(std::bit_cast<double>(bits))
                           : float_value(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  const std::size_t unused = 64 - (8 * width_of(type));
  if (type <= kInt64) {
    return Value::integer(static_cast<std::int64_t>(bits << unused) >> unused);
  }
  return type == kDateTime ? time_of_millis(bits) : unsigned_value((bits << unused) >> unused);
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  return bits;
}

Result<Value> array_of(std::string_view bytes, std::uint32_t type, Arena& arena) {
  Growing<Value> items(arena);
  if (type == kBoolean) {
    // A count, then bits from the highest down.
    const std::uint64_t count = bytes.size() < 4 ? 1 : little_endian(bytes.substr(0, 4));
    if (bytes.size() < 4 + ((count + 7) / 8)) {
      return Error{"an array is cut short"};
    }
    for (std::size_t i = 0; i < count; ++i) {
      items.add(Value::boolean(
          (static_cast<std::uint8_t>(bytes[4 + (i / 8)]) & (0x80U >> (i % 8))) != 0));
    }
    return Value::list(items.items());
  }
  while (!bytes.empty()) {
    const std::size_t size = type == kString ? bytes.find('\0') : width_of(type);
    if (size > bytes.size()) {
      return Error{"an array is cut short"};
    }
    const std::string_view item = bytes.substr(0, size);
    items.add(type == kString ? Value::text(item) : number_of(little_endian(item), type));
    bytes.remove_prefix(size + (type == kString ? 1 : 0));
  }
  return Value::list(items.items());
}

// A map for each row.
Result<Value> data_set_of(std::string_view message, Arena& arena) {
  Growing<std::string_view> columns(arena);
  Growing<std::uint32_t> types(arena);
  Growing<std::string_view> rows(arena);
  for_each_entry(message, [&](const Entry& entry) {
    if (entry.is_bytes(2) || entry.is_bytes(4)) {
      (entry.number == 2 ? columns : rows).add(entry.bytes);
    } else if (entry.is_number(3)) {
      types.add(static_cast<std::uint32_t>(entry.bits));
    } else if (entry.is_bytes(3)) {
      for (const char* at = entry.bytes.begin(); at != entry.bytes.end();) {
        types.add(static_cast<std::uint32_t>(protozero::decode_varint(&at, entry.bytes.end())));
      }
    }
  });
  Growing<Value> maps(arena);
  Status status;
  for (const std::string_view row : rows.items()) {
    Growing<Member> cells(arena);
    for_each_entry(row, [&](const Entry& entry) {
      const std::size_t column = cells.items().size();
      const Result<Value> cell =
          column < std::min(columns.items().size(), types.items().size())
              ? typed_value(wire_in(entry.bytes, 1), types.items()[column], arena)
              : Error{"a data set has more cells than columns"};
      if (cell) {
        cells.add({columns.items()[column], *cell});
      } else {
        status = cell.error();
      }
    });
    maps.add(map_from(cells.items(), arena));
  }
  return status ? Result(Value::list(maps.items())) : status.error();
}

// What a value can be taken for without a birth. An integer's sign cannot be told.
std::uint32_t evident_type(Field field) {
  constexpr auto kTypes =
      std::to_array<std::uint32_t>({kUnknownType, kUnknownType, kFloat, kDouble, kBoolean, kString,
                                    kUnknownType, kDataSet, kTemplateType});
  return kTypes.at(static_cast<std::size_t>(field));
}

}  // namespace

Result<Payload> parse_payload(std::string_view bytes, Arena& arena) {
  return guarded([&]() -> Result<Payload> {
    Payload payload;
    Growing<Metric> metrics(arena);
    bool is_compressed = false;
    for_each_entry(bytes, [&](const Entry& entry) {
      if (entry.is_number(1) || entry.is_number(3)) {
        (entry.number == 1 ? payload.timestamp : payload.seq) = entry.bits;
      } else if (entry.is_bytes(2)) {
        metrics.add(parse_metric(entry.bytes, arena));
      } else if (entry.is_bytes(4)) {
        is_compressed = entry.bytes == "SPBV1.0_COMPRESSED";
      }
    });
    payload.metrics = metrics.items();
    return is_compressed ? Error{"it is compressed; switch that off in the node"} : Result(payload);
  });
}

Result<std::span<const Metric>> parse_template(std::string_view bytes, Arena& arena) {
  return guarded([&]() -> Result<std::span<const Metric>> {
    Growing<Metric> members(arena);
    bool is_definition = false;
    for_each_entry(bytes, [&](const Entry& entry) {
      if (entry.is_bytes(2)) {
        members.add(parse_metric(entry.bytes, arena));
      } else if (entry.is_number(5)) {
        is_definition = entry.bits != 0;
      }
    });
    return is_definition ? std::span<const Metric>() : members.items();
  });
}

Result<Value> typed_value(const Wire& value, std::uint32_t type, Arena& arena) {
  if (value.field == Field::kNone) {
    return Value();
  }
  const std::uint32_t evident = evident_type(value.field);
  type = type == kUnknownType ? evident : type;
  if (type == kUnknownType) {
    return Error{"its type is unknown without its birth"};
  }
  if (value.field <= Field::kLong && (type <= kUInt64 || type == kDateTime)) {
    const bool is_narrow = value.field == Field::kInt && type == kInt64;
    return number_of(value.bits, is_narrow ? kInt64 - 1 : type);
  }
  if ((evident == kFloat || evident == kDouble) && (type == kFloat || type == kDouble)) {
    return number_of(value.bits, evident);
  }
  const auto is_any = [&](auto... types) { return ((type == types) || ...); };
  if (evident == kString && is_any(kString, kText, kUuid)) {
    return Value::text(value.bytes);
  }
  if (evident == kBoolean && type == kBoolean) {
    return Value::boolean(value.bits != 0);
  }
  if (evident == kDataSet && type == kDataSet) {
    return guarded([&] { return data_set_of(value.bytes, arena); });
  }
  if (value.field == Field::kBytes && is_any(kBytes, kFile)) {
    return base64_value(value.bytes, arena);
  }
  if (value.field == Field::kBytes && type >= kInt8Array && type <= kDateTimeArray) {
    return array_of(value.bytes, type - kInt8Array + kInt8, arena);
  }
  return Error{fmt::format("its value does not fit its data type, {}", type)};
}

Value time_of_millis(std::uint64_t millis) {
  const auto reading =
      read_time(Value::integer(static_cast<std::int64_t>(millis)), {TimeUnit::kMillis});
  return reading ? Value::time(reading->time) : Value();
}

std::string rebirth_request(Time now) {
  const auto millis = static_cast<std::uint64_t>(now / kMillisecond);
  std::string metric;
  protozero::pbf_writer fields(metric);
  fields.add_string(1, "Node Control/Rebirth");
  fields.add_uint64(3, millis);
  fields.add_uint32(4, kBoolean);
  fields.add_bool(14, true);
  std::string bytes;
  protozero::pbf_writer payload(bytes);
  payload.add_uint64(1, millis);
  payload.add_message(2, metric);
  return bytes;
}

}  // namespace weir::codec::sparkplug
