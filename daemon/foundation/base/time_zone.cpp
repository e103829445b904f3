#include "base/time_zone.h"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <sys/stat.h>

#include <cstdlib>
#include <map>
#include <string>

#include "base/mutex.h"
#include "base/text.h"

namespace weir {

struct TimeZone::Rules {
  std::string name;
  absl::TimeZone zone;
};

namespace {

std::optional<absl::TimeZone> fixed_zone(const std::string& name) {
  absl::Time midnight;
  if (name.size() > 6 || !absl::ParseTime("%Ez", name, &midnight, nullptr)) {
    return std::nullopt;
  }
  return absl::FixedTimeZone(static_cast<int>(-absl::ToUnixSeconds(midnight)));
}

// Abseil opens any path, and remembers every name that it was asked for, found or not. A name can
// come from a payload, so Abseil gets only the one spelling of each file of the database.
bool is_in_database(const std::string& name) {
  if (name[0] < 'A' || name[0] > 'Z' || name.find("//") != std::string::npos ||
      name.find_first_of(std::string_view(".:\0", 3)) != std::string::npos) {
    return false;
  }
  const char* folder = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  const std::string path =
      std::string(folder != nullptr && *folder != 0 ? folder : "/usr/share/zoneinfo") + "/" + name;
  struct stat file{};
  return ::stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode);
}

std::optional<absl::TimeZone> named_zone(const std::string& name) {
  absl::TimeZone zone;
  return is_in_database(name) && absl::LoadTimeZone(name, &zone) ? std::optional(zone)
                                                                 : std::nullopt;
}

absl::TimeZone zone_of(const TimeZone::Rules* rules) {
  return rules == nullptr ? absl::UTCTimeZone() : rules->zone;
}

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  // Only zones that exist are remembered, so the table cannot outgrow the database.
  constexpr std::size_t kLongestName = 63;
  static Mutex mutex;
  static std::map<std::string, Rules, std::less<>> known ABSL_GUARDED_BY(mutex);

  TimeZone found;
  if (equal_ignoring_case(name, "UTC") || name == "Z") {
    return found;
  }
  const MutexLock lock(mutex);
  auto entry = known.find(name);
  if (entry == known.end()) {
    if (name.empty() || name.size() > kLongestName) {
      return std::nullopt;
    }
    const std::string text(name);
    const auto zone = name[0] == '+' || name[0] == '-' ? fixed_zone(text) : named_zone(text);
    if (!zone) {
      return std::nullopt;
    }
    entry = known.emplace(text, Rules{text, *zone}).first;
  }
  found.rules_ = &entry->second;
  return found;
}

std::string_view TimeZone::name() const {
  return rules_ == nullptr ? "UTC" : std::string_view(rules_->name);
}

TimeZone::Local TimeZone::local(Time time) const {
  const absl::TimeZone::CivilInfo info = zone_of(rules_).At(absl::FromUnixMicros(time));
  const absl::CivilSecond& at = info.cs;
  return {.civil = {static_cast<int>(at.year()), at.month(), at.day(), at.hour(), at.minute(),
                    at.second()},
          .weekday = static_cast<int>(absl::GetWeekday(at)) + 1,
          .day_of_year = absl::GetYearDay(at),
          .utc_offset = info.offset * kSecond};
}

TimeZone::Instants TimeZone::instants(const CivilTime& civil) const {
  const absl::TimeZone::TimeInfo info = zone_of(rules_).At(absl::CivilSecond(
      civil.year, civil.month, civil.day, civil.hour, civil.minute, civil.second));
  if (info.kind == absl::TimeZone::TimeInfo::SKIPPED) {
    return {absl::ToUnixMicros(info.trans), absl::ToUnixMicros(info.trans)};
  }
  return {absl::ToUnixMicros(info.pre), absl::ToUnixMicros(info.post)};
}

}  // namespace weir
