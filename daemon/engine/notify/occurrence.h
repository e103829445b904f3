// One alarm from its raise to its clear, and what each contact of a policy knows of it.
//
// Nothing here is an event or a queue. Whether a contact has news follows from comparing how the
// alarm stands with what that contact was last told. So the answer is the same after a restart or
// a change of shift, and an alarm that changes ten times between two messages costs one entry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "base/kept.h"
#include "notify/duty.h"
#include "plan/alert.h"

namespace weir::notify {

struct Knowledge {
  bool owed = false;  // It has not been told of the raise, and is to be.
  // The same by a route with no `after`; and it stays set if the debt is then withdrawn.
  bool claimed = false;
  bool told = false;
  bool told_of_clear = false;
  // How the alarm stood when the contact last heard of it, or was acknowledged since.
  plan::Severity severity = plan::Severity::kInfo;
  bool no_data = false;
  bool acknowledged = false;
  std::string alert_id;  // Under which it first heard. An alarm that chatters goes through several.

  bool operator==(const Knowledge&) const = default;
};

struct Group;
struct Track;

struct Occurrence {
  // The numbers of both are part of the stored format. One that is settling has cleared, but
  // chatters, so its clear is no news yet.
  enum class Phase : std::uint8_t { kRaised, kSettling, kCleared };
  enum class Meets : std::uint8_t { kNot, kEarlier, kNow };

  Track* track = nullptr;
  Group* group = nullptr;
  std::uint64_t number = 0;  // Counts the policy's occurrences.
  Time seen = 0;             // Steady: when the policy first saw it announced.
  Phase phase = Phase::kRaised;
  bool chatters = false;
  bool superseded = false;  // A later one stands in for it with whoever next comes on duty.
  KeptValue raise;          // The latest notice that says `raised`,
  plan::Severity severity = plan::Severity::kInfo;  // and what that says.
  bool no_data = false;
  KeptValue clear;
  Attention attention;
  std::vector<Meets> meets;         // For each route: its `where`, and the policy's.
  std::vector<Knowledge> contacts;  // For each addressee.

  bool is_raised() const { return phase == Phase::kRaised; }
  bool is_cleared() const { return phase == Phase::kCleared; }
  bool is_told() const;
  void take_raise(Value notice);
  // In a quarantine, a `where` that gives null counts as met.
  void judge(const plan::Policy& policy, Value notice, Time wall, bool quarantined, Arena& arena);

  // Whether a contact is to be told of it by this route, once on duty and once `after` has passed.
  bool calls_for(const plan::Policy& policy, std::size_t route) const;
  // Whether it ended before anybody was there to hear of it, and waits for the first who is.
  bool is_unclaimed(const plan::Policy& policy) const;
  // Whether the contact has yet to hear that it was raised, or has become worse.
  bool is_new_to(std::size_t addressee) const;
  bool is_news_to(std::size_t addressee) const;
  bool reminds(std::size_t addressee) const;
  // The contact has had a message that covers it.
  void tell(std::size_t addressee);
};

// A message that had news of an alarm, as `weir why` recalls it.
struct Telling {
  // The numbers are part of the stored format.
  enum class Kind : std::uint8_t { kRaise, kChange, kClear, kRaiseAndClear };

  std::string contact;
  Time wall = 0;
  Kind kind = Kind::kRaise;
};

// One alert and key. It outlives its occurrences for a while, for `chatter` and for `weir why`.
struct Track {
  static constexpr std::size_t kMostTellings = 16;  // Beyond these the oldest is forgotten.

  std::string id;  // The alert's name, a zero, and the key's id.
  std::string label;
  std::list<Occurrence> occurrences;  // Oldest first. All but the last are cleared.
  Time cleared_at = kNever;           // Steady.
  bool may_chatter = false;           // That clear was the alarm's own, and not a reload's.
  std::vector<Telling> tellings;
  Time due = kNever;  // Steady: its place among the timers.

  AlarmName name() const;
  // The occurrence that a notice would belong to, if there is one.
  Occurrence* current();
  bool is_raised() const { return !occurrences.empty() && occurrences.back().is_raised(); }

  // Works out who is owed what. Says whether that has changed.
  bool update_debts(const plan::Policy& policy, const Duty& duty, Time steady);
  // When the passing of time next changes that, or ends the track; or kNever.
  Time next_due(const plan::Policy& policy, Time steady) const;
};

// Whether nobody is left to hear of it.
bool is_finished(const Occurrence& occurrence, const plan::Policy& policy);

}  // namespace weir::notify
