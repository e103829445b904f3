#include "report/alarm_record.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/time_text.h"
#include "explain/words.h"
#include "report/event_words.h"

namespace weir::report {
namespace {

using explain::text_in;

// The start of 2020. An entry from before it was dated by a clock that had not been set.
constexpr Time kEarliestSetClock = 1'577'836'800 * kSecond;

Time time_in(Value fields, std::string_view name, Time otherwise) {
  const std::optional<TimeReading> time = read_time(fields.member(name));
  return time ? time->time : otherwise;
}

std::pair<std::string, NamedKey> alarm_of(Value fields) {
  NamedKey key;
  for (const Member& field : explain::members_of(fields.member("key"))) {
    key.emplace_back(field.name, key_part(field.value));
  }
  return {text_in(fields, "alert"), std::move(key)};
}

plan::Severity severity_in(Value fields) {
  const auto found = std::ranges::find(plan::kSeverityNames, text_in(fields, "severity"));
  return found == plan::kSeverityNames.end()
             ? plan::Severity::kInfo
             : static_cast<plan::Severity>(found - plan::kSeverityNames.begin());
}

// A gateway with no clock of its own starts at 1970, or at the time at which it stopped, and so
// logs next to no time as down. The step that soon sets its clock shows when it really came back.
class HiddenDowntime {
 public:
  void take(const store::LogEntry& entry, Value fields) {
    if (entry.event() == "down") {
      started_ = entry.time;
      known_until_ = std::max(started_, time_in(fields, "since", started_));
    } else if (entry.event() == "clock_stepped") {
      take_step(time_in(fields, "from", entry.time), entry.time);
    }
  }

  void add_to(std::vector<Outage>& outages, const Period& period) const {
    std::ranges::copy_if(found_, std::back_inserter(outages), [&](const Outage& outage) {
      return outage.since < period.until() && outage.until >= period.since();
    });
    std::ranges::stable_sort(outages, {}, &Outage::since);
  }

 private:
  void take_step(Time from, Time to) {
    constexpr Duration kSetWithin = kDay;
    if (to < from) {
      // The clock was ahead, so what seemed to be time down was not.
      std::erase_if(found_,
                    [&](const Outage& outage) { return to < outage.until && to >= outage.since; });
    } else if (from >= started_ && from - started_ < kSetWithin) {
      started_ += to - from;
      if (started_ > known_until_ && known_until_ >= kEarliestSetClock) {
        found_.push_back({"down", "seen when the clock was set", known_until_, started_});
      }
      known_until_ = std::max(known_until_, started_);
    }
  }

