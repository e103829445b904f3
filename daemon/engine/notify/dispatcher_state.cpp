// A dispatcher as rows, and back. Contacts are stored by name, so that a reload keeps what each
// knows wherever it then stands in `to`.
#include <algorithm>

#include "notify/dispatcher.h"

namespace weir::notify {
namespace {

// A time that durations are added to.
Time read_finite_time(ByteReader& in) {
  const Time time = in.time();
  if (time == kNever) {
    in.fail();
  }
  return time;
}

Value read_map(ByteReader& in, Arena& arena) {
  const Value value = in.value(arena);
  if (!value.is(Type::kMap)) {
    in.fail();
    return Value::map({});
  }
  return value;
}

void write_knowledge(const Knowledge& known, ByteWriter& out) {
  for (const bool flag : {known.owed, known.claimed, known.told, known.told_of_clear}) {
    out.flag(flag);
  }
  out.choice(known.severity);
  out.flag(known.no_data);
  out.flag(known.acknowledged);
  out.text(known.alert_id);
}

Knowledge read_knowledge(ByteReader& in) {
  return {in.flag(),
          in.flag(),
          in.flag(),
          in.flag(),
          in.choice(plan::Severity::kCritical),
          in.flag(),
          in.flag(),
          std::string(in.text())};
}

void write_occurrence(const Occurrence& occurrence, ByteWriter& out) {
  out.u64(occurrence.number);
  out.i64(occurrence.seen);
  out.choice(occurrence.phase);
  for (const bool flag : {occurrence.chatters, occurrence.superseded,
                          occurrence.attention.acknowledged, occurrence.attention.held}) {
    out.flag(flag);
  }
  out.value(occurrence.raise.get());
  if (!occurrence.is_raised()) {
    out.value(occurrence.clear.get());
  }
  out.count(occurrence.meets.size());
  for (const Occurrence::Meets meets : occurrence.meets) {
    out.choice(meets);
  }
}

Occurrence read_occurrence(ByteReader& in, Arena& arena) {
  Occurrence occurrence{.number = in.u64(),
                        .seen = read_finite_time(in),
                        .phase = in.choice(Occurrence::Phase::kCleared),
                        .chatters = in.flag(),
                        .superseded = in.flag(),
                        .attention = {in.flag(), in.flag()}};
  occurrence.take_raise(read_map(in, arena));
  if (!occurrence.is_raised()) {
    occurrence.clear.assign(read_map(in, arena));
  }
  occurrence.meets.resize(in.count());
  for (Occurrence::Meets& meets : occurrence.meets) {
    meets = in.choice(Occurrence::Meets::kNow);
  }
  return occurrence;
}

bool is_sound(const Track& track) {
  const auto live = std::ranges::find_if_not(track.occurrences, &Occurrence::is_cleared);
  const bool needs_clear = !track.is_raised() || track.may_chatter || track.occurrences.size() > 1;
  const auto is_possible = [](const Occurrence& occurrence) {
    return std::ranges::none_of(occurrence.contacts, [&](const Knowledge& known) {
      return (known.told_of_clear && !(known.told && occurrence.is_cleared())) ||
             (known.told && known.owed);
    });
  };
  return track.id.find('\0') != std::string::npos &&
         (live == track.occurrences.end() || &*live == &track.occurrences.back()) &&
         (track.cleared_at != kNever || !needs_clear) &&
         std::ranges::all_of(track.occurrences, is_possible);
}

}  // namespace

void Dispatcher::note_unsaved(char kind, std::string_view id, bool is_new) {
  unsaved_.try_emplace(std::string(1, kind).append(id), !is_new);
}

// What comes and goes between two saves leaves nothing behind.
void Dispatcher::note_removed(char kind, std::string_view id) {
  const auto entry = unsaved_.try_emplace(std::string(1, kind).append(id), true).first;
  if (!entry->second) {
    unsaved_.erase(entry);
  }
}

void Dispatcher::save(bool all, const Store& store) {
  std::string bytes;
  ByteWriter out(bytes);
  const auto save_row = [&](const std::string& part) {
    bytes.clear();
    const std::string_view id = std::string_view(part).substr(1);
    if (const auto track = tracks_.find(id); part.front() == kTrackRow && track != tracks_.end()) {
      write_track(track->second, out);
    } else if (const auto group = groups_.find(id);
               part.front() == kGroupRow && group != groups_.end()) {
      write_group(group->second, out);
    }
    store(part, bytes.empty() ? std::nullopt : std::optional<std::string_view>(bytes));
  };
  const std::map<std::string, bool> changed = std::exchange(unsaved_, {});
  if (all) {
    for (const auto& [id, track] : tracks_) {
      save_row(std::string(1, kTrackRow).append(id));
    }
    for (const auto& [id, group] : groups_) {
      save_row(std::string(1, kGroupRow).append(id));
    }
  } else {
    for (const auto& [part, is_stored] : changed) {
      save_row(part);
    }
  }
  bytes.clear();
  for (const std::uint64_t count :
       {counts_.occurrences, counts_.messages, counts_.dropped, counts_.abridged}) {
    out.u64(count);
  }
  if (std::exchange(saved_counts_, bytes) != bytes || all) {
    store(std::string(1, kCountsRow), bytes);
  }
}

bool Dispatcher::restore(std::string_view part, std::string_view bytes) {
  const Arena::Scope scope(arena_);
  ByteReader in(bytes);
  if (part.starts_with(kTrackRow)) {
    return read_track(part.substr(1), in);
  }
  if (part.starts_with(kGroupRow)) {
    return read_group(in);
  }
  const Counts counts{std::max(in.u64(), counts_.occurrences), in.u64(), in.u64(), in.u64()};
  counts_ = in.ok() ? counts : counts_;
  return in.ok();
}

std::optional<std::size_t> Dispatcher::addressee_named(std::string_view name) const {
  for (std::size_t i = 0; i < policy_.contacts.size(); ++i) {
    if (name_of_addressee(i) == name) {
      return i;
    }
  }
  return std::nullopt;
}

void Dispatcher::write_track(const Track& track, ByteWriter& out) const {
  out.u64(policy_.conditions.bits());
  out.text(track.label);
  out.i64(track.cleared_at);
  out.flag(track.may_chatter);
  out.count(track.tellings.size());
  for (const Telling& telling : track.tellings) {
    out.text(telling.contact);
    out.i64(telling.wall);
    out.choice(telling.kind);
  }
  out.count(track.occurrences.size());
  for (const Occurrence& occurrence : track.occurrences) {
    out.value(occurrence.group->fields.get());
    write_occurrence(occurrence, out);
    out.count(occurrence.contacts.size());
    for (std::size_t i = 0; i < occurrence.contacts.size(); ++i) {
      out.text(name_of_addressee(i));
      write_knowledge(occurrence.contacts[i], out);
    }
  }
}

bool Dispatcher::read_track(std::string_view id, ByteReader& in) {
  const bool has_same_conditions = Fingerprint(in.u64()) == policy_.conditions;
  Track read{.id = std::string(id),
             .label = std::string(in.text()),
             .cleared_at = in.time(),
             .may_chatter = in.flag()};
  for (std::size_t left = in.count(); left > 0; --left) {
    read.tellings.push_back(
        {std::string(in.text()), read_finite_time(in), in.choice(Telling::Kind::kRaiseAndClear)});
  }
  std::vector<Value> groups;
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    groups.push_back(read_map(in, arena_));
    Occurrence& occurrence = read.occurrences.emplace_back(read_occurrence(in, arena_));
    occurrence.contacts.resize(policy_.contacts.size());
    for (std::size_t contacts = in.count(); contacts > 0; --contacts) {
      const std::optional<std::size_t> addressee = addressee_named(in.text());
      Knowledge known = read_knowledge(in);
      if (addressee) {
        occurrence.contacts[*addressee] = std::move(known);
      }
    }
    // `begin` judges it again.
    if (!has_same_conditions || occurrence.meets.size() != policy_.routes.size()) {
      occurrence.meets.clear();
    }
  }
  if (!in.ok() || !is_sound(read) || tracks_.contains(id)) {
    return false;
  }
  Track& track = tracks_.emplace(id, std::move(read)).first->second;
  auto fields = groups.begin();
  for (Occurrence& occurrence : track.occurrences) {
    occurrence.track = &track;
    occurrence.group = &group_for(*fields++);
    counts_.occurrences = std::max(counts_.occurrences, occurrence.number);
  }
  unsaved_.clear();
  return true;
}

void Dispatcher::write_group(const Group& group, ByteWriter& out) const {
  out.value(group.fields.get());
  out.count(group.conversations.size());
  for (std::size_t i = 0; i < group.conversations.size(); ++i) {
    const Conversation& conversation = group.conversations[i];
    out.text(name_of_addressee(i));
    out.i64(conversation.news_since);
    out.i64(conversation.last_sent);
    out.choice(conversation.last_severity);
    out.u32(conversation.reminders);
    out.i64(conversation.last_failed);
  }
}

bool Dispatcher::read_group(ByteReader& in) {
  const Value fields = read_map(in, arena_);
  std::vector<Conversation> conversations(policy_.contacts.size());
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::optional<std::size_t> addressee = addressee_named(in.text());
    const Conversation read{in.time(), in.time(), in.choice(plan::Severity::kCritical), in.u32(),
                            in.time()};
    if (addressee) {
      conversations[*addressee] = read;
    }
  }
  if (in.ok()) {
    group_for(fields).conversations = std::move(conversations);
    unsaved_.clear();
  }
  return in.ok();
}

}  // namespace weir::notify
