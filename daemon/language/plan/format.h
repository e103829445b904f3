// The payload formats. What a source may say about one, the schema, the description of a plan and
// the way that it is decoded follow from its row. codec/formats.h names its reader.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weir::plan {

// Positions in `kFormats`. They are part of the stored format: add at the end.
enum class Format : std::uint8_t {
  kAuto,
  kJson,
  kText,
  kCsv,
  kInflux,
  kSenml,
  kSparkplug,
  kCbor,
  kMsgpack,
  kBytes
};

struct FormatTraits {
  std::string_view name;
  std::string_view own_keys;         // The keys of a source that no other format takes.
  std::string_view instead_of_each;  // Advice, if `each` can find no list in it.
  bool is_json = false;              // A payload that opens with `{` is a JSON object.
  bool stands_alone = false;         // `why` may replay one topic's messages without the others'.
  bool uses_time_unit = false;       // Even if the source has no `time`.
};

inline constexpr std::string_view kSplitsItself =
    "remove it; the format makes a record of each reading";

inline constexpr auto kFormats = std::to_array<FormatTraits>({
    {.name = "auto", .is_json = true, .stands_alone = true},
    {.name = "json", .is_json = true, .stands_alone = true},
    {.name = "text", .instead_of_each = "use the format `json`", .stands_alone = true},
    {.name = "csv", .own_keys = "columns", .instead_of_each = kSplitsItself},
    {.name = "influx", .instead_of_each = kSplitsItself, .uses_time_unit = true},
    {.name = "senml", .instead_of_each = kSplitsItself},
    {.name = "sparkplug", .own_keys = "rebirth historical"},
    {.name = "cbor"},
    {.name = "msgpack"},
    {.name = "bytes", .stands_alone = true},
});

constexpr const FormatTraits& traits_of(Format format) {
  return kFormats.at(static_cast<std::size_t>(format));
}

}  // namespace weir::plan
