#include "notify/occurrence.h"

#include <algorithm>
#include <tuple>

#include "expr/condition_listener.h"
#include "notify/notice.h"

namespace weir::notify {
namespace {

// For how long after its clear `weir why` can say who was told of an alarm.
constexpr Duration kRecalledFor = 7 * kDay;

bool could_claim(const Occurrence& occurrence, const plan::Policy& policy, std::size_t route) {
  return policy.routes[route].after == 0 && occurrence.meets[route] != Occurrence::Meets::kNot;
}

// A debt begins only on duty. It stands still while the contact cannot be told, and is otherwise
// withdrawn as soon as no route calls for it.
void update_debt(Occurrence& occurrence, std::size_t addressee, const plan::Policy& policy,
                 const Duty& duty, Time steady) {
  Knowledge& known = occurrence.contacts[addressee];
  if (known.told) {
    known.acknowledged = known.acknowledged || occurrence.attention.acknowledged;
    return;
  }
  if (!duty.available[addressee] && occurrence.is_told()) {
    known.owed = false;
    return;
  }
  if (!occurrence.is_raised()) {
    return;
  }
  bool owed = known.owed && !duty.available[addressee];
  bool is_called_at_once = false;
  for (std::size_t i = 0; i < policy.routes.size(); ++i) {
    const plan::Route& route = policy.routes[i];
    if (route.addressee == addressee && steady >= occurrence.seen + route.after &&
        occurrence.calls_for(policy, i)) {
      owed = owed || known.owed || duty.routes[i];
      is_called_at_once = is_called_at_once || route.after == 0;
    }
  }
  known.owed = owed;
  known.claimed = is_called_at_once ? owed : known.claimed;
}

void offer_unclaimed(Occurrence& occurrence, const plan::Policy& policy, const Duty& duty) {
  for (std::size_t i = 0; i < policy.routes.size(); ++i) {
    const std::size_t addressee = policy.routes[i].addressee;
    if (could_claim(occurrence, policy, i) && duty.routes[i] && duty.available[addressee]) {
      occurrence.contacts[addressee].owed = true;
      occurrence.contacts[addressee].claimed = true;
      return;
    }
  }
}

// An untold occurrence gives way only where the later one will be told in its place. So one that
// is critical is not lost to a warning which that contact's `where` rejects.
void give_way(Occurrence& earlier, const Occurrence& later, const plan::Policy& policy) {
  for (std::size_t i = 0; i < policy.routes.size(); ++i) {
    const std::size_t addressee = policy.routes[i].addressee;
    const Knowledge& known = later.contacts[addressee];
    if (could_claim(later, policy, i) || known.owed || known.told) {
      earlier.contacts[addressee].owed = false;
    }
    earlier.superseded = earlier.superseded || could_claim(later, policy, i);
  }
}

}  // namespace

bool Occurrence::is_told() const { return std::ranges::any_of(contacts, &Knowledge::told); }

void Occurrence::take_raise(Value notice) {
  raise.assign(notice);
  severity = severity_of(notice);
  no_data = text_of(notice, "reason") == "no_data";
}

void Occurrence::judge(const plan::Policy& policy, Value notice, Time wall, bool quarantined,
                       Arena& arena) {
  const expr::ConditionScope untraced(nullptr);
  const Record record{.header = {.moment = Moment::at(wall), .arrival = wall},
                      .slots = arena.allocate<Value>(policy.notice->size())};
  std::ranges::transform(policy.notice->fields(), record.slots.begin(),
                         [&](const Layout::Field& field) { return field_of(notice, field.name); });
  const auto holds = [&](const std::optional<expr::Expression>& where) {
    const expr::Truth truth = where ? where->test({record, arena}) : expr::Truth::kTrue;
    return truth == expr::Truth::kTrue || (quarantined && truth == expr::Truth::kUnknown);
  };
  const bool is_taken = policy.takes(text_of(notice, "alert")) && holds(policy.where);
  meets.resize(policy.routes.size());
  for (std::size_t i = 0; i < meets.size(); ++i) {
    meets[i] = is_taken && holds(policy.routes[i].where) ? Meets::kNow
                                                         : std::min(meets[i], Meets::kEarlier);
  }
}

bool Occurrence::calls_for(const plan::Policy& policy, std::size_t route) const {
  const bool is_answered = attention.acknowledged && (policy.routes[route].after > 0 || is_told());
  return is_raised() && meets[route] == Meets::kNow && !attention.held && !is_answered;
}

bool Occurrence::is_unclaimed(const plan::Policy& policy) const {
  if (is_raised() || superseded || is_told() ||
      std::ranges::any_of(contacts, &Knowledge::claimed)) {
    return false;
  }
  for (std::size_t i = 0; i < policy.routes.size(); ++i) {
    if (could_claim(*this, policy, i)) {
      return true;
    }
  }
  return false;
}

bool Occurrence::is_new_to(std::size_t addressee) const {
  const Knowledge& known = contacts[addressee];
  if (!known.told) {
    return known.owed;
  }
  const bool is_unanswered_again = is_raised() && known.acknowledged && !attention.acknowledged;
  return !known.told_of_clear && !attention.held &&
         (severity > known.severity || no_data != known.no_data || is_unanswered_again);
}

bool Occurrence::is_news_to(std::size_t addressee) const {
  const Knowledge& known = contacts[addressee];
  return is_new_to(addressee) || (is_cleared() && known.told && !known.told_of_clear);
}

bool Occurrence::reminds(std::size_t addressee) const {
  return contacts[addressee].told && is_raised() && !attention.acknowledged && !attention.held;
}

void Occurrence::tell(std::size_t addressee) {
  Knowledge& known = contacts[addressee];
  if (is_new_to(addressee)) {
    if (!known.told) {
      known.alert_id = text_of(raise.get(), "alert_id");
    }
    known.told = true;
    known.owed = false;
    known.severity = severity;
    known.no_data = no_data;
    known.acknowledged = attention.acknowledged;
  }
  known.severity = std::min(known.severity, severity);
  known.told_of_clear = known.told && is_cleared();
}

bool is_finished(const Occurrence& occurrence, const plan::Policy& policy) {
  const auto awaits = [](const Knowledge& known) {
    return known.owed || (known.told && !known.told_of_clear);
  };
  return occurrence.is_cleared() && std::ranges::none_of(occurrence.contacts, awaits) &&
         !occurrence.is_unclaimed(policy);
}

AlarmName Track::name() const {
  const std::string_view whole = id;
  const std::size_t zero = whole.find('\0');
  return {whole.substr(0, zero), whole.substr(zero + 1), label};
}

Occurrence* Track::current() {
  return occurrences.empty() || occurrences.back().is_cleared() ? nullptr : &occurrences.back();
}

bool Track::update_debts(const plan::Policy& policy, const Duty& duty, Time steady) {
  bool changed = false;
  for (auto each = occurrences.rbegin(); each != occurrences.rend(); ++each) {
    Occurrence& occurrence = *each;
    const std::tuple before(occurrence.contacts, occurrence.phase, occurrence.superseded);
    if (occurrence.phase == Occurrence::Phase::kSettling && steady >= cleared_at + policy.chatter) {
      occurrence.phase = Occurrence::Phase::kCleared;
    }
    for (std::size_t addressee = 0; addressee < policy.contacts.size(); ++addressee) {
      update_debt(occurrence, addressee, policy, duty, steady);
    }
    for (auto later = occurrences.rbegin(); later != each; ++later) {
      give_way(occurrence, *later, policy);
    }
    if (occurrence.is_unclaimed(policy)) {
      offer_unclaimed(occurrence, policy, duty);
    }
    changed =
        changed || before != std::tie(occurrence.contacts, occurrence.phase, occurrence.superseded);
  }
  return changed;
}

Time Track::next_due(const plan::Policy& policy, Time steady) const {
  if (occurrences.empty()) {
    return cleared_at +
           (tellings.empty() ? policy.chatter : std::max(policy.chatter, kRecalledFor));
  }
  const Occurrence& last = occurrences.back();
  if (!last.is_raised()) {
    return last.is_cleared() ? kNever : cleared_at + policy.chatter;
  }
  Time next = kNever;
  for (const plan::Route& route : policy.routes) {
    if (last.seen + route.after > steady) {
      next = std::min(next, last.seen + route.after);
    }
  }
  return next;
}

}  // namespace weir::notify
