// Only JSON, with no guessing: a string stays text, and a bare word is unreadable.
#include "codec/formats.h"

namespace weir::codec {

Read read_json(std::string_view payload, Reading& reading) {
  return reading.json.parse(payload, reading.arena);
}

}  // namespace weir::codec
