// Sparkplug B's protobuf, and what its values mean under each data type.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/result.h"
#include "base/value.h"

namespace weir::codec::sparkplug {

inline constexpr std::uint32_t kUnknownType = 0;
inline constexpr std::uint32_t kTemplateType = 19;

// A value as it travels: in one of a few fields, which its data type says how to read.
struct Wire {
  // In the order of their field numbers.
  enum class Field : std::uint8_t {
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBool,
    kString,
    kBytes,
    kDataSet,
    kTemplate,
    kNone
  };

  Field field = Field::kNone;
  std::uint64_t bits = 0;
  std::string_view bytes;
};

struct Metric {
  std::string_view name;
  std::optional<std::uint64_t> alias;
  std::optional<std::uint64_t> timestamp;
  std::uint32_t type = kUnknownType;
  bool is_historical = false;
  Wire value;  // kNone for a null.
  std::optional<std::int32_t> quality;
  std::string_view unit;
};

struct Payload {
  std::optional<std::uint64_t> timestamp;
  std::optional<std::uint64_t> seq;
  std::span<const Metric> metrics;
};

// All of these borrow from their bytes and the arena.
Result<Payload> parse_payload(std::string_view bytes, Arena& arena);
// The members of a template's instance; none for a definition.
Result<std::span<const Metric>> parse_template(std::string_view bytes, Arena& arena);
// Fails if the value is in a field that its type does not use, or is an integer of unknown type.
Result<Value> typed_value(const Wire& value, std::uint32_t type, Arena& arena);

// Null if it is out of range.
Value time_of_millis(std::uint64_t millis);
// The payload of the command that makes a node send its births again.
std::string rebirth_request(Time now);

}  // namespace weir::codec::sparkplug
