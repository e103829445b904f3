// The routes that tell of one key's past.
#include <array>

#include "console/routes.h"
#include "explain/why.h"
#include "explain/words.h"

namespace weir::console {
namespace {

using explain::text_in;

Result<std::string> explain_key(Value request, const std::string& state_folder) {
  const Value key = request.member("key");
  return explain::why({.state_folder = state_folder,
                       .pipeline = text_in(request, "pipeline"),
                       .key = key.is_null() ? std::nullopt : std::optional(text_in(request, "key")),
                       .since = beginning_of(request),
                       .with_chart = true});
}

constexpr auto kKeyRoutes = std::to_array<Route>({
    {.name = "why", .needs = Right::kLook, .job = explain_key},
});

}  // namespace

std::span<const Route> key_routes() { return kKeyRoutes; }

}  // namespace weir::console
