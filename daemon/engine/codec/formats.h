// A format turns a payload into one value, which borrows from the payload and the arena.
// codec/each.h then turns that value into records. Each is defined in format_NAME.cpp.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/json_parser.h"
#include "base/result.h"
#include "base/value.h"
#include "plan/plan.h"

namespace weir::codec {

// What a format has to work with.
struct Reading {
  // Reports a part of the payload that is lost while the rest is read. Only the first of each
  // reason is kept.
  void remark(Drop reason, std::string cause);
  // The result of a payload that is any number of values, each to be split as if it came alone.
  Value series(std::span<const Value> values) {
    is_series = true;
    return Value::list(values);
  }

  const plan::Source& source;
  JsonParser& json;
  Arena& arena;
  Time arrival = 0;
  std::vector<Unreadable>& remarks;
  bool is_series = false;
};

using Read = Result<Value, Unreadable>;
using FormatReader = Read (*)(std::string_view payload, Reading& reading);

Read read_auto(std::string_view payload, Reading& reading);
Read read_json(std::string_view payload, Reading& reading);
Read read_text(std::string_view payload, Reading& reading);
Read read_csv(std::string_view payload, Reading& reading);
Read read_influx(std::string_view payload, Reading& reading);
Read read_senml(std::string_view payload, Reading& reading);
Read read_cbor(std::string_view payload, Reading& reading);
Read read_msgpack(std::string_view payload, Reading& reading);
Read read_bytes(std::string_view payload, Reading& reading);

// In the order of `plan::kFormats`. A format that keeps state has none.
inline constexpr auto kReaders =
    std::to_array<FormatReader>({read_auto, read_json, read_text, read_csv, read_influx, read_senml,
                                 nullptr, read_cbor, read_msgpack, read_bytes});
static_assert(kReaders.size() == plan::kFormats.size());

inline FormatReader reader_of(plan::Format format) {
  const FormatReader reader = kReaders.at(static_cast<std::size_t>(format));
  check(reader != nullptr, "a format cannot be read without its state");
  return reader;
}

// The number or boolean that `text` spells; else the text.
Value spelled_value(std::string_view text);

// Removes a line and its end from the front of `rest`.
std::string_view take_line(std::string_view& rest);

}  // namespace weir::codec
