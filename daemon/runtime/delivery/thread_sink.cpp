#include "delivery/thread_sink.h"

#include <algorithm>
#include <utility>

namespace weir::delivery {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
// A call that takes longer is left behind if its output is to be replaced.
constexpr Duration kCallTimeout = DeliveryLoop::kAnswerTimeout;
constexpr Duration kRetirement = kMinute;

Answer answer_at(const plugin::Sent& sent, std::size_t index) {
  using End = plugin::Sent::End;
  if (index != sent.count) {
    return {index < sent.count ? Verdict::kTaken : Verdict::kUntried};
  }
  switch (sent.end) {
    case End::kRefused:
      return {Verdict::kImpossible, sent.cause};
    case End::kDeclined:
      return {Verdict::kDeclined, sent.cause, sent.retry_after};
    case End::kLater:
      return {Verdict::kBusy, sent.cause, sent.retry_after};
    case End::kDone:
    case End::kFailed:
      break;
  }
  return {Verdict::kFailed, sent.cause, sent.retry_after};
}

}  // namespace

ThreadSink::ThreadSink(const SinkContext& context, Recipient recipient)
    : context_(context),
      name_(recipient.queue),
      url_(recipient.address),
      recipient_(std::move(recipient)),
      owner_(context, "output", name_),
      loop_(context.outbox, name_, true, owner_) {}

void ThreadSink::update(Recipient recipient) {
  if (recipient.settings != recipient_.settings) {
    dismiss();
  }
  recipient_ = std::move(recipient);
  retires_at_ = kNever;
  is_leaving_ = false;
  call_at_ = is_open_ ? call_at_ : kFirstTime;
  loop_.restart();
}

void ThreadSink::retire() { retires_at_ = std::min(retires_at_, owner_.now() + kRetirement); }

void ThreadSink::dismiss() {
  if (sender_ && !dismissed_at_) {
    dismissed_at_ = owner_.now();
    sender_->dismiss();
  }
}

void ThreadSink::wind_up() {
  collect(owner_.now());
  if (is_open_ && recipient_.linger > 0) {
    lingers_until_ = kFirstTime;
    pump();
  }
  dismiss();
}

void ThreadSink::close(std::chrono::steady_clock::time_point deadline) {
  if (sender_) {
    sender_->wait_for_end(deadline);
    drop_sender();
  }
}

void ThreadSink::poll(Time now) {
  collect(now);
  is_leaving_ =
      retires_at_ != kNever && (now >= retires_at_ || context_.outbox.counts(name_).queued == 0);
  if (is_leaving_) {
    dismiss();
  }
  if (dismissed_at_ && (sender_->has_ended() || now >= *dismissed_at_ + kCallTimeout)) {
    drop_sender();
  }
}

bool ThreadSink::is_full(std::uint64_t messages, std::uint64_t bytes) const {
  return messages >= recipient_.largest_batch || bytes >= kBatchBytes;
}

Time ThreadSink::room_at(Time now) const {
  if (busy_since_ || dismissed_at_ || is_leaving_ || is_full(batch_.size(), batch_bytes_)) {
    return kNever;
  }
  if (now >= lingers_until_ || !batch_.empty()) {
    return now;
  }
  const store::Outbox::Counts waiting = context_.outbox.counts(name_);
  return is_full(waiting.queued, waiting.bytes) ? now : lingers_until_;
}

bool ThreadSink::offer(const store::Output& output, std::uint64_t token, Time /*now*/) {
  const std::string_view past_prefix = output.topic.substr(output.topic.find('/') + 1);
  const store::Provenance from = output.provenance.value_or(store::Provenance());
  batch_.push_back({store::weir_id(output, recipient_.has_unique_ids ? context_.folder.id() : 0),
                    std::string(past_prefix), std::string(output.payload), std::string(from.key),
                    from.time, output.notice && !output.command, from.revision});
  batch_bytes_ += output.topic.size() + output.payload.size() + from.key.size();
  tokens_.push_back(token);
  return true;
}

Time ThreadSink::flush(Time now) {
  if (dismissed_at_) {
    return *dismissed_at_ + kCallTimeout;
  }
  if (!busy_since_ && !is_leaving_ && (!batch_.empty() || now >= call_at_)) {
    if (!sender_) {
      sender_ = context_.host.start_sender(
          recipient_.open, [&host = context_.host] { host.wake(host::Worker::kPublisher); });
    }
    sender_->hand_over(std::exchange(batch_, {}));
    batch_bytes_ = 0;
    busy_since_ = now;
  }
  if (!busy_since_) {
    return std::min(call_at_, retires_at_);
  }
  if (tokens_.empty() && now < *busy_since_ + kCallTimeout) {
    return std::min(*busy_since_ + kCallTimeout, retires_at_);
  }
  if (tokens_.empty()) {
    loop_.report(DeliveryLoop::kNoAnswer);
  }
  return retires_at_;
}

void ThreadSink::collect(Time now) {
  const std::optional<plugin::Sent> sent = busy_since_ ? sender_->collect() : std::nullopt;
  if (!sent) {
    return;
  }
  busy_since_.reset();
  is_open_ = sent->end != plugin::Sent::End::kFailed;
  lingers_until_ = is_open_ && sent->count > 0 ? now + recipient_.linger : kFirstTime;
  call_at_ = recipient_.upkeep_every == kNever ? kNever : now + recipient_.upkeep_every;
  if (tokens_.empty()) {
    note_opening(*sent, now);
  }
  for (std::size_t index = 0; index < tokens_.size(); ++index) {
    loop_.answer(tokens_[index], answer_at(*sent, index));
  }
  tokens_.clear();
}

void ThreadSink::note_opening(const plugin::Sent& sent, Time now) {
  failed_openings_ = is_open_ ? 0 : failed_openings_ + 1;
  call_at_ = is_open_ ? call_at_ : now + back_off(failed_openings_);
  loop_.report(sent.cause);
}

// The next instance has other settings, so what this one refused says nothing about it.
void ThreadSink::drop_sender() {
  collect(owner_.now());
  sender_.reset();
  loop_.abandon();
  loop_.restart();
  tokens_.clear();
  busy_since_.reset();
  dismissed_at_.reset();
  is_open_ = false;
  failed_openings_ = 0;
  call_at_ = lingers_until_ = kFirstTime;
}

SinkStatus ThreadSink::status() const {
  const Trouble trouble = loop_.trouble();
  return {.name = name_, .url = url_, .connected = trouble.failure.empty(), .trouble = trouble};
}

}  // namespace weir::delivery
