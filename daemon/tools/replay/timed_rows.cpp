#include "replay/timed_rows.h"

#include "base/bytes.h"

namespace weir::replay {

std::string TimedRow::packed() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.text(row.json);
  out.value(row.fields);
  out.i64(time.value_or(kNever));
  out.i64(repeat);
  out.u64(series);
  out.u64(line);
  return bytes;
}

TimedRow TimedRow::unpack(std::string_view bytes, Arena& arena) {
  ByteReader in(bytes);
  TimedRow timed{.row = {.json = in.text(), .fields = in.value(arena)}};
  if (const Time stated = in.i64(); stated != kNever) {
    timed.time = stated;
  }
  timed.repeat = in.i64();
  timed.series = in.u64();
  timed.line = in.u64();
  return timed;
}

}  // namespace weir::replay
