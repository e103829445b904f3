#include "steps/alarm_conditions.h"

#include <fmt/core.h>

#include "base/time_text.h"
#include "expr/condition_listener.h"
#include "expr/operators.h"
#include "steps/excerpt.h"
#include "steps/fields.h"

namespace weir::steps {
namespace {

// So many records in a row, over so long, are no mere start of a `rate` or run of heartbeats.
constexpr std::uint8_t kBlindAfterRecords = 10;
constexpr Duration kBlindAfter = 15 * kMinute;

Fingerprint stale_piece(const plan::Alert& alert) { return alert.meaning.with("stale"); }

}  // namespace

AlarmConditions::AlarmConditions(const AlertRule& rule)
    : rule_(rule), memory_(rule.alert.memory), triggers_(rule.alert.levels.size()) {}

Standing AlarmConditions::standing() const {
  if (silent_) {
    return {.raised = true,
            .no_data = true,
            .severity = settings_.severity(rule_.alert, rule_.alert.severity)};
  }
  for (std::size_t i = triggers_.size(); i > 0; --i) {
    if (triggers_[i - 1].active()) {
      const plan::Severity fixed = rule_.alert.levels[i - 1].severity;
      return {.raised = true,
              .severity =
                  rule_.alert.has_named_levels ? fixed : settings_.severity(rule_.alert, fixed)};
    }
  }
  return {};
}

Time AlarmConditions::standing_since(Time time, const Context& context) const {
  Time since = silent_ ? time - (context.listening - heard_) : time;
  for (const Trigger& trigger : triggers_) {
    since = trigger.active() ? std::min(since, trigger.since()) : since;
  }
  return since;
}

bool AlarmConditions::pending() const {
  return std::ranges::any_of(triggers_, [](const Trigger& trigger) {
    return !trigger.active() && trigger.since() != kNever;
  });
}

std::string AlarmConditions::blindness(bool watched, const Context& context) const {
  const plan::Alert& alert = rule_.alert;
  if (alert.minds_silence() && heard_ != kNever && !settings_.missing(alert)) {
    return "`missing` is unknown";
  }
  if (triggers_.empty() || (records_.data().empty() && !watched)) {
    return "";
  }
  const bool is_unknown = std::ranges::none_of(
      triggers_, [](const Trigger& trigger) { return trigger.standing_verdict().known(); });
  if (const plan::NeededCell* cell =
          is_unknown ? rule_.rework.empty_cell(alert.cells, records_.with_readings(0), context)
                     : nullptr) {
    return cell->column.empty() ? fmt::format("{} has no row", cell->table)
                                : fmt::format("{} has no `{}`", cell->table, cell->column);
  }
  const bool lasts =
      unknowns_ == kBlindAfterRecords && context.listening - unknown_since_ >= kBlindAfter;
  return lasts ? "`when` has been null for every record since " +
                     format_time(context.now.wall - (context.listening - unknown_since_))
               : "";
}

Judgement AlarmConditions::judge(const expr::Frame& frame) {
  const std::span<Verdict> verdicts = frame.arena.allocate<Verdict>(triggers_.size());
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const plan::AlertLevel& level = rule_.alert.levels[i];
    const expr::Truth when = level.when.test(frame);
    verdicts[i] = {when, level.clear ? level.clear->test(frame) : expr::opposite(when)};
  }
  if (rule_.alert.computed.empty()) [[likely]] {
    return {verdicts};
  }
  const std::span<Value> settings = frame.arena.allocate<Value>(rule_.alert.computed.size());
  for (std::size_t i = 0; i < settings.size(); ++i) {
    settings[i] = rule_.alert.computed[i].value.evaluate(frame);
  }
  return {verdicts, settings};
}

bool AlarmConditions::is_relief(const Record& record, Arena& arena) {
  const RecordHeader& header = record.header;
  if (rule_.alert.starved_by.empty() || (header.moment < latest_ && !header.has(kResult))) {
    return false;
  }
  const expr::ConditionScope nobody(nullptr);
  return std::ranges::none_of(judge({record, arena, &memory_, true}).verdicts, &Verdict::meets);
}

