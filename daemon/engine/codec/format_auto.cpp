// JSON if it opens like an object or a list; otherwise one bare value.
#include "base/text.h"
#include "codec/formats.h"
#include "codec/json_text.h"

namespace weir::codec {

Read read_auto(std::string_view payload, Reading& reading) {
  std::string_view text = trim(without_byte_order_mark(payload));
  if (text.starts_with('{') || text.starts_with('[')) {
    return reading.json.parse(text, reading.arena);
  }
  if (text.starts_with('"')) {
    if (const Read quoted = reading.json.parse(text, reading.arena)) {
      text = quoted->as_text();
    }
  }
  return text == "null" || spells_non_finite(text) ? Value() : spelled_value(text);
}

}  // namespace weir::codec
