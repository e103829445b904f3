#include "steps/switch_positioner.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weir::steps {

void SwitchPositioner::expect(Time now) { heard_at_ = std::min(heard_at_, now); }

void SwitchPositioner::hear(bool usable, Time now) {
  seen_ = true;
  heard_at_ = usable ? now : std::min(heard_at_, now);
  if (usable && std::exchange(stale_, false)) {
    wanted_ = Position::kNone;
  }
}

void SwitchPositioner::restart_waits(Time now) {
  if (!stale_) {
    heard_at_ = std::max(heard_at_, now);
    wanted_ = Position::kNone;
  }
}

Time SwitchPositioner::goes_stale_at(const plan::Switch& rules) const {
  return rules.stale && !stale_ ? shifted(heard_at_, *rules.stale) : kNever;
}

Time SwitchPositioner::moves_at(const plan::Switch& rules) const {
  if (wanted_ == Position::kNone) {
    return kNever;
  }
  return moved_at_ + (position_ == Position::kOn ? rules.min_on : rules.min_off);
}

Time SwitchPositioner::resends_at(const plan::Switch& rules) const {
  return rules.resend && position_ != Position::kNone ? sent_at_ + *rules.resend : kNever;
}

Time SwitchPositioner::due(const plan::Switch& rules) const {
  return std::min({goes_stale_at(rules), moves_at(rules), resends_at(rules)});
}

std::optional<SwitchPositioner::Reason> SwitchPositioner::advance(const plan::Switch& rules,
                                                                  Time now) {
  if (goes_stale_at(rules) <= now) {
    stale_ = true;
    call_for(rules.fallback);
  }
  if (moves_at(rules) <= now) {
    position_ = std::exchange(wanted_, Position::kNone);
    moved_at_ = now;
    reason_ = stale_ ? Reason::kStale : Reason::kCondition;
    return reason_;
  }
  return resends_at(rules) <= now ? std::optional(Reason::kResend) : std::nullopt;
}

void SwitchPositioner::save(ByteWriter& out) const {
  out.choice(position_);
  out.choice(wanted_);
  out.choice(reason_);
  out.flag(stale_);
  out.flag(seen_);
  for (const Time time : {moved_at_, sent_at_, heard_at_}) {
    out.i64(time);
  }
}

void SwitchPositioner::restore(ByteReader& in) {
  position_ = in.choice(Position::kNone);
  wanted_ = in.choice(Position::kNone);
  reason_ = in.choice(Reason::kStale);
  stale_ = in.flag();
  seen_ = in.flag();
  for (Time* time : {&moved_at_, &sent_at_, &heard_at_}) {
    *time = in.time();
  }
  if (moved_at_ == kNever || sent_at_ == kNever) {
    in.fail();
  }
}

void SwitchPositioner::follow(const plan::Switch& rules) {
  if (stale_ && wanted_ != rules.fallback) {
    wanted_ = Position::kNone;
  }
  stale_ = stale_ && rules.stale.has_value();
}

void SwitchPositioner::describe(const plan::Switch& rules, Stamp now, JsonWriter& json) const {
  const auto write_time = [&](std::string_view name, Time steady) {
    if (steady != kNever) {
      json.key(name).time(now.wall + (steady - now.steady));
    }
  };
  json.key("position").text(plan::name_of(position_));
  if (position_ != Position::kNone) {
    json.key("reason").text(name_of(reason_));
    write_time("since", moved_at_);
  }
  if (wanted_ != Position::kNone) {
    json.key("wants").text(plan::name_of(wanted_));
    write_time("moves_at", moves_at(rules));
  }
  if (stale_) {
    write_time("stale_since", heard_at_ + rules.stale.value_or(0));
  }
  write_time("stale_at", goes_stale_at(rules));
  write_time("resends_at", resends_at(rules));
}

std::string_view SwitchPositioner::name_of(Reason reason) {
  return std::to_array<std::string_view>({"condition", "stale", "resend"})
      .at(static_cast<std::size_t>(reason));
}

}  // namespace weir::steps