void AlarmConditions::hear(const Record& record, Context& context) {
  bool usable = !record.header.has(kEmpty);
  if (rule_.alert.minds_silence()) {
    const Judgement judgement = judge({record, context.arena(), &memory_, true});
    usable = usable && judgement.known();
    if (settings_.lacks_values(rule_.alert) || (usable && !settings_.missing(rule_.alert))) {
      take_settings(judgement);
    }
  }
  if (usable || heard_ == kNever) {
    heard_ = context.listening;
    stale_ = false;
  }
  stirred_ = silent_ && (stirred_ || usable);
  seen_ = true;
}

void AlarmConditions::note_sight(const Record& record, bool known, Context& context) {
  if (known) {
    regain_sight();
    return;
  }
  if (!rule_.link.sight.ever_known) {
    rule_.link.saw_unknown(fields_of(record, rule_.input, context.arena()));
  }
  if (!record.header.has(kEmpty)) {
    unknown_since_ = unknowns_ == 0 ? context.listening : unknown_since_;
    unknowns_ = static_cast<std::uint8_t>(std::min<int>(unknowns_ + 1, kBlindAfterRecords));
  }
}

void AlarmConditions::regain_sight() {
  rule_.link.sight.ever_known = true;
  unknowns_ = 0;
}

bool AlarmConditions::end_silence(const RecordHeader& header, const Context& context) {
  if (!silent_ || !stirred_ || header.has(kEmpty)) {
    return false;
  }
  silent_ = stirred_ = false;
  heard_ = context.listening;
  return true;
}

bool AlarmConditions::take_settings(const Judgement& judgement) {
  return !judgement.settings.empty() && settings_.assign(rule_.alert, judgement.settings);
}

ReadingSets AlarmConditions::readings_in(const Record& record) const {
  ReadingSets has = 0;
  for (std::size_t place = 0; place < rule_.alert.readings.size(); ++place) {
    if (has_reading(record, rule_.alert.readings[place])) {
      has |= only(place);
    }
  }
  return has;
}

void AlarmConditions::take_current(const Record& record, const Judgement& judgement,
                                   bool ends_silence, Context& context) {
  const RecordHeader& header = record.header;
  const std::span<const Verdict> verdicts = judgement.verdicts;
  const bool only_raises = header.has(kPartial) && !ends_silence;
  if (!header.has(kPartial) && judgement.known()) {
    leave_latest(header);
  }
  bool counts = verdicts.empty();
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (ends_silence && !verdicts[i].meets()) {
      triggers_[i].reset();
    } else if (!only_raises || verdicts[i].meets()) {
      triggers_[i].observe(verdicts[i], header.time());
    } else {
      continue;
    }
    counts = counts || verdicts[i].known();
  }
  if (counts || !only_raises) {
    keep(record, judgement, counts, context);
  }
  if (!counts) {
    return;
  }
  // A device that comes back in trouble is not cleared first, and then made to wait out `for`.
  if (ends_silence && std::ranges::none_of(triggers_, &Trigger::active)) {
    if (const auto met = std::ranges::find_if(verdicts, &Verdict::meets); met != verdicts.end()) {
      triggers_[met - verdicts.begin()].flip();
    }
  }
  if (!header.has(kPartial)) {
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      triggers_[i].remember(verdicts[i]);
    }
    past_data_.reset();
    latest_ = header.has(kBadTime) ? latest_ : std::max(latest_, header.moment);
  }
}

void AlarmConditions::keep(const Record& record, const Judgement& judgement, bool counts,
                           Context& context) {
  const plan::Alert& alert = rule_.alert;
  ReadingSets has = readings_in(record);
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    const plan::AlertLevel& level = alert.levels[i];
    triggers_[i].note(judgement.verdicts[i], {(has & only(level.when_readings)) != 0,
                                              (has & only(level.clear_readings)) != 0});
  }
  if (!alert.computed.empty() &&
      (counts || records_.data().empty() || settings_.lacks_values(alert))) {
    take_settings(judgement);
    // Settings need some record to be refreshed from.
    if (!counts && records_.with_readings(0).empty()) {
      has |= only(0);
    }
  }
  if (counts || has != 0) {
    records_.keep(
        excerpt_of(record, rule_.input, rule_.step.needed, context.arena(), context.allowance), has,
        alert.readings.size(), counts);
  }
}

