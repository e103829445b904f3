// What the binary formats share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "codec/formats.h"

namespace weir::codec {

// Beyond 64 signed bits it is the nearest double, as in JSON.
Value unsigned_value(std::uint64_t number);
// The double with the same shortest spelling, so that a sensor's 21.3 is not 21.299999237.
Value float_value(float number);
Value base64_value(std::string_view bytes, Arena& arena);

// A cursor over a big-endian document. After the first failure nothing is left to read, so a caller
// reads on, and asks `finish` once.
class BinaryInput {
 public:
  BinaryInput(std::string_view bytes, std::string_view format, const Reading& reading)
      : rest_(bytes), format_(format), max_depth_(reading.json.max_depth()) {}

  std::string_view bytes(std::uint64_t count);
  std::uint64_t number(std::size_t width);
  // Takes the next byte only if it is this one.
  bool skip(std::uint8_t byte);
  Value text(std::string_view bytes);
  // A map's key as a field's name.
  std::string_view name(Value key, Arena& arena);
  // Whether something may open at this depth, which counts from 0.
  bool may_nest(std::size_t depth);

  void fail(std::string_view cause);
  bool ok() const { return !failure_; }
  // `document`, if it was sound and all that there is.
  Read finish(Value document);

 private:
  std::string_view rest_;
  std::string_view format_;
  std::size_t max_depth_;
  std::optional<Unreadable> failure_;
};

}  // namespace weir::codec
