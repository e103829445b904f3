// An Alarm as stored, and as shown.
#include <algorithm>

#include "steps/alarm.h"
#include "steps/fields.h"

namespace weir::steps {
namespace {

Fingerprint extras_piece(const plan::Alert& alert) { return alert.meaning.with("refresh"); }
Fingerprint stale_piece(const plan::Alert& alert) { return alert.meaning.with("stale"); }

void describe_action(JsonWriter& json, const OperatorAction& action) {
  json.key("by").text(action.who);
  json.key("why").text(action.why);
  json.key("at").time(action.at);
}

void describe_occurrence(JsonWriter& json, const Occurrence& occurrence, Stamp now) {
  if (occurrence.standing.raised || occurrence.announced) {
    const Standing shown = occurrence.standing.raised ? occurrence.standing : *occurrence.announced;
    json.key("severity").text(plan::kSeverityNames[static_cast<std::size_t>(shown.severity)]);
    json.key("alert_id").text(occurrence.id_text());
    json.key("since").time(occurrence.since);
    json.key("announced").boolean(occurrence.announced == shown);
  }
  if (occurrence.announced) {
    json.key("time").time(occurrence.announced_at);
  }
  if (occurrence.standing.no_data) {
    json.key("reason").text("no_data");
  }
  if (occurrence.inhibited) {
    json.key("inhibited").boolean(true);
  }
  if (occurrence.acknowledged) {
    json.key("acknowledged").begin_object();
    describe_action(json, *occurrence.acknowledged);
    json.end_object();
  }
  if (occurrence.shelved) {
    json.key("shelved").begin_object();
    describe_action(json, *occurrence.shelved);
    json.key("until").time(now.wall + (occurrence.shelved_until - now.steady));
    json.end_object();
  }
}

}  // namespace

void Alarm::save(PieceWriter& pieces) const {
  memory_.save(pieces);
  pieces.piece(rule_.alert.meaning, [&](ByteWriter& out) {
    out.moment(last_notice_);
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
    out.flag(occurrence_ != nullptr);
    if (occurrence_) {
      occurrence_->save(out);
    }
  });
  settings_.save(rule_.alert, pieces);
  if (has_extras()) {
    pieces.piece(extras_piece(rule_.alert), [&](ByteWriter& out) { save_extras(out); });
  }
  if (stale_) {
    pieces.piece(stale_piece(rule_.alert), [](ByteWriter& out) { out.flag(true); });
  }
}

bool Alarm::has_extras() const {
  return changes_at_ != kNever || again_after_ != kNever || unknowns_ > 0 || records_.any_apart() ||
         std::ranges::any_of(triggers_, &Trigger::has_extras);
}

void Alarm::save_extras(ByteWriter& out) const {
  out.i64(changes_at_);
  out.i64(again_after_);
  out.i64(unknown_since_);
  out.u8(unknowns_);
  out.count(triggers_.size());
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    out.choice(rule_.alert.levels[i].severity);
    triggers_[i].save_extras(out);
  }
  records_.save_apart(out, rule_.alert.readings, rule_.input);
}

void Alarm::restore_extras(ByteReader& in, Arena& arena) {
  changes_at_ = in.time();
  again_after_ = in.time();
  unknown_since_ = in.time();
  unknowns_ = in.u8();
  read_triggers(in, &Trigger::restore_extras);
  records_.restore_apart(in, rule_.alert.readings, rule_.input, arena);
}

void Alarm::restore(PieceReader& pieces, Arena& arena) {
  memory_.restore(pieces);
  pieces.piece(rule_.alert.meaning, [&](ByteReader& in) {
    last_notice_ = std::max(last_notice_, in.moment());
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
    if (in.flag()) {
      occurrence_ = std::make_unique<Occurrence>();
      occurrence_->restore(in);
    }
  });
  settings_.restore(rule_.alert, pieces);
  pieces.piece(extras_piece(rule_.alert), [&](ByteReader& in) { restore_extras(in, arena); });
  if (can_go_stale()) {
    pieces.piece(stale_piece(rule_.alert), [&](ByteReader& in) { stale_ = in.flag(); });
  }
}

// While the number of levels stays, each keeps its place. Otherwise each takes over from the one
// of its severity, and the lowest, failing that, from the lowest.
void Alarm::read_triggers(ByteReader& in, void (Trigger::*read)(ByteReader&)) {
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

std::size_t Alarm::bytes() const {
  return sizeof(*this) + records_.bytes() + settings_.bytes() + memory_.bytes() +
         (past_data_ ? past_data_->bytes() : 0) + (occurrence_ ? sizeof(Occurrence) : 0);
}

void Alarm::describe(JsonWriter& json, Context& context) const {
  json.key("alert").text(rule_.alert.name);
  std::string_view state = occurrence_ && occurrence_->announced ? "cleared" : "quiet";
  state = pending() ? "pending" : state;
  json.key("state").text(raised() ? "raised" : state);
  if (occurrence_) {
    describe_occurrence(json, *occurrence_, context.now);
  }
  if (rule_.alert.internal) {
    json.key("internal").boolean(true);
  }
  if (awaits_when()) {
    json.key("in_band").boolean(true);
  }
  if (std::ranges::any_of(triggers_, &Trigger::suspended)) {
    json.key("suspended").boolean(true);
  }
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    const Time at = triggers_[i].deadline(waits(i));
    if (at != kNever && at == next_flip()) {
      json.key(triggers_[i].active() ? "clears_at" : "raises_at").time(at);
      break;
    }
  }
  if (const Time at = next_reminder(); at != kNever) {
    json.key("reminds_at").time(at);
  }
  if (const Time at = due().listening; at != kNever) {
    json.key("no_data_at").time(context.now.wall + (at - context.listening));
  }
  json.key("message").value(message(records_.data(), context));
  if (!records_.data().empty()) {
    json.key("data").value(
        fields_of(records_.data().view(context.arena()), rule_.input, context.arena()));
  }
  if (!rule_.alert.memory.empty()) {
    json.key("remembered").begin_object();
    memory_.describe(json);
    json.end_object();
  }
}

}  // namespace weir::steps
