#include "explain/entry.h"

#include <array>

namespace weir::explain {

void write_entry(const Entry& entry, JsonWriter& json) {
  constexpr auto kKindNames =
      std::to_array<std::string_view>({"reading", "refresh", "condition", "result", "held", "state",
                                       "pending", "raised", "cleared", "published", "dropped"});
  json.key("number").integer(static_cast<std::int64_t>(entry.number));
  json.key("at").time(entry.at);
  json.key("origin").text(entry.origin);
  json.key("key").text(entry.key);
  json.key("lines").begin_list();
  for (const Line& line : entry.lines) {
    json.begin_object();
    json.key("kind").text(kKindNames.at(static_cast<std::size_t>(line.kind)));
    json.key("step").text(line.step);
    json.key("text").text(line.text);
    json.end_object();
  }
  json.end_list();
}

}  // namespace weir::explain
