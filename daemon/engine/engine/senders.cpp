#include "engine/senders.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "base/time_text.h"

namespace weir::engine {
namespace {

constexpr Duration kSenderMemory = kHour;

Duration nearest_multiple(Duration duration, Duration step) {
  return floor_div(duration + (step / 2), step) * step;
}

// The offset of a time zone that is about this far from UTC, if there can be one.
std::optional<Duration> zone_near(Duration offset) {
  constexpr Duration kTolerance = 2 * kMinute;
  const Duration zone = nearest_multiple(offset, 15 * kMinute);
  const bool exists = zone >= -12 * kHour && zone <= 14 * kHour;
  return exists && std::abs(offset - zone) <= kTolerance ? std::optional(zone) : std::nullopt;
}

Duration read_bounded(ByteReader& in) {
  const Duration value = in.time();
  if (value == kNever) {
    in.fail();
    return 0;
  }
  return value;
}

}  // namespace

void RecentLeast::note(Duration value, Time steady) {
  if (steady - since_ >= kSenderMemory / 2) {
    previous_ = std::exchange(current_, kNever);
    since_ = steady;
  }
  current_ = std::min(current_, value);
}

void RecentLeast::shift(Duration step) {
  current_ = shifted(current_, step);
  previous_ = shifted(previous_, step);
}

void RecentLeast::save(ByteWriter& out) const {
  out.i64(current_);
  out.i64(previous_);
  out.i64(since_);
}

void RecentLeast::restore(ByteReader& in) {
  current_ = read_bounded(in);
  previous_ = in.time();
  since_ = read_bounded(in);
}

std::string Straggler::text() const {
  std::string text = fmt::format("{} is {} behind the other senders", name,
                                 format_duration(nearest_multiple(behind, kSecond)));
  if (zone) {
    const Duration minutes = std::abs(*zone) / kMinute;
    text += fmt::format(", as if it wrote the local time of UTC{}{:02}:{:02}",
                        *zone < 0 ? '-' : '+', minutes / 60, minutes % 60);
  }
  return text;
}

Senders::Standing Senders::hear(const Arrival& arrival, Duration max_skew, Duration margin) {
  const Duration behind = newest_ - arrival.time;
  newest_ = std::max(newest_, arrival.time);
  Sender& sender = find_or_add(arrival, max_skew);
  sender.lag.note(arrival.lag, arrival.steady);
  const bool overtaken = behind > 0 && arrival.time >= sender.newest;
  const bool heard_before = sender.newest != kFirstTime;
  sender.newest = std::max(sender.newest, arrival.time);
  const Duration lag = sender.lag.get();
  leading_lag_ = behind < 0 ? lag : leading_lag_;

  const Duration limit = fastest_lag() + max_skew;
  const bool straggles = senders_.size() > 1 && behind > 0 && (behind > max_skew || lag > limit);
  const Duration disorder = overtaken ? std::max<Duration>(behind - (lag - leading_lag_), 0) : 0;
  sender.catching_up = straggles || (sender.catching_up && disorder > 0);
  disorder_.note(sender.catching_up ? 0 : -disorder, arrival.steady);

  const Duration of_clocks = std::max<Duration>(slowest_lag(limit) - leading_lag_, 0);
  skew_ = std::min(of_clocks - disorder_.get(), max_skew);
  wait_ = skew_ + std::min(2 * skew_, margin);
  if (straggles) {
    return heard_before && overtaken && lag > limit ? Standing::kSlowClock : Standing::kStraggling;
  }
  std::erase_if(stragglers_, [&](const Straggler& each) { return each.sender == arrival.sender; });
  return overtaken ? Standing::kOvertaken : Standing::kOrdinary;
}

void Senders::expect(const Arrival& arrival, Duration max_skew) {
  Sender& sender = find_or_add(arrival, max_skew);
  sender.heard = arrival.time;
  sender.lag.note(arrival.lag, arrival.steady);
}

Senders::Sender& Senders::find_or_add(const Arrival& arrival, Duration max_skew) {
  const auto known = std::ranges::find(senders_, arrival.sender, &Sender::id);
  if (known != senders_.end()) {
    in_first_round_ = in_first_round_ && known->newest == kFirstTime;
    known->pause = newest_ - std::exchange(known->heard, newest_);
    // Until it shows a pace of its own, a sender is taken to have that of the others.
    for (Sender& other : senders_) {
      other.pause = other.pause == 0 ? known->pause : other.pause;
    }
    return *known;
  }
  if (senders_.size() == kMostSenders) {
    in_first_round_ = false;
    make_room(max_skew);
  }
  return senders_.emplace_back(Sender{.id = arrival.sender, .heard = newest_});
}

void Senders::make_room(Duration max_skew) {
  const Duration fastest = fastest_lag();
  const Duration slowest = slowest_lag(fastest + max_skew);
  // One that nobody waits for goes first, and else the one nearest the middle.
  const auto worth = [&](const Sender& sender) {
    const Duration lag = sender.lag.get();
    return !is_present(sender) || lag > slowest ? -1 : std::abs((2 * lag) - fastest - slowest);
  };
  senders_.erase(std::ranges::min_element(senders_, {}, worth));
}

bool Senders::is_present(const Sender& sender) const {
  return newest_ - sender.heard <= std::max(kSenderMemory, 2 * sender.pause);
}

Duration Senders::fastest_lag() const {
  Duration fastest = kLastTime;
  for (const Sender& sender : senders_) {
    fastest = is_present(sender) ? std::min(fastest, sender.lag.get()) : fastest;
  }
  return fastest;
}

Duration Senders::slowest_lag(Duration limit) const {
  Duration slowest = -kLastTime;
  for (const Sender& sender : senders_) {
    const Duration lag = sender.lag.get();
    slowest = lag <= limit && is_present(sender) ? std::max(slowest, lag) : slowest;
  }
  return slowest;
}

void Senders::name_straggler(const Arrival& arrival, std::string_view name, Duration zone) {
  std::erase_if(stragglers_,
                [&](const Straggler& each) { return arrival.steady - each.heard > kSenderMemory; });
  auto named = std::ranges::find(stragglers_, arrival.sender, &Straggler::sender);
  if (named != stragglers_.end()) {
    named->stays = true;
  } else if (stragglers_.size() < kMostStragglers) {
    named = stragglers_.insert(named, {.sender = arrival.sender, .name = printable(name)});
  } else {
    return;
  }
  named->behind = std::max(arrival.lag - fastest_lag(), newest_ - arrival.time);
  named->heard = arrival.steady;
  // A clock that is a few minutes slow is near UTC+00:00 too, and that explains nothing.
  named->zone = named->behind > 10 * kMinute ? zone_near(zone) : std::nullopt;
}

std::vector<const Straggler*> Senders::stragglers(Time steady) const {
  std::vector<const Straggler*> staying;
  for (const Straggler& straggler : stragglers_) {
    if (straggler.stays && steady - straggler.heard <= kSenderMemory) {
      staying.push_back(&straggler);
    }
  }
  return staying;
}

void Senders::shift(Duration step) {
  for (Sender& sender : senders_) {
    sender.lag.shift(-step);
    sender.newest += step;
    sender.heard += step;
  }
  newest_ += step;
  leading_lag_ -= step;
}

void Senders::save(ByteWriter& out) const {
  for (const Duration value : {newest_, leading_lag_, skew_, wait_}) {
    out.i64(value);
  }
  disorder_.save(out);
  out.flag(in_first_round_);
  out.count(senders_.size());
  for (const Sender& sender : senders_) {
    out.u64(sender.id);
    sender.lag.save(out);
    for (const Duration value : {sender.newest, sender.heard, sender.pause}) {
      out.i64(value);
    }
    out.flag(sender.catching_up);
  }
  out.count(stragglers_.size());
  for (const Straggler& straggler : stragglers_) {
    out.u64(straggler.sender);
    out.text(straggler.name);
    for (const Duration value :
         {straggler.behind, straggler.heard, straggler.zone.value_or(kNever)}) {
      out.i64(value);
    }
    out.flag(straggler.stays);
  }
}

void Senders::restore(ByteReader& in) {
  for (Duration* value : {&newest_, &leading_lag_, &skew_, &wait_}) {
    *value = read_bounded(in);
  }
  disorder_.restore(in);
  in_first_round_ = in.flag();
  const std::size_t count = in.count();
  if (count > kMostSenders || skew_ < 0 || wait_ < skew_) {
    in.fail();
    return;
  }
  senders_.resize(count);
  for (Sender& sender : senders_) {
    sender.id = in.u64();
    sender.lag.restore(in);
    for (Duration* value : {&sender.newest, &sender.heard, &sender.pause}) {
      *value = read_bounded(in);
    }
    sender.catching_up = in.flag();
  }
  stragglers_.resize(std::min(in.count(), kMostStragglers));
  for (Straggler& straggler : stragglers_) {
    straggler.sender = in.u64();
    straggler.name = in.text();
    straggler.behind = read_bounded(in);
    straggler.heard = read_bounded(in);
    const Duration zone = in.time();
    straggler.zone = zone == kNever ? std::nullopt : std::optional(zone);
    straggler.stays = in.flag();
  }
}

std::size_t Senders::bytes() const {
  std::size_t bytes = sizeof(*this) + (senders_.size() > 1 ? senders_.size() * sizeof(Sender) : 0);
  for (const Straggler& straggler : stragglers_) {
    bytes += sizeof(straggler) + straggler.name.size();
  }
  return bytes;
}

}  // namespace weir::engine
