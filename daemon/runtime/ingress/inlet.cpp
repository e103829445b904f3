#include "ingress/inlet.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/hash.h"
#include "base/text.h"

namespace weir::ingress {
namespace {

constexpr Duration kFirstRetry = 250 * kMillisecond;
constexpr Duration kLongestRetry = 5 * kSecond;

}  // namespace

Inlet::Inlet(InletContext& context, std::shared_ptr<const plugin::InputUse> use)
    : use_(std::move(use)),
      pattern_(*TopicPattern::parse(use_->topic)),
      handle_{make_table(), this},
      context_(&context),
      link_log_(context.host),
      warning_log_(context.host),
      status_{.name = name_, .url = use_->address(), .is_input = true} {}

WeirInlet Inlet::make_table() const {
  return {.size = sizeof(WeirInlet),
          .source = use_->source.c_str(),
          .submit = [](const WeirInlet* table,
                       const WeirArrival* arrival) { return of(table).submit(*arrival); },
          .largest_payload = [](const WeirInlet* table) { return of(table).largest_payload(); },
          .set_link =
              [](const WeirInlet* table, const char* problem) {
                Inlet& inlet = of(table);
                inlet.set_link(problem != nullptr
                                   ? std::optional(inlet.use_->without_secrets(problem))
                                   : std::nullopt);
              },
          .warn = [](const WeirInlet* table, const char* text) { of(table).warn(text); },
          .wait = [](const WeirInlet* table,
                     std::int64_t length) { return of(table).wait(length) ? 1 : 0; },
          .mark = [](const WeirInlet* table) { return of(table).mark(); },
          .is_safe = [](const WeirInlet* table,
                        std::uint64_t until) { return of(table).is_safe(until) ? 1 : 0; }};
}

void Inlet::serve() {
  for (Duration pause = 0; wait(pause);) {
    const auto began = std::chrono::steady_clock::now();
    set_link(use_->run(handle_.table));
    const bool has_lasted =
        std::chrono::steady_clock::now() - began > std::chrono::microseconds(kLongestRetry);
    pause = has_lasted ? kFirstRetry : std::clamp(2 * pause, kFirstRetry, kLongestRetry);
  }
  has_ended_ = true;
}

void Inlet::shut() {
  const MutexLock lock(mutex_);
  if (context_ != nullptr && context_->host.monotonic() < context_->safe_until) {
    safe_when_shut_ = context_->safe_before;
  }
  context_ = nullptr;
  was_shut_.notify_all();
}

bool Inlet::has_reported() const {
  const MutexLock lock(mutex_);
  return status_.connected || !status_.problem.empty();
}

delivery::SinkStatus Inlet::status() const {
  const MutexLock lock(mutex_);
  return status_;
}

int Inlet::submit(const WeirArrival& arrival) {
  const MutexLock lock(mutex_);
  if (context_ == nullptr) {
    return WEIR_LATER;
  }
  topic_ = name_;
  if (arrival.levels_size > 0) {
    topic_.append("/").append(arrival.levels, arrival.levels_size);
  }
  if (!check_topic(topic_) || !pattern_.match(topic_, named_)) {
    return turn_away(WEIR_REFUSED, "its topic does not fit " + printable(use_->topic));
  }
  if (arrival.payload_size > context_->largest_payload) {
    return turn_away(WEIR_REFUSED, "it is larger than limits.payload");
  }
  if (context_->intake.flow() != mqtt::Flow::kOpen) {
    return turn_away(WEIR_LATER, "the pipelines are far behind");
  }
  input::MessageInput message{plan::kInputsBroker, topic_, {arrival.payload, arrival.payload_size}};
  if (arrival.id_size > 0) {
    message.id = stable_hash({arrival.id, arrival.id_size}, stable_hash(topic_));
  }
  using Outcome = input::Receipt::Outcome;
  const input::Receipt receipt = context_->intake.submit(message);
  if (receipt.outcome != Outcome::kJournalled && receipt.outcome != Outcome::kInMemory) {
    return receipt.outcome == Outcome::kTooLarge ? WEIR_REFUSED : WEIR_LATER;
  }
  ++status_.received;
  mark_ = receipt.position + 1;
  return receipt.outcome == Outcome::kJournalled ? WEIR_OK : WEIR_FAILED;
}

int Inlet::turn_away(int outcome, std::string_view cause) {
  ++status_.turned_away;
  say(warning_log_, host::Severity::kWarning, fmt::format("turned a message away: {}", cause));
  return outcome;
}

std::size_t Inlet::largest_payload() const {
  constexpr std::uint64_t kAny = std::numeric_limits<std::size_t>::max();
  const MutexLock lock(mutex_);
  // Once it is shut, a message is to be refused for that reason and not for its size.
  return static_cast<std::size_t>(
      context_ != nullptr ? std::min<std::uint64_t>(context_->largest_payload, kAny) : kAny);
}

void Inlet::set_link(const std::optional<std::string>& problem) {
  const std::string cause =
      problem && problem->empty() ? "no reason is given" : problem.value_or("");
  const MutexLock lock(mutex_);
  if (context_ == nullptr || (status_.connected == !problem && status_.problem == cause)) {
    return;
  }
  status_.connected = !problem;
  status_.problem = cause;
  if (problem) {
    say(link_log_, host::Severity::kWarning, fmt::format("is down: {}; trying again", cause));
  } else {
    say(link_log_, host::Severity::kInfo, "is up, at " + printable(status_.url));
  }
  context_->host.wake(host::Worker::kEngine);
}

void Inlet::warn(std::string_view text) {
  const std::string line = use_->without_secrets(text);
  const MutexLock lock(mutex_);
  if (context_ != nullptr) {
    say(warning_log_, host::Severity::kWarning, line);
  }
}

bool Inlet::wait(Duration length) {
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::microseconds(std::clamp<Duration>(length, 0, 366 * kDay));
  MutexLock lock(mutex_);
  while (context_ != nullptr && length > 0 &&
         was_shut_.wait_until(lock.native(), deadline) != std::cv_status::timeout) {
  }
  return context_ != nullptr;
}

std::uint64_t Inlet::mark() const {
  const MutexLock lock(mutex_);
  return mark_;
}

bool Inlet::is_safe(std::uint64_t mark) const {
  const MutexLock lock(mutex_);
  if (context_ == nullptr) {
    return mark <= safe_when_shut_;
  }
  return mark <= context_->safe_before && context_->host.monotonic() < context_->safe_until;
}

void Inlet::say(host::RationedLog& log, host::Severity severity, std::string_view what) {
  log.log(context_->host.monotonic(), severity, fmt::format("input {}: {}", name_, what));
}

}  // namespace weir::ingress
