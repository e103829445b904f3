// Any lines are read as the entries of a schedule, or refused; each edge of the result is a change.
#include <absl/strings/str_split.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/check.h"
#include "plan/timetable.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir;
  static const TimeZone zone = TimeZone::find("Europe/Berlin").value_or(TimeZone());
  constexpr int kEdgesWalked = 20;

  std::vector<plan::TimetableEntry> times;
  std::vector<plan::TimetableEntry> except;
  const std::vector<std::string> lines =
      absl::StrSplit(std::string(reinterpret_cast<const char*>(data), size), '\n');
  for (const std::string& line : lines) {
    const bool is_exception = line.starts_with('!');
    if (const auto entry = plan::parse_timetable_entry(line.substr(is_exception ? 1 : 0))) {
      (is_exception ? except : times).push_back(*entry);
    }
  }
  const plan::Timetable timetable(zone, times, except);
  Time time = 1'774'569'600 * kSecond;  // Two days before the clocks skip an hour.
  for (int walked = 0; walked < kEdgesWalked; ++walked) {
    const Time edge = timetable.next_edge(time);
    if (edge == kNever) {
      break;
    }
    check(edge > time && timetable.contains(edge - 1) == timetable.contains(time) &&
              timetable.contains(edge) != timetable.contains(time),
          "an edge of a timetable is no change");
    time = edge;
  }
  return 0;
}