void AlarmConditions::leave_latest(const RecordHeader& next) {
  const bool replaces =
      next.moment == latest_ &&
      (next.has(kRevision) || (!records_.data().empty() && records_.data().header().has(kEmpty)));
  for (Trigger& trigger : triggers_) {
    if (replaces) {
      trigger.resume();
    } else {
      trigger.move_on(latest_.finite() ? latest_.time() : next.time());
    }
  }
}

bool AlarmConditions::take_past(const Record& record, std::span<const Verdict> verdicts,
                                Context& context) {
  if (std::ranges::any_of(verdicts, &Verdict::meets)) {
    if (!past_data_) {
      past_data_ = std::make_unique<KeptRecord>();
    }
    past_data_->assign(
        excerpt_of(record, rule_.input, rule_.step.needed, context.arena(), context.allowance));
  }
  const Time time = record.header.time();
  bool rose = false;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    rose = triggers_[i].observe_past(verdicts[i], time, waits(i).raise_after) || rose;
  }
  return rose;
}

void AlarmConditions::adopt(const AlarmConditions& predecessor, Context& context) {
  if (!predecessor.seen_) {
    return;
  }
  seen_ = true;
  heard_ = context.listening;
  const Layout& theirs = predecessor.rule_.input;
  const bool means_the_same = std::ranges::all_of(rule_.step.reach.needs, [&](const auto& name) {
    return theirs.meaning(name) == rule_.input.meaning(name) &&
           (theirs.is_open() || theirs.find(name));
  });
  if (!means_the_same || !rule_.step.reach.originals.empty()) {
    return;
  }
  const std::size_t count = rule_.alert.readings.size();
  // The reload itself may have brought newer ones, such as the notice of an alert upstream.
  ReadingSets lacking = 0;
  for (std::size_t place = 0; place < count; ++place) {
    if (records_.with_readings(place).empty()) {
      lacking |= only(place);
    }
  }
  for (std::size_t place = predecessor.rule_.alert.readings.size(); place-- > 0;) {
    std::string bytes;
    ByteWriter out(bytes);
    predecessor.records_.with_readings(place).save(out, theirs);
    ByteReader in(bytes);
    KeptRecord copy;
    copy.restore(in, rule_.input, context.arena());
    if (!copy.empty()) {
      const Record record = copy.view(context.arena());
      records_.keep(record, static_cast<ReadingSets>(readings_in(record) & lacking), count, false);
    }
  }
}

Time AlarmConditions::next_flip() const {
  Time next = kNever;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    next = std::min(next, triggers_[i].deadline(waits(i)));
  }
  return next;
}

AlarmConditions::Flips AlarmConditions::flip_due(Time time) {
  Flips flips;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    if (const Time at = triggers_[i].deadline(waits(i)); at <= time) {
      flips.ending = triggers_[i].expires_at(at, waits(i)) ? Ending::kExpired : flips.ending;
      flips.waited = std::max(flips.waited, at - triggers_[i].wait_began(at, waits(i)));
      triggers_[i].flip();
    }
  }
  return flips;
}

// With `missing` or `clear_after`, the configuration says what a silence means.
bool AlarmConditions::can_go_stale() const {
  return rule_.alert.internal && !rule_.alert.clear_after && !rule_.alert.minds_silence();
}

Time AlarmConditions::goes_stale_at() const {
  constexpr Duration kStaleAfter = 2 * kHour;
  return !stale_ && heard_ != kNever && can_go_stale() ? heard_ + kStaleAfter : kNever;
}

Time AlarmConditions::falls_silent_at() const {
  const std::optional<Duration> missing = settings_.missing(rule_.alert);
  return missing && heard_ != kNever && !silent_ ? heard_ + *missing : kNever;
}

