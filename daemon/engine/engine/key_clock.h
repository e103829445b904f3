// A key's own time: how far its records say it is, and how far silence has carried it since.
//
// Records carry their device's time, which may be wrong by hours, and may come in a backlog. If the
// gateway's clock closed the windows, a backlog would find them all closed. If only records did, a
// device that died would never close its last window or end an alert's wait.
//
// So each key has two clocks. The *data clock* is its newest record's time less `delay`, and
// decides what is late. The *clock* is the same, but once `newest` has not risen for `idle` it runs
// on at the gateway's speed. It emits windows and fires timers, and falls back if a backlog comes.
//
// With `delay: 10s` and `idle: 5s`, a record of 12:00:30 puts both at 12:00:20. After 45 s of
// silence the clock reaches 12:01:00, and that minute's window is emitted. If a record of 12:00:40
// then comes, both clocks are at 12:00:30. The record is not late, and the window is revised.
#pragma once

#include <algorithm>

#include "base/bytes.h"
#include "base/record.h"
#include "engine/outages.h"
#include "steps/step.h"

namespace weir::engine {

struct ClockRules {
  Duration delay = 0;
  Duration idle = 0;
};

class KeyClock {
 public:
  // Starts the clock of a key that has no record yet.
  void start(Stamp now) {
    if (newest_ == Moment::dawn()) {
      rise(Moment::at(now.wall), now.steady);
    }
  }

  // The best guess at the device's time: that of its newest record, plus the silence since.
  Time estimate(Stamp now) const {
    return newest_ == Moment::dawn() ? now.wall : newest_.time() + (now.steady - rose_at_);
  }

  // Says whether the record moved the clock.
  bool observe(const RecordHeader& header, Time steady, bool device_time) {
    if (header.has(kBadTime | kProvisional) || !believed_ || guessing_since_ != kNever)
        [[unlikely]] {
      if (!admit(header, steady)) {
        return false;
      }
    }
    on_device_ = on_device_ || (device_time && !header.has(kBadTime));
    return rise(header.moment, steady);
  }

  // The clocks at the steady moment `now`, going by this key's own records alone.
  steps::Clocks read(ClockRules rules, Moment now) const {
    const Moment base = steps::position_of(newest_) - rules.delay;
    return {std::max(base, now + lead(rules)), believed_ ? base : Moment::dawn()};
  }

  // The steady moment at which the clock reaches `target` unless a record comes first.
  Moment reaches(ClockRules rules, Moment target) const {
    const bool reached = target <= steps::position_of(newest_) - rules.delay;
    return reached ? Moment::dawn() : target - lead(rules);
  }

  // How far the device's time was behind steady time when its newest record came.
  Duration lag() const { return rose_at_ - newest_.time(); }
  Moment newest() const { return newest_; }
  bool guessing() const { return guessing_since_ != kNever; }
  // Whether the device has ever told it the time. Otherwise it steps with the gateway's clock.
  bool on_device() const { return on_device_; }

  void shift(Duration step) { newest_ = newest_ + step; }
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  // Whether a record that is not simply believed may move the clock.
  bool admit(const RecordHeader& header, Time steady);

  bool rise(Moment moment, Time steady) {
    if (moment <= newest_) {
      return false;
    }
    newest_ = moment;
    rose_at_ = steady;
    return true;
  }

  // The clock less steady time, once it runs on by itself.
  Duration lead(ClockRules rules) const {
    return newest_.time() - rules.delay - rose_at_ - rules.idle;
  }

  Moment newest_ = Moment::dawn();
  Time rose_at_ = 0;
  Time guessing_since_ = kNever;  // Since when every record has had a bad time.
  bool believed_ = false;         // Until then `newest_` is a guess, and no record is late.
  bool on_device_ = false;
};

// A pipeline's time that stands still while it is cut off from an input.
class ListeningClock {
 public:
  bool running() const { return stopped_at_ == kNever; }
  Time at(Time steady) const {
    return std::min(std::max(steady, resumes_at_), stopped_at_) - lost_;
  }
  Moment reaches(Time listening) const {
    return listening == kNever || !running() ? Moment::never() : Moment::at(listening + lost_);
  }

  void set_running(bool running, Time steady);
  // Stands still between two steady times. Time must pass the second before the next `save`.
  void pause(Time from, Time until);

  // How much of the last `length` of steady time it has stood still.
  Duration stood_still_in(Duration length, Time steady) const;
  // How long it has stood still while it moved its last `length`.
  Duration stood_still_over(Duration length, Time steady) const {
    return outages_.within_listening(length, steady);
  }
  // How much steady time has passed since it first showed `listening`.
  Duration steady_since(Time listening, Time steady) const;
  // The outages have a row of their own, so `save` leaves them out.
  Outages& outages() { return outages_; }

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  Duration lost_ = 0;
  Time stopped_at_ = kNever;
  Time resumes_at_ = kFirstTime;
  Outages outages_;
};

}  // namespace weir::engine
