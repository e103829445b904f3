#include "delivery/loop.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/check.h"

namespace weir::delivery {
namespace {

// Then the other sinks have their turn.
constexpr int kOffersPerTurn = 4096;

}  // namespace

DeliveryLoop::DeliveryLoop(store::Outbox& outbox, std::string sink, bool in_order, Owner& owner)
    : outbox_(outbox),
      sink_(std::move(sink)),
      in_order_(in_order),
      owner_(owner),
      schedule_(in_order) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lock of our own could throw.
DeliveryLoop::~DeliveryLoop() {
  abandon();
  restart();
}

Time DeliveryLoop::pump(Sink& sink) {
  sink.poll(owner_.now());
  const Time again = make_offers(sink);
  const Time now = owner_.now();
  const Time sink_due = sink.flush(now);
  return std::min({again, sink_due, watch_answers(now)});
}

Time DeliveryLoop::make_offers(Sink& sink) {
  for (int offers = 0; offers < kOffersPerTurn; ++offers) {
    const Time now = owner_.now();
    Time again = sink.room_at(now);
    const std::optional<Offer> offer = again <= now ? next_offer(now, again) : std::nullopt;
    if (!offer) {
      return again;
    }
    if (offer->output.notice) {
      owner_.secure(offer->output.ticket.position);
    }
    if (!sink.offer(offer->output, offer->token, now)) {
      answer(offer->token, {Verdict::kUntried});
      return kNever;
    }
  }
  return owner_.now();
}

std::optional<DeliveryLoop::Offer> DeliveryLoop::next_offer(Time now, Time& again) {
  const MutexLock lock(mutex_);
  again = kNever;
  if (!under_way_.empty() && under_way_.begin()->second.role != Attempt::Role::kOrdinary) {
    return std::nullopt;
  }
  const MutexLock outbox_lock(outbox_.mutex());
  store::SinkQueue& queue = outbox_.queue_of(sink_);
  for (;;) {
    Schedule::Next next = schedule_.next(queue, now, under_way_.empty());
    if (!next.attempt) {
      again = next.at;
      return std::nullopt;
    }
    if (const auto output = queue.take(next.attempt->output, now, !in_order_, buffer_)) {
      next.attempt->size = {output->topic.size(), output->topic.size() + output->payload.size()};
      waits_since_ = under_way_.empty() ? now : waits_since_;
      under_way_.emplace_hint(under_way_.end(), ++last_token_, *next.attempt);
      return Offer{*output, last_token_};
    }
  }
}

Time DeliveryLoop::watch_answers(Time now) {
  MutexLock lock(mutex_);
  MutexLock outbox_lock(outbox_.mutex());
  store::SinkQueue& queue = outbox_.queue_of(sink_);
  queue.expire(now);
  const bool is_empty = queue.counts().queued == 0;
  if (is_empty) {
    schedule_.forget_refusals(queue);
  }
  outbox_lock.unlock();
  const Time overdue_at = under_way_.empty() ? kNever : waits_since_ + kAnswerTimeout;
  if (now >= overdue_at) {
    reported_ = kNoAnswer;
  }
  const std::optional<std::string> new_cause = take_new_cause(is_empty);
  lock.unlock();
  announce(new_cause);
  return now < overdue_at ? overdue_at : kNever;
}

bool DeliveryLoop::answer(std::uint64_t token, const Answer& answer) {
  const Time now = owner_.now();
  MutexLock lock(mutex_);
  const auto attempt = under_way_.extract(token);
  check(!attempt.empty(), "an offer is answered once");
  if (answer.verdict != Verdict::kUntried) {
    waits_since_ = now;
    reported_.clear();
  }
  MutexLock outbox_lock(outbox_.mutex());
  store::SinkQueue& queue = outbox_.queue_of(sink_);
  const bool dropped = schedule_.answer(queue, attempt.mapped(), answer, now);
  const std::vector<store::DeliveryMark> marks = queue.take_marks();
  const bool more_waits = queue.counts().queued > 0;
  outbox_lock.unlock();
  if (dropped) {
    last_drop_ = answer.cause;
  }
  const std::optional<std::string> new_cause = take_new_cause(answer.verdict != Verdict::kUntried);
  lock.unlock();
  announce(new_cause);

  for (const store::DeliveryMark& mark : marks) {
    owner_.journal(mark);
  }
  if (dropped) {
    owner_.on_dropped(answer.cause);
  }
  return more_waits;
}

void DeliveryLoop::abandon() {
  const MutexLock lock(mutex_);
  const MutexLock outbox_lock(outbox_.mutex());
  store::SinkQueue& queue = outbox_.queue_of(sink_);
  for (const auto& [token, attempt] : std::exchange(under_way_, {})) {
    queue.put_back(attempt.output);
  }
}

void DeliveryLoop::restart() {
  const MutexLock lock(mutex_);
  const MutexLock outbox_lock(outbox_.mutex());
  schedule_.restart(outbox_.queue_of(sink_));
}

void DeliveryLoop::report(std::string_view cause) {
  MutexLock lock(mutex_);
  reported_ = cause;
  const std::optional<std::string> new_cause = take_new_cause(false);
  lock.unlock();
  announce(new_cause);
}

std::optional<std::string> DeliveryLoop::take_new_cause(bool may_end) {
  std::string_view cause = reported_.empty() ? schedule_.failure() : reported_;
  if (cause.empty() && schedule_.lanes_set_aside() > 0) {
    cause = schedule_.reason_set_aside();
  }
  if (cause == announced_ || (cause.empty() && !may_end)) {
    return std::nullopt;
  }
  announced_ = cause;
  return announced_;
}

void DeliveryLoop::announce(const std::optional<std::string>& cause) {
  if (cause) {
    owner_.on_trouble(*cause);
  }
}

Trouble DeliveryLoop::trouble() const {
  const MutexLock lock(mutex_);
  return {reported_.empty() ? schedule_.failure() : reported_, schedule_.lanes_set_aside(),
          schedule_.lanes_set_aside() > 0 ? schedule_.reason_set_aside() : "", last_drop_,
          reported_.empty() && !schedule_.failure().empty() && !schedule_.is_out_of_reach()};
}

}  // namespace weir::delivery
