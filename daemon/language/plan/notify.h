// The policies under `notify`, and the messages that they make for contacts.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/layout.h"
#include "base/time.h"
#include "expr/expression.h"

namespace weir::plan {

// An entry of a policy's `to`. A contact may have several.
struct Route {
  std::size_t addressee = 0;  // In the policy's `contacts`.
  Duration after = 0;
  std::optional<expr::Expression> where;
  // In the plan's `schedules`. It is on duty in any of `during`, or always if that is empty, and
  // in none of `except`.
  std::vector<std::size_t> during;
  std::vector<std::size_t> except;

  // `is_active` answers for a schedule.
  template <typename IsActive>
  bool is_on_duty(const IsActive& is_active) const {
    return (during.empty() || std::ranges::any_of(during, is_active)) &&
           std::ranges::none_of(except, is_active);
  }
};

struct Policy {
  std::string name;
  std::vector<std::string> alerts;  // Empty for all.
  std::optional<expr::Expression> where;
  // Open. Each `where` reads it, and its slots are filled from a notice, or else from its `data`.
  std::shared_ptr<Layout> notice;
  std::vector<std::string> group_by = {"alert"};
  Duration wait = 30 * kSecond;
  Duration every = 5 * kMinute;
  std::vector<std::size_t> contacts;  // In the plan's `contacts`: each that `to` names, once.
  std::vector<Route> routes;
  std::optional<Duration> repeat;
  Duration chatter = kHour;
  std::string link;  // With no slash at its end.
  // Covers all that decides which routes a notice meets.
  Fingerprint conditions;

  bool takes(std::string_view alert) const {
    return alerts.empty() || std::ranges::find(alerts, alert) != alerts.end();
  }
};

// The templates of a contact's outputs see a closed layout of these fields.
inline constexpr auto kMessageFields = std::to_array<std::string_view>(
    {"notify", "contact", "group", "time", "link", "new", "cleared", "open", "new_count",
     "cleared_count", "open_count", "severity", "reminder", "title", "text"});

}  // namespace weir::plan
