// Any form becomes valid JSON, and the input `http` matches a path exactly as Weir does its topic.
#include <http/form.h>
#include <http/path.h>
#include <simdjson.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "base/topic.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  using namespace weir;
  if (const auto form = http::read_form(text)) {
    static simdjson::dom::parser parser;
    check(parser.parse(http::json_of(*form)).is_object(), "a form became bad JSON");
  }
  const auto levels = http::levels_of(text);
  if (!levels || levels->empty()) {
    return 0;
  }
  for (const std::string pattern :
       {"{device}", "site/+/{device}", "site/{rest...}/data", "site/#"}) {
    std::vector<std::string_view> named;
    check(
        http::PathPattern(pattern).matches(*levels) ==
            TopicPattern::parse("$http/" + pattern)->match("$http/" + http::joined(*levels), named),
        "a path and its topic match differently");
  }
  return 0;
}
