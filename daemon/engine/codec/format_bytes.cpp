// The payload as a list of its bytes, for the functions that unpack numbers.
#include <algorithm>

#include "codec/formats.h"

namespace weir::codec {

Read read_bytes(std::string_view payload, Reading& reading) {
  const std::span<Value> bytes = reading.arena.allocate<Value>(payload.size());
  std::ranges::transform(payload, bytes.begin(), [](char byte) {
    return Value::integer(static_cast<unsigned char>(byte));
  });
  // A bare list would make a record of each byte.
  const std::span<Member> field = reading.arena.allocate<Member>(1);
  field.front() = {"value", Value::list(bytes)};
  return Value::map(field);
}

}  // namespace weir::codec
