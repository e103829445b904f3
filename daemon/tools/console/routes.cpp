#include "console/routes.h"

#include <algorithm>

#include "base/text.h"
#include "base/time_text.h"
#include "explain/words.h"
#include "os/clocks.h"

namespace weir::console {

const Route* route_named(std::string_view name) {
  for (const std::span<const Route> routes : {
           daemon_routes(),
           trend_routes(),
           key_routes(),
           limit_routes(),
           history_routes(),
           editor_routes(),
       }) {
    if (const auto found = std::ranges::find(routes, name, &Route::name); found != routes.end()) {
      return &*found;
    }
  }
  return nullptr;
}

bool is_job(std::string_view name) {
  const Route* route = route_named(name);
  return route != nullptr && route->job != nullptr;
}

Time beginning_of(Value request) {
  const Result<Duration> back = parse_duration(explain::text_in(request, "back"));
  return back ? os::wall_now() - *back : kFirstTime;
}

Value operator_of(Value request) {
  const Value given = request.member("by");
  const std::string_view name = given.is(Type::kText) ? trim(given.as_text()) : "";
  return Value::text(name.empty() ? "console" : name);
}

}  // namespace weir::console
