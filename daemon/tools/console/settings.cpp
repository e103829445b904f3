#include "console/settings.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/value_text.h"
#include "control/protocol.h"
#include "explain/words.h"

namespace weir::console {

Result<Settings> Settings::parse(std::string_view json) {
  constexpr std::int64_t kMostMiB = std::int64_t{1} << 20;
  const Result<control::Document> given = control::Document::parse(json);
  if (!given || !(*given)["time_limit"].is(Type::kInt) ||
      !(*given)["memory_limit"].is(Type::kInt)) {
    return Error{"start this program with `weir console`"};
  }
  const Value root = given->root();
  const std::string listen = explain::text_in(root, "listen");
  const std::size_t colon = listen.rfind(':');
  const Value port = colon == std::string::npos ? Value() : parse_number(listen.substr(colon + 1));
  if (colon == 0 || !port.is(Type::kInt) || !std::in_range<std::uint16_t>(port.as_int())) {
    return Error{"--listen needs an address and a port, such as 127.0.0.1:8780 or [::1]:8780"};
  }
  if (root.member("time_limit").as_int() <= 0) {
    return Error{"--time-limit must be above 0"};
  }
  std::string address = listen.substr(0, colon);
  std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
  const std::string hosts = to_lower(explain::text_in(root, "hosts"));
  return Settings{
      .json = std::string(json),
      .state_folder = explain::text_in(root, "state_dir"),
      .address = std::move(address),
      .port = static_cast<int>(port.as_int()),
      .hosts = absl::StrSplit(hosts, absl::ByAnyChar(", "), absl::SkipEmpty()),
      .token_file = explain::text_in(root, "token_file"),
      .time_limit = root.member("time_limit").as_int(),
      .memory_limit =
          static_cast<std::uint64_t>(std::min(root.member("memory_limit").as_int(), kMostMiB))
          << 20U};
}

}  // namespace weir::console
