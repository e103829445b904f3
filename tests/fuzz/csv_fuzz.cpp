// Any bytes are read as a sheet or refused, and every row prints as valid JSON.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "base/encoding.h"
#include "base/json_parser.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "replay/columns.h"
#include "textfile/sheet.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  using namespace weir;
  const Result<std::string> decoded = decode_text(text);
  check(!decoded || is_utf8(*decoded), "converted text is not UTF-8");

  const plan::Plan plan{.expanded = "a.b.c"};
  const plan::Source source{.layout = std::make_shared<Layout>(Layout::Kind::kOpen)};
  source.layout->read("a");
  source.layout->read("a.b");
  static JsonParser json(plan.limits.depth);

  textfile::LineReader lines(text);
  textfile::Sheet sheet(lines, {.warn = [](std::string_view /*message*/) {}});
  if (!sheet.read_header(replay::names_read(plan, source, "t")) || sheet.names().empty()) {
    return 0;
  }
  sheet.set_use(0, textfile::Use::kTime);
  const std::vector<std::string_view> names(sheet.names().begin(), sheet.names().end());
  replay::Columns columns(names, plan, source);
  for (auto row = sheet.next(); !row || !row->empty(); row = sheet.next()) {
    Arena arena;
    check(!row || json.parse(to_json(columns.fields_of(*row)), arena), "a row became bad JSON");
  }
  return 0;
}
