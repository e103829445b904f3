#include "notify/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "base/value_text.h"
#include "expr/during.h"
#include "notify/conditions.h"
#include "notify/message.h"
#include "notify/notice.h"

namespace weir::notify {
namespace {

std::string track_id(const AlarmName& name) {
  return std::string(name.alert).append(1, '\0').append(name.key_id);
}

Value group_fields(const plan::Policy& policy, Value notice, Arena& arena) {
  const std::span<Member> fields = arena.allocate<Member>(policy.group_by.size());
  std::ranges::transform(policy.group_by, fields.begin(), [&](const std::string& name) {
    return Member{name, field_of(notice, name)};
  });
  return Value::map(fields);
}

// As in a pipeline's key, a number and the text that spells it are the same.
std::string group_id(Value fields) {
  std::string id;
  ByteWriter out(id);
  for (const Member& field : fields.as_map()) {
    out.text(field.name);
    out.flag(field.value.is_null());
    out.text(to_text(field.value));
  }
  return id;
}

std::int64_t bytes_of(const Occurrence& occurrence) {
  return static_cast<std::int64_t>(occurrence.raise.bytes() + occurrence.clear.bytes());
}

Telling::Kind kind_of_news(const Occurrence& occurrence, std::size_t addressee) {
  if (occurrence.contacts[addressee].told) {
    return occurrence.is_cleared() ? Telling::Kind::kClear : Telling::Kind::kChange;
  }
  return occurrence.is_cleared() ? Telling::Kind::kRaiseAndClear : Telling::Kind::kRaise;
}

}  // namespace

void Dispatcher::begin() {
  const Stamp now = around_.now();
  reads_schedules_ = calls_of(policy_).contains(std::string(expr::kDuring));
  duty_ = duty_at(policy_, around_, now.wall);
  // The saved judgements may be from before an edge at this very time.
  duty_due_ = shifted(
      std::min(next_duty_edge(policy_, around_, now.wall), next_condition_edge(now.wall - 1)),
      now.steady - now.wall);
  for (const auto& [id, group] : groups_) {
    touched_.insert(group.id);
  }
  for (auto next = tracks_.begin(); next != tracks_.end();) {
    Track& track = (next++)->second;
    for (Occurrence& occurrence : track.occurrences) {
      if (occurrence.meets.empty()) {
        const Arena::Scope scope(arena_);
        occurrence.judge(policy_, occurrence.raise.get(), now.wall, quarantined_, arena_);
      }
    }
    close(track);
  }
  reschedule();
}

bool Dispatcher::knows_as_raised(const AlarmName& name) const {
  const auto found = tracks_.find(track_id(name));
  return found != tracks_.end() && found->second.is_raised();
}

void Dispatcher::announce(const AlarmName& name, Value notice, Attention attention) {
  catch_up();
  const bool is_raise = text_of(notice, "state") == "raised";
  // An alarm is followed to its clear, even if a reload has taken its alert from the policy.
  if (!knows_as_raised(name) && (!is_raise || !policy_.takes(name.alert))) {
    return;
  }
  const Arena::Scope scope(arena_);
  const auto [place, is_new] = tracks_.try_emplace(track_id(name));
  Track& track = place->second;
  if (is_new) {
    track.id = place->first;
    track.label = name.label;
  }
  note_unsaved(kTrackRow, track.id, is_new);
  open(track);
  if (is_raise) {
    take_raise(track, notice, attention);
  } else {
    take_clear(track, notice);
  }
  close(track);
  drop_excess();
  reschedule();
}

void Dispatcher::take_raise(Track& track, Value notice, Attention attention) {
  const Stamp now = around_.now();
  Occurrence* occurrence = track.current();
  if (occurrence == nullptr) {
    occurrence = &track.occurrences.emplace_back(
        Occurrence{.track = &track,
                   .group = &group_for(group_fields(policy_, notice, arena_)),
                   .number = ++counts_.occurrences,
                   .seen = now.steady,
                   .chatters = track.may_chatter && now.steady < track.cleared_at + policy_.chatter,
                   .contacts = std::vector<Knowledge>(policy_.contacts.size())});
  }
  occurrence->phase = Occurrence::Phase::kRaised;
  occurrence->attention = attention;
  occurrence->clear = {};
  occurrence->judge(policy_, notice, now.wall, quarantined_, arena_);
  occurrence->take_raise(within_limit(notice));
}

void Dispatcher::take_clear(Track& track, Value notice) {
  Occurrence& occurrence = track.occurrences.back();
  track.cleared_at = around_.now().steady;
  track.may_chatter = text_of(notice, "reason") != "reloaded";
  occurrence.phase =
      occurrence.chatters ? Occurrence::Phase::kSettling : Occurrence::Phase::kCleared;
  occurrence.clear.assign(within_limit(notice));
}

Value Dispatcher::within_limit(Value notice) {
  if (notice_bytes_ < limits_.notice_bytes) {
    return notice;
  }
  ++counts_.abridged;
  return with_field(notice, "data", Value(), arena_);
}

Group& Dispatcher::group_for(Value fields) {
  const auto [place, is_new] = groups_.try_emplace(group_id(fields));
  Group& group = place->second;
  if (is_new) {
    group.id = place->first;
    group.fields.assign(fields);
    group.conversations.resize(policy_.contacts.size());
    note_unsaved(kGroupRow, group.id, true);
  }
  return group;
}

void Dispatcher::set_attention(const AlarmName& name, Attention attention) {
  catch_up();
  const auto found = tracks_.find(track_id(name));
  if (found == tracks_.end() || !found->second.is_raised() ||
      found->second.occurrences.back().attention == attention) {
    return;
  }
  Track& track = found->second;
  note_unsaved(kTrackRow, track.id);
  open(track);
  track.occurrences.back().attention = attention;
  close(track);
  reschedule();
}

void Dispatcher::review(const Look& look) {
  catch_up();
  for (auto next = tracks_.begin(); next != tracks_.end();) {
    Track& track = (next++)->second;
    if (!track.is_raised()) {
      continue;
    }
    Occurrence& occurrence = track.occurrences.back();
    const std::optional<Attention> attention = look(track.name());
    if (attention == occurrence.attention) {
      continue;
    }
    note_unsaved(kTrackRow, track.id);
    open(track);
    if (attention) {
      occurrence.attention = *attention;
    } else {
      const Arena::Scope scope(arena_);
      const Value ended =
          with_field(occurrence.raise.get(), "state", Value::text("cleared"), arena_);
      take_clear(track, with_field(ended, "reason", Value::text("forgotten"), arena_));
    }
    close(track);
  }
  drop_excess();
  reschedule();
}

void Dispatcher::follow_duty() {
  const Stamp now = around_.now();
  duty_due_ =
      shifted(std::min(next_duty_edge(policy_, around_, now.wall), next_condition_edge(now.wall)),
              now.steady - now.wall);
  Duty duty = duty_at(policy_, around_, now.wall);
  if (duty != duty_ || reads_schedules_) {
    duty_ = std::move(duty);
    revisit_tracks(reads_schedules_);
  }
}

void Dispatcher::set_quarantined(bool quarantined) {
  if (std::exchange(quarantined_, quarantined) != quarantined) {
    revisit_tracks(true);
  }
}

// `during` may take its schedule's name from a field, so any of them counts.
Time Dispatcher::next_condition_edge(Time wall) const {
  Time edge = kNever;
  for (std::size_t i = 0; reads_schedules_ && i < plan_.schedules.size(); ++i) {
    edge = std::min(edge, around_.timetable(i).next_edge(wall));
  }
  return edge;
}

void Dispatcher::revisit_tracks(bool judges_again) {
  for (auto next = tracks_.begin(); next != tracks_.end();) {
    Track& track = (next++)->second;
    if (track.occurrences.empty()) {
      continue;
    }
    open(track);
    if (judges_again && track.is_raised()) {
      judge_again(track.occurrences.back());
    }
    close(track);
  }
  reschedule();
}

// A notice that was kept without its `data` may seem to fail a condition that it meets, so from
// such a one no route is taken away.
void Dispatcher::judge_again(Occurrence& occurrence) {
  const Arena::Scope scope(arena_);
  const Value notice = occurrence.raise.get();
  const std::vector<Occurrence::Meets> before = occurrence.meets;
  occurrence.judge(policy_, notice, around_.now().wall, quarantined_, arena_);
  if (counts_.abridged > 0 && notice.member("data").is_null()) {
    for (std::size_t i = 0; i < before.size(); ++i) {
      occurrence.meets[i] = std::max(occurrence.meets[i], before[i]);
    }
  }
  if (occurrence.meets != before) {
    note_unsaved(kTrackRow, occurrence.track->id);
  }
}

// An alert's timer may fire at the very time of a change of shift, and before this policy's own.
void Dispatcher::catch_up() {
  const Time now = around_.now().steady;
  if (duty_due_ <= now) {
    follow_duty();
  }
  while (!track_timers_.empty() && track_timers_.begin()->first <= now) {
    Track& track = tracks_.find(track_timers_.begin()->second)->second;
    open(track);
    close(track);
  }
  reschedule();
}

void Dispatcher::open(Track& track) {
  track_timers_.erase({track.due, track.id});
  cleared_.erase({!track.occurrences.empty(), track.cleared_at, track.id});
  for (const Occurrence& occurrence : track.occurrences) {
    occurrence.group->count(occurrence, -1);
    occurrence.group->members.erase(occurrence.number);
    notice_bytes_ -= bytes_of(occurrence);
    touched_.insert(occurrence.group->id);
  }
}

void Dispatcher::close(Track& track) {
  const Time now = around_.now().steady;
  const bool changed = track.update_debts(policy_, duty_, now);
  for (const Occurrence& occurrence : track.occurrences) {
    touched_.insert(occurrence.group->id);
  }
  const std::size_t finished = track.occurrences.remove_if(
      [&](const Occurrence& occurrence) { return is_finished(occurrence, policy_); });
  if (changed || finished > 0) {
    note_unsaved(kTrackRow, track.id);
  }
  track.due = track.next_due(policy_, now);
  if (track.due <= now) {
    remove(track);
    return;
  }
  for (Occurrence& occurrence : track.occurrences) {
    occurrence.group->count(occurrence, 1);
    occurrence.group->members.emplace(occurrence.number, &occurrence);
    notice_bytes_ += bytes_of(occurrence);
  }
  if (track.due != kNever) {
    track_timers_.emplace(track.due, track.id);
  }
  if (!track.is_raised()) {
    cleared_.emplace(!track.occurrences.empty(), track.cleared_at, track.id);
  }
}

// The track must be open.
void Dispatcher::remove(Track& track) {
  note_removed(kTrackRow, track.id);
  tracks_.erase(tracks_.find(track.id));
}

void Dispatcher::drop_excess() {
  while (cleared_.size() > limits_.cleared) {
    Track& track = tracks_.find(std::get<std::string_view>(*cleared_.begin()))->second;
    if (!track.occurrences.empty() && std::has_single_bit(++counts_.dropped)) {
      around_.warn(
          fmt::format("notify {}: more than {} cleared alarms wait to be told, so the "
                      "oldest are dropped ({} so far)",
                      policy_.name, limits_.cleared, counts_.dropped));
    }
    open(track);
    remove(track);
  }
}

void Dispatcher::reschedule() {
  const Time now = around_.now().steady;
  for (const std::string_view id : std::exchange(touched_, {})) {
    const auto place = groups_.find(id);
    Group& group = place->second;
    group_timers_.erase({group.due, group.id});
    if (group.note_news(now)) {
      note_unsaved(kGroupRow, group.id);
    }
    group.due = group.next_due(policy_, duty_);
    if (group.members.empty() && (group.due <= now || groups_.size() > limits_.cleared)) {
      note_removed(kGroupRow, group.id);
      groups_.erase(place);
    } else if (group.due != kNever) {
      group_timers_.emplace(group.due, group.id);
    }
  }
}

Time Dispatcher::due(Time quiet_until) const {
  const Time track = track_timers_.empty() ? kNever : track_timers_.begin()->first;
  const Time group = group_timers_.empty() ? kNever : group_timers_.begin()->first;
  return std::min({duty_due_, track, std::max(group, quiet_until)});
}

void Dispatcher::fire(Time quiet_until) {
  catch_up();
  const Time now = around_.now().steady;
  // Whatever is overdue goes in one order, so that it does not matter since when it is.
  std::set<std::string> overdue;
  for (auto timer = group_timers_.begin();
       now >= quiet_until && timer != group_timers_.end() && timer->first <= now; ++timer) {
    overdue.emplace(timer->second);
  }
  for (const std::string& id : overdue) {
    if (const auto found = groups_.find(id); found != groups_.end()) {
      send_due(found->second);
      reschedule();
    }
  }
}

// The messages of one moment are all written before any counts as told, so that the order of `to`
// does not decide who hears of an alarm that was acknowledged early.
void Dispatcher::send_due(Group& group) {
  const Stamp now = around_.now();
  touched_.insert(group.id);
  std::vector<std::size_t> addressees;
  for (std::size_t i = 0; i < group.conversations.size(); ++i) {
    Conversation& conversation = group.conversations[i];
    if (!duty_.available[i] || conversation.due(policy_) > now.steady) {
      continue;
    }
    const Arena::Scope scope(arena_);
    const Contents contents(group, i);
    note_unsaved(kGroupRow, group.id);
    if (!around_.send(make_message(plan_, policy_, group, contents, now.wall, arena_))) {
      conversation.last_failed = now.steady;
      continue;
    }
    conversation.news_since = kNever;
    conversation.last_sent = now.steady;
    conversation.last_severity = contents.highest();
    conversation.reminders = contents.reminder;
    ++counts_.messages;
    addressees.push_back(i);
  }
  arena_.trim();

  std::map<std::string_view, Track*> informed;
  std::vector<std::pair<Occurrence*, std::size_t>> tellings;
  for (const auto& [number, member] : group.members) {
    for (const std::size_t addressee : addressees) {
      if (member->is_news_to(addressee) ||
          member->severity < member->contacts[addressee].severity) {
        informed.emplace(member->track->id, member->track);
        tellings.emplace_back(member, addressee);
      }
    }
  }
  for (const auto& [id, track] : informed) {
    note_unsaved(kTrackRow, id);
    open(*track);
  }
  for (const auto& [member, addressee] : tellings) {
    note_telling(*member, addressee);
  }
  for (const auto& [id, track] : informed) {
    close(*track);
  }
}

void Dispatcher::note_telling(Occurrence& occurrence, std::size_t addressee) {
  if (occurrence.is_news_to(addressee)) {
    std::vector<Telling>& tellings = occurrence.track->tellings;
    if (tellings.size() >= Track::kMostTellings) {
      tellings.erase(tellings.begin());
    }
    tellings.push_back(
        {name_of_addressee(addressee), around_.now().wall, kind_of_news(occurrence, addressee)});
  }
  occurrence.tell(addressee);
}

}  // namespace weir::notify
