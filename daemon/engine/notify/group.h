// The alarms that share messages, and when each contact gets the next one.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "notify/occurrence.h"

namespace weir::notify {

// One group's messages to one contact. Times are steady.
struct Conversation {
  Time news_since = kNever;
  Time last_sent = kNever;
  plan::Severity last_severity = plan::Severity::kInfo;  // The highest in that message.
  std::uint32_t reminders = 0;                           // Since the last message with news.
  Time last_failed = kNever;  // When a message last found no output to take it.

  // These sum up the group's members, so that a change to one costs the same in any group.
  std::array<std::int64_t, plan::kSeverityNames.size()> news{};  // By severity.
  std::int64_t unanswered = 0;

  std::int64_t news_count() const;
  // When the next message goes if the contact can be told; or kNever.
  Time due(const plan::Policy& policy) const;
};

struct Group {
  std::string id;
  KeptValue fields;                              // A map.
  std::map<std::uint64_t, Occurrence*> members;  // By number.
  std::vector<Conversation> conversations;       // For each addressee.
  Time due = kNever;                             // Steady: its place among the timers.

  // Adds a member to the sums, or with a `sign` of -1 takes it out.
  void count(const Occurrence& member, int sign);
  // Notes when news began or ceased. Says whether any did.
  bool note_news(Time steady);
  // Of the next message. For a group with no members, when it can be forgotten.
  Time next_due(const plan::Policy& policy, const Duty& duty) const;
};

}  // namespace weir::notify