void AlarmConditions::reset() {
  for (Trigger& trigger : triggers_) {
    trigger.reset();
  }
  silent_ = stirred_ = stale_ = false;
  heard_ = kNever;
}

void AlarmConditions::shift(Duration step) {
  memory_.shift(step);
  for (Trigger& trigger : triggers_) {
    trigger.shift(step);
  }
  latest_ = latest_.shifted(step);
  records_.shift(step);
}

void AlarmConditions::save(ByteWriter& out) const {
  out.moment(latest_);
  out.i64(heard_);
  out.flag(silent_);
  out.flag(stirred_);
  out.flag(seen_);
  out.count(triggers_.size());
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    out.choice(rule_.alert.levels[i].severity);
    triggers_[i].save(out);
  }
  records_.data().save(out, rule_.input);
  (past_data_ ? *past_data_ : KeptRecord()).save(out, rule_.input);
}

void AlarmConditions::restore(ByteReader& in, Arena& arena) {
  latest_ = in.moment();
  heard_ = in.time();
  silent_ = in.flag() && rule_.alert.minds_silence() && heard_ != kNever;
  stirred_ = in.flag() && silent_;
  seen_ = in.flag();
  read_triggers(in, &Trigger::restore);
  records_.restore_data(in, rule_.input, arena);
  KeptRecord past;
  past.restore(in, rule_.input, arena);
  if (!past.empty()) {
    past_data_ = std::make_unique<KeptRecord>(std::move(past));
  }
}

void AlarmConditions::save(PieceWriter& pieces) const {
  memory_.save(pieces);
  settings_.save(rule_.alert, pieces);
  if (stale_) {
    pieces.piece(stale_piece(rule_.alert), [](ByteWriter& out) { out.flag(true); });
  }
}

void AlarmConditions::restore(PieceReader& pieces) {
  memory_.restore(pieces);
  settings_.restore(rule_.alert, pieces);
  if (can_go_stale()) {
    pieces.piece(stale_piece(rule_.alert), [&](ByteReader& in) { stale_ = in.flag(); });
  }
}

bool AlarmConditions::has_extras() const {
  return unknowns_ > 0 || records_.any_apart() ||
         std::ranges::any_of(triggers_, &Trigger::has_extras);
}

void AlarmConditions::save_extras(ByteWriter& out) const {
  out.i64(unknown_since_);
  out.u8(unknowns_);
  out.count(triggers_.size());
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    out.choice(rule_.alert.levels[i].severity);
    triggers_[i].save_extras(out);
  }
  records_.save_apart(out, rule_.alert.readings, rule_.input);
}

void AlarmConditions::restore_extras(ByteReader& in, Arena& arena) {
  unknown_since_ = in.time();
  unknowns_ = in.u8();
  read_triggers(in, &Trigger::restore_extras);
  records_.restore_apart(in, rule_.alert.readings, rule_.input, arena);
}

// While the number of levels stays, each keeps its place. Otherwise each takes over from the one
// of its severity, and the lowest, failing that, from the lowest.
void AlarmConditions::read_triggers(ByteReader& in, void (Trigger::*read)(ByteReader&)) {
  const std::vector<plan::AlertLevel>& levels = rule_.alert.levels;
  const std::size_t saved = in.count();
  for (std::size_t i = 0; i < saved; ++i) {
    const plan::Severity severity = in.choice(plan::Severity::kCritical);
    const ByteReader start = in;
    Trigger passed_over;
    (passed_over.*read)(in);
    for (std::size_t level = 0; level < levels.size(); ++level) {
      const bool moved = levels[level].severity == severity || (i == 0 && level == 0);
      if (saved == levels.size() ? level == i : moved) {
        ByteReader own = start;
        (triggers_[level].*read)(own);
      }
    }
  }
}

std::size_t AlarmConditions::bytes() const {
  return records_.bytes() + settings_.bytes() + memory_.bytes() +
         (past_data_ ? past_data_->bytes() : 0);
}

}  // namespace weir::steps
