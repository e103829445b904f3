// Any payload decodes or is refused, and a record's slots agree with its `rest`.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "base/json_writer.h"
#include "codec/decoder.h"

namespace weir {
namespace {

constexpr std::size_t kDepth = 16;

void decode_with(const plan::Source& source, std::string_view payload) {
  static JsonParser json(kDepth);
  static JsonParser checker(2 * kDepth);
  Arena arena;
  const auto records = codec::Decoder(source, json).decode(payload, arena);
  if (!records || records->empty()) {
    return;
  }
  const Record& record = records->back();
  const Value fields =
      record.rest.is(Type::kText) ? *json.parse(record.rest.as_text(), arena) : record.rest;
  check(fields.is(Type::kMap), "a record's fields are no map");
  check(record.slots[0] == fields.member("a"), "a slot differs from its field");
  check(static_cast<bool>(checker.parse(to_json(fields), arena)), "a record prints as bad JSON");
}

void decode_every_way(std::string_view payload) {
  plan::Source source{.layout = std::make_shared<Layout>(Layout::Kind::kOpen)};
  source.layout->read("a");
  for (const plan::Format format :
       {plan::Format::kText, plan::Format::kJson, plan::Format::kCsv, plan::Format::kInflux,
        plan::Format::kSenml, plan::Format::kCbor, plan::Format::kMsgpack, plan::Format::kAuto}) {
    source.format = format;
    decode_with(source, payload);
  }
  const std::vector<std::vector<plan::Path>> splits = {
      {{"a"}, {"b"}}, {{}, {"value"}}, {{"a", 1U, "b"}}, {{0U}, {}}};
  for (const std::vector<plan::Path>& each : splits) {
    source.each = each;
    decode_with(source, payload);
  }
}

}  // namespace
}  // namespace weir

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  weir::decode_every_way(text);
  return 0;
}
