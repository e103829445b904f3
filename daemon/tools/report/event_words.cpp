#include "report/event_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/time_text.h"
#include "explain/words.h"

namespace weir::report {
namespace {

std::string change_text(Value entry) {
  const std::string column = explain::text_in(entry, "column");
  const std::string before = explain::text_in(entry, "old");
  const std::string after = explain::text_in(entry, "new");
  if (before.empty() && after.empty()) {
    return "";
  }
  const auto shown = [&](const std::string& text) {
    if (text.empty()) {
      return std::string(column.empty() ? "nothing" : "empty");
    }
    return column.empty() ? "\"" + text + "\"" : text;
  };
  return fmt::format("{}{}from {} to {}", column, column.empty() ? "" : " ", shown(before),
                     shown(after));
}

}  // namespace

std::string event_subject(Value entry) {
  for (const std::string_view field : {"alert", "table", "notify", "pipeline", "broker"}) {
    if (std::string subject = explain::text_in(entry, field); !subject.empty()) {
      return subject;
    }
  }
  return "";
}

std::string event_key(Value entry) {
  const Value key = entry.member("key");
  return key.is(Type::kMap) ? explain::key_text(key) : explain::text_in(entry, "key");
}

std::string event_details(Value entry, const std::function<std::string(Time)>& time_text) {
  std::vector<std::string> details;
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) {
      details.push_back(std::string(label) + text);
    }
  };
  const auto add_time = [&](std::string_view label, std::string_view field) {
    const std::optional<TimeReading> time = read_time(entry.member(field));
    add(label, time ? time_text(time->time) : "");
  };
  add("", change_text(entry));
  add("to ", explain::text_in(entry, "contact"));
  add("", explain::text_in(entry, "reason"));
  add("held back by ", explain::text_in(entry, "held_by"));
  add("reminder ", explain::text_in(entry, "reminder"));
  if (entry.member("alert").is_null()) {
    add_time("since ", "since");
  }
  if (const Value seconds = entry.member("seconds"); seconds.is_number()) {
    const double bounded = std::clamp(seconds.number(), 0.0, to_seconds(kLongestDuration));
    add("for ", rounded_length(static_cast<Duration>(bounded * kSecond)));
  }
  add_time("from ", "from");
  add_time("until ", "until");
  add("", explain::text_in(entry, "message"));
  return fmt::format("{}", fmt::join(details, "; "));
}

std::string rounded_length(Duration length) {
  const Duration grain = length >= kHour ? kMinute : kSecond;
  return length < grain / 2 ? "0s" : format_duration((length + (grain / 2)) / grain * grain);
}

}  // namespace weir::report
