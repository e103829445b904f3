#include "engine/key_clock.h"

namespace weir::engine {

bool KeyClock::admit(const RecordHeader& header, Time steady) {
  // After this long without a real time, guesses are all there is to close windows by.
  constexpr Duration kGuessesCountAfter = kHour;
  if (header.has(kProvisional)) {
    return newest_ == Moment::dawn();
  }
  if (!header.has(kBadTime)) {
    guessing_since_ = kNever;
    newest_ = believed_ ? newest_ : Moment::dawn();
    believed_ = true;
    return true;
  }
  guessing_since_ = std::min(guessing_since_, steady);
  if (steady - guessing_since_ >= kGuessesCountAfter) {
    believed_ = true;
    return true;
  }
  return !believed_;
}

void KeyClock::save(ByteWriter& out) const {
  out.moment(newest_);
  out.i64(rose_at_);
  out.i64(guessing_since_);
  out.flag(believed_);
  out.flag(on_device_);
}

void KeyClock::restore(ByteReader& in) {
  newest_ = in.moment();
  rose_at_ = in.time();
  guessing_since_ = in.time();
  believed_ = in.flag();
  on_device_ = in.flag();
  if (!newest_.finite() || rose_at_ == kNever) {
    in.fail();
  }
}

void ListeningClock::set_running(bool running, Time steady) {
  if (running) {
    outages_.add(stopped_at_, steady);
    lost_ = steady - at(steady);
    stopped_at_ = kNever;
  } else {
    stopped_at_ = std::min(stopped_at_, steady);
  }
}

void ListeningClock::pause(Time from, Time until) {
  if (running()) {
    outages_.add(from, until);
    lost_ += until - from;
    resumes_at_ = until;
  }
}

Duration ListeningClock::stood_still_in(Duration length, Time steady) const {
  const Duration ongoing = running() ? 0 : std::min(length, steady - stopped_at_);
  return ongoing + outages_.between(steady - length, steady);
}

Duration ListeningClock::steady_since(Time listening, Time steady) const {
  const Time ran_until = std::min(steady, stopped_at_);
  const Duration listened = at(steady) - listening;
  return steady - ran_until + listened + outages_.within_listening(listened, ran_until);
}

void ListeningClock::save(ByteWriter& out) const {
  out.i64(lost_);
  out.i64(stopped_at_);
}

void ListeningClock::restore(ByteReader& in) {
  lost_ = in.time();
  stopped_at_ = in.time();
  if (lost_ == kNever) {
    in.fail();
  }
}

}  // namespace weir::engine