  Time started_ = kNever;  // Of the latest run, by the clock as it has been set since.
  Time known_until_ = kNever;
  std::vector<Outage> found_;
};

}  // namespace

std::string Excursion::label() const {
  Key values(key.size());
  std::ranges::transform(key, values.begin(), &NamedKey::value_type::second);
  return key_label(values);
}

const Action* Excursion::acknowledgement() const {
  const auto found = std::ranges::find(actions, "acknowledged", &Action::event);
  return found == actions.end() ? nullptr : &*found;
}

void AlarmRecorder::take(const store::LogEntry& entry, Value fields) {
  const std::string event(entry.event());
  const Time at = entry.time;
  // The first entry need not be the earliest, if the clock was wrong at the first start.
  record_.log_begins = std::min(record_.log_begins, at < kEarliestSetClock ? kNever : at);
  if (event == "raised" || event == "held_back") {
    take_raise(at, event == "raised", fields);
  } else if (event == "cleared" || event == "held_back_cleared") {
    end(find_or_begin(at, fields), at, time_in(fields, "time", at), text_in(fields, "reason"));
  } else if (event == "notified") {
    take_message(fields);
  } else if (event == "down" || event == "deaf" || event == "listening") {
    take_outage(at, event, fields);
  } else if (event == "still_raised") {
    for (const Value id : explain::items_of(fields.member("alert_ids"))) {
      lost_at_.erase(key_part(id));
    }
  } else {
    if (event == "state_lost" || event == "started") {
      take_loss(at);
    }
    take_action(at, event, fields);
    if (period_.contains(at) && event != "acknowledged") {
      const auto local = [&](Time time) { return period_.time_text(time); };
      record_.changes.push_back({at, event, event_subject(fields), event_key(fields),
                                 event_details(fields, local), text_in(fields, "by"),
                                 text_in(fields, "why"), entry.json});
    }
  }
  follow_clock(at);
}

// What has survived is logged again, so all the rest ends here.
void AlarmRecorder::take_loss(Time at) {
  for (const auto& [alarm, id] : open_ids_) {
    lost_at_.try_emplace(id, at);
  }
  for (auto& [cause, outage] : deaf_) {
    outage.until = std::min(outage.until, at);
  }
}

void AlarmRecorder::end_if_lost(const std::string& id) {
  if (const auto lost = lost_at_.extract(id)) {
    end(*find(lost.key()), lost.mapped(), lost.mapped(), "state_lost");
  }
}

// A start with the clock ahead is logged as a long time down. An entry from within that time shows
// that it was over by then.
void AlarmRecorder::follow_clock(Time at) {
  if (at < last_at_) {
    for (Outage& outage : record_.outages) {
      outage.until = at >= outage.since ? std::min(outage.until, at) : outage.until;
    }
    std::erase_if(record_.outages,
                  [&](const Outage& outage) { return outage.until < period_.since(); });
  }
  last_at_ = at;
  latest_at_ = std::max(latest_at_, at);
}

Excursion* AlarmRecorder::find(const std::string& id) {
  const auto found = numbers_.find(id);
  return found == numbers_.end() ? nullptr : &excursions_.at(found->second);
}

Excursion& AlarmRecorder::find_or_begin(Time at, Value fields) {
  const std::string id = text_in(fields, "alert_id");
  if (Excursion* known = find(id)) {
    lost_at_.erase(id);
    return *known;
  }
  const auto alarm = alarm_of(fields);
  const Time began = time_in(fields, "since", at);
  // An alarm has one occurrence at a time, so the clear of the last went with some lost state.
  if (const auto open = open_ids_.find(alarm); open != open_ids_.end()) {
    end_if_lost(open->second);
  }
  if (const auto open = open_ids_.find(alarm); open != open_ids_.end()) {
    end(*find(open->second), at, began, "unknown");
  }
  open_ids_[alarm] = id;
  numbers_[id] = next_number_;
  return excursions_[next_number_++] = {.id = id,
                                        .pipeline = text_in(fields, "pipeline"),
                                        .alert = alarm.first,
                                        .key = alarm.second,
                                        .severity = severity_in(fields),
                                        .message = text_in(fields, "message"),
                                        .began = began};
}

void AlarmRecorder::take_raise(Time at, bool is_announced, Value fields) {
  Excursion& excursion = find_or_begin(at, fields);
  if (severity_in(fields) > excursion.severity) {
    excursion.severity = severity_in(fields);
    excursion.message = text_in(fields, "message");
  }
  excursion.no_data = excursion.no_data || text_in(fields, "reason") == "no_data";
  if (is_announced) {
    const bool is_first = excursion.raised_at == kNever && fields.member("reminder").is_null();
    excursion.raised_at = is_first ? at : excursion.raised_at;
    return;
  }
  excursion.held_by = text_in(fields, "held_by");
  if (const auto shelve = shelves_.find(alarm_of(fields));
      excursion.held_by == "shelve" && shelve != shelves_.end() &&
      std::ranges::count(excursion.actions, shelve->second.at, &Action::at) == 0) {
    excursion.actions.push_back(shelve->second);
  }
}

// One that the period has no use for is dropped at once, so that memory goes with the period.
void AlarmRecorder::end(Excursion& excursion, Time at, Time time, std::string ending) {
  if (excursion.cleared_at != kNever) {
    return;
  }
  excursion.cleared_at = at;
  excursion.ended = std::max(time, excursion.began);
  excursion.ending = std::move(ending);
  open_ids_.erase({excursion.alert, excursion.key});
  if (!touches_period(excursion)) {
    excursions_.erase(numbers_.extract(excursion.id).mapped());
  }
}

void AlarmRecorder::take_action(Time at, const std::string& event, Value fields) {
  if (event != "acknowledged" && event != "shelved" && event != "forgotten") {
    return;
  }
  const Action action{event, at, text_in(fields, "by"), text_in(fields, "why")};
  if (event == "shelved") {
    shelves_[alarm_of(fields)] = action;
  } else if (event == "forgotten" && at < period_.since()) {
    record_.forgotten.insert(alarm_of(fields).second);
  }
  // A shelve or a forget also names the key's last occurrence if that is long over.
  if (Excursion* excursion = find(text_in(fields, "alert_id"));
      excursion != nullptr && (event == "acknowledged" || excursion->cleared_at == kNever)) {
    excursion->actions.push_back(action);
  }
}

void AlarmRecorder::take_message(Value fields) {
  const std::string contact = text_in(fields, "contact");
  for (const Value id : explain::items_of(fields.member("alert_ids"))) {
    if (Excursion* excursion = find(key_part(id));
        excursion != nullptr && std::ranges::count(excursion->told, contact) == 0) {
      excursion->told.push_back(contact);
    }
  }
}

void AlarmRecorder::take_outage(Time at, const std::string& event, Value fields) {
  const std::string broker = text_in(fields, "broker");
  Outage outage{.event = event == "down" ? "down" : "deaf",
                .cause = broker.empty() ? text_in(fields, "reason") : "broker " + broker,
                .since = std::min(time_in(fields, "since", at), at)};
  // A stretch that has survived a loss comes again with the same start, and nothing is left of it.
  if (const auto cut = deaf_.find(outage.cause);
      cut != deaf_.end() && cut->second.until != kNever) {
    Outage earlier = std::move(deaf_.extract(cut).mapped());
    earlier.until = std::min(earlier.until, outage.since);
    if (earlier.until > earlier.since) {
      keep(std::move(earlier));
    }
  }
  if (event == "deaf") {
    deaf_.try_emplace(outage.cause, outage);
    return;
  }
  // After a run with the clock behind, Weir seems to have been down since before earlier entries.
  if (event == "down" && latest_at_ <= at) {
    outage.since = std::max(outage.since, latest_at_);
  }
  deaf_.erase(outage.cause);
  outage.until = at;
  keep(std::move(outage));
}

void AlarmRecorder::keep(Outage outage) {
  if (outage.since < period_.until() && outage.until >= period_.since()) {
    record_.outages.push_back(std::move(outage));
  }
}

bool AlarmRecorder::touches_period(const Excursion& excursion) const {
  const auto overlaps = [&](Time from, Time until) {
    return from < period_.until() && until >= period_.since();
  };
  return overlaps(excursion.began, excursion.ended) ||
         overlaps(excursion.raised_at, std::max(excursion.raised_at, excursion.cleared_at));
}

AlarmRecord AlarmRecorder::finish() && {
  while (!lost_at_.empty()) {
    end_if_lost(lost_at_.begin()->first);
  }
  for (auto& [number, excursion] : excursions_) {
    if (touches_period(excursion)) {
      record_.excursions.push_back(std::move(excursion));
    }
  }
  for (auto& [cause, outage] : deaf_) {
    keep(std::move(outage));
  }
  std::ranges::stable_sort(record_.outages, {}, &Outage::since);
  return std::move(record_);
}

Result<AlarmRecord> read_alarm_record(Archive& archive, const Period& period) {
  AlarmRecorder recorder(period);
  HiddenDowntime hidden;
  const Status read = archive.read_log([](const store::LogEntry& /*entry*/) { return true; },
                                       [&](const store::LogEntry& entry, Value fields) {
                                         recorder.take(entry, fields);
                                         hidden.take(entry, fields);
                                         return true;
                                       });
  if (!read) {
    return read.error();
  }
  AlarmRecord record = std::move(recorder).finish();
  hidden.add_to(record.outages, period);
  return record;
}

}  // namespace weir::report
