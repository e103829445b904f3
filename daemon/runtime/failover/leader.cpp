#include "failover/leader.h"

#include <fmt/core.h>

namespace weir::failover {

void Leader::hear_other(const Beat& beat, bool may_start, Time now) {
  const std::uint64_t wanted = beat.follow.stream;
  if (feed_ && feed_->node() == beat.node && feed_->stream() != wanted) {
    drop_standby(wanted == 0 ? "it has stopped following" : "it has asked to start again");
  }
  if (feed_ && feed_->node() == beat.node) {
    const bool was_in_step = feed_->in_step();
    feed_->hear(beat.follow, now);
    held_from_ = feed_->held_from() ? feed_->held_from() : held_from_;
    if (feed_->in_step() && !was_in_step) {
      daemon_.inform(fmt::format("the standby {} is in step", beat.name));
    }
  } else if (!feed_ && may_start && wanted != 0 && wanted != last_stream_ && now >= next_start_) {
    start_feed(beat, now);
  }
}

void Leader::start_feed(const Beat& request, Time now) {
  if (const std::optional<store::Snapshot> snapshot = daemon_.snapshot()) {
    last_stream_ = request.follow.stream;
    next_start_ = now + (timeout_ / 3);
    feed_.emplace(last_stream_, request.node, *snapshot, timeout_, now);
    daemon_.inform(
        fmt::format("sending {} a snapshot of {} bytes", request.name, snapshot->rows.size()));
  }
}

void Leader::hear_own(const Beat& beat) {
  if (beat.number > last_beat_in_step_ && !(feed_ && feed_->held_from())) {
    held_from_.reset();
  }
}

void Leader::add(const store::JournalRecord& record, Time now) {
  if (feed_) {
    feed_->add(record, now);
  }
}

void Leader::add(const Mark& mark) {
  if (feed_) {
    feed_->add(mark);
  }
}

void Leader::check(Time now) {
  if (const std::string_view trouble = feed_ ? feed_->trouble(now) : ""; !trouble.empty()) {
    drop_standby(trouble);
  }
}

void Leader::drop_standby(std::string_view reason) {
  if (feed_) {
    daemon_.warn(fmt::format("carrying on without the standby: {}", reason));
    feed_.reset();
  }
}

void Leader::describe(Beat& beat, Time now) {
  if (!feed_) {
    return;
  }
  beat.lead.stream = feed_->stream();
  beat.lead.in_step = feed_->in_step();
  beat.lead.lag = feed_->lag(now);
  beat.lead.lag_inputs = feed_->lag_inputs();
  if (beat.lead.in_step) {
    last_beat_in_step_ = beat.number;
  }
}

Feed::Send Leader::sender() {
  return [this](std::string_view payload) {
    return daemon_.publish(topics_.frames_for(feed_->node()), payload, 0);
  };
}

Time Leader::pump(Time now) { return feed_ ? feed_->pump(sender(), now) : kNever; }

void Leader::flush() {
  if (feed_) {
    feed_->flush(sender());
  }
}

}  // namespace weir::failover
