#include "steps/trigger.h"

#include <algorithm>

namespace weir::steps {

using expr::Truth;

Trigger::Trigger(const Quiet& quiet)
    : past_until_(quiet.times.past_until),
      past_unmet_(quiet.times.past_unmet),
      latest_(quiet.last ? kQuietVerdict : Verdict()),
      standing_(latest_),
      unmet_(quiet.last.has_value()) {}

void Trigger::observe(Verdict verdict, Time time) {
  unmet_ = verdict.known() ? !verdict.meets() : unmet_;
  suspended_ =
      suspended_ && !verdict.meets() && (active_ ? verdict.clear : verdict.when) == Truth::kUnknown;
  if (verdict.meets()) {
    since_ = active_ ? since_ : std::min(since_, time);
    last_met_ = time;
    clear_since_ = kNever;
  } else if (!active_) {
    since_ = verdict.known() ? kNever : since_;
  } else if (verdict.clear != Truth::kUnknown) {
    clear_since_ = verdict.clear == Truth::kTrue ? std::min(clear_since_, time) : kNever;
  }
}

void Trigger::reconsider(Verdict verdict, Conditions turned, Time time, Time read_at,
                         const Waits& waits) {
  standing_ = {turned.when ? verdict.when : standing_.when,
               turned.clear ? verdict.clear : standing_.clear};
  if (!turned.when && !(active_ && turned.clear)) {
    return;
  }
  const Time raises_at = std::max(time, std::min(since_, time) + waits.raise_after);
  if (!active_ && verdict.meets() && waits.clear_after &&
      read_at + *waits.clear_after <= raises_at) {
    return;
  }
  // A refresh is no record, so `clear_after` counts from the reading.
  const Time last_met = active_ ? last_met_ : read_at;
  if (verdict.known() || turned.clear) {
    observe(verdict, time);
    last_met_ = verdict.meets() ? last_met : last_met_;
  }
  if (!active_ && !verdict.known()) {
    suspended_ = since_ != kNever;
  } else if (active_ && turned.clear && verdict.clear == Truth::kUnknown) {
    suspended_ = clear_since_ != kNever;
  }
}

bool Trigger::observe_past(Verdict verdict, Time time, Duration raise_after) {
  if (active_ || !verdict.known()) {
    return false;
  }
  if (verdict.meets()) {
    past_until_ = time < past_since_ ? time : std::max(past_until_, time);
    past_since_ = std::min(past_since_, time);
  }
  // As on time, a false result prevents a raise that is due at its own time.
  const Time held_until = verdict.meets() ? time : time - 1;
  if (past_since_ != kNever && held_until >= past_since_ + raise_after) {
    flip();
    since_ = past_since_;
    last_met_ = held_until;
  }
  if (active_ || (!verdict.meets() && time >= past_since_)) {
    past_since_ = kNever;
  }
  return active_;
}

void Trigger::move_on(Time latest) {
  past_since_ = active_ ? kNever : since_;
  past_until_ = latest;
  if (latest_.when == Truth::kFalse) {
    past_unmet_ = latest;
  }
}

void Trigger::resume() {
  if (!active_ && (past_unmet_ == kNever || past_unmet_ <= past_until_)) {
    since_ = std::min(since_, past_since_);
  }
}

Time Trigger::deadline(const Waits& waits) const {
  if (!active_) {
    return since_ == kNever || suspended_ ? kNever : since_ + waits.raise_after;
  }
  return std::min(clear_since_ == kNever || suspended_ ? kNever : clear_since_ + waits.clear_for,
                  waits.clear_after ? last_met_ + *waits.clear_after : kNever);
}

bool Trigger::expires_at(Time deadline, const Waits& waits) const {
  return active_ &&
         (clear_since_ == kNever || suspended_ || deadline < clear_since_ + waits.clear_for);
}

void Trigger::flip() {
  if (active_) {
    reset();
  } else {
    active_ = true;
    suspended_ = false;
  }
}

void Trigger::reset() {
  active_ = false;
  suspended_ = false;
  since_ = kNever;
  clear_since_ = kNever;
  past_since_ = kNever;
}

void Trigger::restart_waits(Time time) {
  since_ = active_ ? since_ : std::max(since_, time);
  last_met_ = std::max(last_met_, time);
  clear_since_ = std::max(clear_since_, time);
  past_since_ = kNever;
}

void Trigger::shift(Duration step) {
  for (Time* time :
       {&since_, &last_met_, &clear_since_, &past_since_, &past_until_, &past_unmet_}) {
    *time = shifted(*time, step);
  }
}

void Trigger::save(ByteWriter& out) const {
  out.flag(active_);
  for (const Time time : {since_, last_met_, clear_since_, past_since_, past_until_, past_unmet_}) {
    out.i64(time);
  }
  out.choice(latest_.when);
  out.choice(latest_.clear);
}

void Trigger::restore(ByteReader& in) {
  active_ = in.flag();
  for (Time* time :
       {&since_, &last_met_, &clear_since_, &past_since_, &past_until_, &past_unmet_}) {
    *time = in.time();
  }
  latest_ = {in.choice(Truth::kUnknown), in.choice(Truth::kUnknown)};
  standing_ = latest_;
  unmet_ = latest_.when == Truth::kFalse;
  if ((active_ && since_ == kNever) || (since_ != kNever && last_met_ == kNever)) {
    in.fail();
  }
}

bool Trigger::has_extras() const {
  return standing_ != latest_ || suspended_ || unmet_ != (latest_.when == Truth::kFalse);
}

void Trigger::save_extras(ByteWriter& out) const {
  out.choice(standing_.when);
  out.choice(standing_.clear);
  out.flag(suspended_);
  out.flag(unmet_);
}

void Trigger::restore_extras(ByteReader& in) {
  standing_ = {in.choice(Truth::kUnknown), in.choice(Truth::kUnknown)};
  suspended_ = in.flag();
  unmet_ = in.flag();
}

}  // namespace weir::steps
