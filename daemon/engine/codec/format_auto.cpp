// JSON if it opens like an object or a list; otherwise one bare value.
#include "base/json_text.h"
#include "base/text.h"
#include "codec/formats.h"
#include "codec/json.h"

namespace weir::codec {

Read read_auto(std::string_view payload, Reading& reading) {
  std::string_view text = trim(without_byte_order_mark(without_trailing_zeros(payload)));
  if (text.starts_with('{') || text.starts_with('[') || (text.empty() && payload.ends_with('\0'))) {
    return read_json(text.empty() ? payload : text, reading);
  }
  if (text.starts_with('"')) {
    if (const Read quoted = reading.json.parse(text, reading.arena)) {
      text = quoted->as_text();
    }
  }
  return text == "null" || spells_non_finite(text) ? Value() : spelled_value(text);
}

}  // namespace weir::codec
