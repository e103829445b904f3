// One level of an alert for one key: a switch with a wait before it goes on, and one before it goes
// off. It keeps when each wait began, not when it ends, so an edited `for` applies at once.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/time.h"
#include "expr/expression.h"
#include "steps/alarm_settings.h"
#include "steps/quiet.h"

namespace weir::steps {

// What one record says about one level.
struct Verdict {
  expr::Truth when = expr::Truth::kUnknown;
  expr::Truth clear = expr::Truth::kUnknown;

  bool meets() const { return when == expr::Truth::kTrue; }
  bool known() const { return when != expr::Truth::kUnknown; }
  bool operator==(const Verdict&) const = default;
};

// Which of a level's two conditions something applies to.
struct Conditions {
  bool when = false;
  bool clear = false;

  bool any() const { return when || clear; }
};

inline constexpr Verdict kQuietVerdict{expr::Truth::kFalse, expr::Truth::kTrue};

class Trigger {
 public:
  Trigger() = default;
  explicit Trigger(const Quiet& quiet);
  void copy_to(QuietTimes& times) const {
    times.past_until = past_until_;
    times.past_unmet = past_unmet_;
  }
  bool operator==(const Trigger&) const = default;

  bool active() const { return active_; }
  // When `when` became true; kNever if it is neither active nor pending.
  Time since() const { return since_; }

  // Its wait cannot end, because a refresh has made the condition unknown.
  bool suspended() const { return suspended_; }
  // Whether `when` was false when it was last known.
  bool unmet() const { return unmet_; }
  // Each condition as it last came out, for a record that it reads or else that made it known.
  Verdict standing_verdict() const { return standing_; }

  void observe(Verdict verdict, Time time);
  // Keeps `standing_verdict` up to date; `read` says for which conditions the record had a field.
  void note(Verdict verdict, Conditions read) {
    standing_.when = read.when || verdict.known() ? verdict.when : standing_.when;
    standing_.clear =
        read.clear || verdict.clear != expr::Truth::kUnknown ? verdict.clear : standing_.clear;
  }
  // For a refresh at `time`, in which the conditions in `turned` came out differently for the
  // record of `read_at`.
  void reconsider(Verdict verdict, Conditions turned, Time time, Time read_at, const Waits& waits);
  // For a result older than the latest. Says whether `when` has held for long enough among such
  // results; if so, the trigger is now active.
  bool observe_past(Verdict verdict, Time time, Duration raise_after);
  // Before observing what is newer than the latest result, whose time is given.
  void move_on(Time latest);
  // Before observing a result that replaces the latest: the wait that led up to it goes on.
  void resume();
  // The latest result, which is what `observe_again` observes.
  void remember(Verdict verdict) { latest_ = verdict; }
  void observe_again(Time time) { observe(latest_, time); }

  // When it flips unless a record comes first, or kNever.
  Time deadline(const Waits& waits) const;
  // Whether the flip at that deadline is for lack of records, rather than caused by one.
  bool expires_at(Time deadline, const Waits& waits) const;
  // When the wait began that ends at that deadline.
  Time wait_began(Time deadline, const Waits& waits) const {
    if (!active_) {
      return since_;
    }
    return expires_at(deadline, waits) ? last_met_ : clear_since_;
  }
  void flip();
  void reset();
  // Has each wait that is under way count from `time`.
  void restart_waits(Time time);

  void shift(Duration step);
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);
  // What only a refresh needs is stored apart, and only if `restore` would not arrive at it.
  bool has_extras() const;
  void save_extras(ByteWriter& out) const;
  void restore_extras(ByteReader& in);

 private:
  Time since_ = kNever;
  Time last_met_ = kNever;
  Time clear_since_ = kNever;
  // A run of results that met `when`, and the last that did not, all older than the latest.
  Time past_since_ = kNever;
  Time past_until_ = kNever;
  Time past_unmet_ = kNever;
  Verdict latest_;
  Verdict standing_;
  bool active_ = false;
  bool suspended_ = false;
  bool unmet_ = false;
};

}  // namespace weir::steps
