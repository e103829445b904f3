#include "config/readers.h"
#include "config/values.h"

namespace weir::config {
namespace {

constexpr auto kScheduleKeys = std::to_array<Key>({
    safe({"timezone", kText, "", "The zone of its days and hours, such as Europe/Berlin"}),
    safe({"times", kTexts, "", "Days, hours, or both, such as mon-fri 07:00-20:00"}),
    safe({"except", kTexts, "", "Entries of the same kind that are left out"}),
    safe({"table", kText, "", "A table whose column `times` has more entries"}),
});

std::vector<plan::TimetableEntry> read_entries(const Section& section, std::string_view key) {
  std::vector<plan::TimetableEntry> entries;
  for (const Node* item : section.scalars(key)) {
    if (const Result<plan::TimetableEntry> entry = plan::parse_timetable_entry(item->text)) {
      entries.push_back(*entry);
    } else {
      section.report().error(*item, entry.error().message);
    }
  }
  return entries;
}

}  // namespace

constexpr Keys kScheduleSection{"schedule", "a schedule", kScheduleKeys, "timezone"};

plan::draft::Schedule read_schedule(const Section& section) {
  const plan::Timetable written(section.time_zone("timezone").value_or(TimeZone()),
                                read_entries(section, "times"), read_entries(section, "except"));
  plan::draft::Schedule schedule{.settings = {.name = section.title().text, .written = written},
                                 .origin = section.title().id};
  if (const std::optional<std::string> table = section.text("table")) {
    schedule.table = {*table, section.origin("table")};
  }
  if (!section.has("times") && !section.has("table") && section.understood()) {
    section.report().error(section.title(), "a schedule needs `times` or a `table`",
                           "for all the time but its exceptions, write `times: [mon-sun]`");
  }
  return schedule;
}

}  // namespace weir::config
