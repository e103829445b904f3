// A source's payloads to records, by its `format` and `each`. Only the fields that its layout wants
// become values; the others stay in each record's `rest`.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/drop.h"
#include "base/json_parser.h"
#include "base/record.h"
#include "base/result.h"
#include "codec/each.h"
#include "codec/formats.h"
#include "plan/plan.h"

namespace weir::codec {

bool is_named_level(const plan::Source& source, std::string_view name);

class Decoder {
 public:
  // Their `slots` and `rest` are filled, and borrow from the payload and the arena.
  using Records = Result<std::span<Record>, Unreadable>;

  // Both must outlive the decoder. All decoders can share one parser.
  Decoder(const plan::Source& source, JsonParser& json);

  // `arrival` is for the formats whose times may be missing or relative.
  Records decode(std::string_view payload, Arena& arena, Time arrival = 0);
  // For a format that keeps state, as `sparkplug` does.
  Records decode_with(const std::function<Read(std::string_view, Reading&)>& read,
                      std::string_view payload, Arena& arena, Time arrival);
  // What was lost of the last payload, or is wrong with it, although the rest was read.
  std::span<const Unreadable> remarks() const { return remarks_; }

  // A row is JSON or a map, whatever the source's format. The slots of the source's named levels
  // are filled too, with the text of the fields of those names.
  Records decode_row(std::string_view json, Arena& arena);
  Records decode_row(Value fields, Arena& arena);

 private:
  std::span<Value> absent_slots(Arena& arena) const;
  Records pick_from(std::string_view object, std::span<const Pick> picks, Arena& arena);
  Records records_of(const Read& whole, std::size_t payload_bytes, std::span<const Pick> picks,
                     Arena& arena, bool is_series = false);
  Records with_text_levels(Records records, Arena& arena) const;

  const plan::Source& source_;
  JsonParser& json_;
  Splitter splitter_;
  bool object_is_record_;  // So a payload that opens with `{` need not become one value first.
  std::size_t slot_count_;
  std::vector<Pick> message_picks_;
  std::vector<Pick> row_picks_;
  std::vector<Slot> level_slots_;
  std::optional<Slot> index_slot_;
  std::vector<Unreadable> remarks_;
};

}  // namespace weir::codec
