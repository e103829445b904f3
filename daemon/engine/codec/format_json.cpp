// Only JSON, with no guessing: a string stays text, and a bare word is unreadable.
#include "base/json_text.h"
#include "codec/formats.h"
#include "codec/json.h"

namespace weir::codec {

Read read_json(std::string_view payload, Reading& reading) {
  const std::string_view text = without_trailing_zeros(payload);
  if (text.empty() && !payload.empty()) {
    return reading.series({});
  }
  Read whole = reading.json.parse(text, reading.arena);
  if (whole) {
    return whole;
  }
  const auto parts = json_series(without_byte_order_mark(text), reading.arena);
  if (parts.empty()) {
    return whole;
  }
  const std::span<Value> values = reading.arena.allocate<Value>(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Read part = reading.json.parse(parts[i], reading.arena);
    if (!part) {
      return part;
    }
    values[i] = *part;
  }
  return reading.series(values);
}

}  // namespace weir::codec
