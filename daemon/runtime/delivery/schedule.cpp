#include "delivery/schedule.h"

#include <algorithm>

namespace weir::delivery {
namespace {

using store::OutputRef;
using store::SinkQueue;

constexpr Duration kFirstPause = 250 * kMillisecond;
constexpr Duration kLongestPause = 30 * kSecond;
// However many lanes are set aside, their refusals come no closer than this.
constexpr Duration kBetweenRetries = 100 * kMillisecond;
// The pause before an early round doubles each time that so many new probes have been refused.
constexpr int kProbesPerDoubling = 4;
// Order is given up only for trouble that has outlasted this many tries.
constexpr int kTriesBeforeOvertaking = 3;
constexpr Duration kStuckAfter = 2 * kMinute;

}  // namespace

Duration back_off(int failures) {
  return std::min(kFirstPause << std::clamp(failures - 1, 0, 7), kLongestPause);
}

Attempt Schedule::attempt(const OutputRef& output, Role role) const {
  return {output, role, record_.taken};
}

Schedule::Next Schedule::next(SinkQueue& queue, Time now, bool idle) {
  if (now < silent_until_) {
    return {.at = silent_until_};
  }
  if (rounds_ > 0 && !idle) {
    return {};
  }
  if (rounds_ > 0) {
    drop_stale_suspects(queue);
  }
  if (std::exchange(owes_probe_, false)) {
    std::optional<Attempt> probe = new_probe(queue, now);
    if (probe = probe ? probe : old_probe(queue, now); probe) {
      return {probe};
    }
  }
  const Next retry = next_retry(queue, now);
  const std::optional<OutputRef> ordinary =
      rounds_ == 0 ? queue.pick(SinkQueue::Pick::kOldest, now) : std::nullopt;
  if (retry.attempt && (retry.attempt->output.notice || !ordinary || !ordinary->notice)) {
    return idle ? retry : Next();
  }
  if (rounds_ > 0) {
    const Next round = next_round(queue, now);
    return {round.attempt, std::min(round.at, retry.at)};
  }
  return ordinary ? Next{attempt(*ordinary, Role::kOrdinary)} : retry;
}

Schedule::Next Schedule::next_retry(SinkQueue& queue, Time now) {
  while (!due_.empty()) {
    const auto [due, lane] = *due_.begin();
    if (now < std::max(due, retry_at_)) {
      return {.at = std::max(due, retry_at_)};
    }
    const Suspect& suspect = aside_.at(lane);
    const OutputRef output = suspect.output;
    if (queue.first_in(lane) != output) {
      forget(queue, lane);
    } else if (queue.may_send(output, now)) {
      const auto other = suspect.yields_turn ? overtaker(queue, suspect, now) : std::nullopt;
      return {attempt(other.value_or(output), Role::kRetry)};
    } else {
      break;
    }
  }
  return {};
}

Schedule::Next Schedule::next_round(SinkQueue& queue, Time now) {
  const std::optional<Attempt> probe = uses_probes_ ? new_probe(queue, now) : std::nullopt;
  const Time at = probe ? std::min(round_at_, early_round_at_) : round_at_;
  if (now < at) {
    return {.at = at};
  }
  const Suspect* suspect = lead();
  if (suspect == nullptr && now < round_at_) {
    return {probe};
  }
  const std::optional<OutputRef> output =
      suspect != nullptr ? suspect->output : queue.pick(SinkQueue::Pick::kOldest, now);
  return output && queue.may_send(*output, now) ? Next{attempt(*output, Role::kLead)} : Next();
}

const Schedule::Suspect* Schedule::lead() const {
  const auto rank = [](const Suspect& suspect) {
    return std::pair(!suspect.output.notice, suspect.output.ticket);
  };
  const Suspect* best = nullptr;
  for (const auto& [lane, suspect] : open_) {
    if (!suspect.released && (best == nullptr || rank(suspect) < rank(*best))) {
      best = &suspect;
    }
  }
  return best;
}

// A probe from its own lane is the last resort, for a suspect that it could blame or that is stuck.
bool Schedule::may_be_overtaken(const Suspect& suspect) {
  return !suspect.released && (suspect.is_stuck || suspect.evidence.points_at_message()) &&
         suspect.evidence.refusals() >= kTriesBeforeOvertaking;
}

// A notice that has never been tried comes first, and then those that were refused take turns.
std::optional<OutputRef> Schedule::overtaker(const SinkQueue& queue, const Suspect& suspect,
                                             Time now) {
  for (const auto& before :
       {suspect.furthest_follower, suspect.last_probe, std::optional(suspect.output)}) {
    const std::optional<OutputRef> next = before ? queue.behind(*before) : std::nullopt;
    if (next && queue.may_send(*next, now)) {
      return next;
    }
  }
  return std::nullopt;
}

// Every other probe is the newest output, so that a new alarm does not wait for a run of bad
// messages to be tried. After a hang-up, the smallest is the most likely to pass.
std::optional<Attempt> Schedule::new_probe(const SinkQueue& queue, Time now) const {
  using Pick = SinkQueue::Pick;
  const Pick likely = verdict_ == Verdict::kHungUp ? Pick::kSmallest : Pick::kOldest;
  if (const auto output = queue.pick(new_probes_ % 2 == 0 ? likely : Pick::kNewest, now)) {
    return attempt(*output, Role::kNewProbe);
  }
  for (const auto& [lane, suspect] : open_) {
    const auto follower = may_be_overtaken(suspect)
                              ? queue.behind(suspect.furthest_follower.value_or(suspect.output))
                              : std::nullopt;
    if (follower && queue.may_send(*follower, now)) {
      return attempt(*follower, Role::kNewProbe);
    }
  }
  return std::nullopt;
}

// The lanes take turns, and so do the outputs of a lane, since a mended setting may let any of
// them pass.
std::optional<Attempt> Schedule::old_probe(const SinkQueue& queue, Time now) {
  const Suspect* first = lead();
  Suspect* best = nullptr;
  std::optional<OutputRef> probe;
  for (auto& [lane, suspect] : open_) {
    std::optional<OutputRef> output;
    if (may_be_overtaken(suspect) && suspect.last_probe) {
      output = queue.behind(*suspect.last_probe);
    }
    if (!output && &suspect != first) {
      output = suspect.output;
    } else if (!output && may_be_overtaken(suspect)) {
      output = queue.behind(suspect.output);
    }
    if (output && !suspect.released && queue.may_send(*output, now) &&
        (best == nullptr || suspect.last_turn < best->last_turn)) {
      best = &suspect;
      probe = output;
    }
  }
  if (best == nullptr) {
    return std::nullopt;
  }
  best->last_turn = ++turns_;
  best->last_probe = probe;
  return attempt(*probe, Role::kOldProbe);
}

// A suspect may have expired or been evicted. Requires that none is under way.
void Schedule::drop_stale_suspects(SinkQueue& queue) {
  for (auto each = open_.begin(); each != open_.end();) {
    const OutputRef output = (each++)->second.output;
    if (queue.first_in(output.lane) != output) {
      forget(queue, output.lane);
    }
  }
}

bool Schedule::answer(SinkQueue& queue, const Attempt& attempt, const Answer& answer, Time now) {
  const OutputRef& output = attempt.output;
  const Verdict verdict = answer.verdict;
  record_.note(verdict, attempt.size);
  silent_until_ = answer.retry_after > 0 ? now + answer.retry_after : silent_until_;
  const bool has_left = verdict == Verdict::kTaken || verdict == Verdict::kWritten;
  if (has_left || verdict == Verdict::kImpossible) {
    queue.settle(output, has_left ? SinkQueue::Removal::kDelivered : SinkQueue::Removal::kRefused);
    const Suspect* suspect = find(output.lane);
    if (suspect != nullptr && suspect->output == output) {
      forget(queue, output.lane);
    }
    if (has_left && rounds_ > 0) {
      on_success(queue, verdict == Verdict::kTaken, now);
    }
    return !has_left;
  }
  queue.put_back(output);
  if (verdict == Verdict::kUntried) {
    const bool was_probe = attempt.role == Role::kNewProbe || attempt.role == Role::kOldProbe;
    owes_probe_ = owes_probe_ || (was_probe && rounds_ > 0);
    return false;
  }
  if (verdict == Verdict::kFailed) {
    on_unreached(queue, attempt, now);
    on_failure(attempt, answer, Evidence(), now);
    return false;
  }
  return on_refusal(queue, attempt, answer, now);
}

// A released suspect starts afresh, as the probe says nothing about the time after an outage.
void Schedule::on_unreached(SinkQueue& queue, const Attempt& attempt, Time now) {
  Suspect* suspect = find(attempt.output.lane);
  if (suspect != nullptr && attempt.role == Role::kRetry) {
    suspect->yields_turn = false;
    set_aside(*suspect, now + back_off(std::max(suspect->evidence.refusals(), rounds_)));
  } else if (suspect != nullptr && suspect->released) {
    forget(queue, attempt.output.lane);
  }
}

// When a quota is renewed, the notices that it held back get it before any result.
void Schedule::hasten_notices() {
  for (auto& [lane, suspect] : aside_) {
    if (suspect.output.notice && suspect.evidence.verdict() == Verdict::kBusy) {
      due_.erase({std::exchange(suspect.due, kFirstTime), lane});
      due_.emplace(kFirstTime, lane);
    }
  }
  retry_at_ = kFirstTime;
}

// Each retry of a hang-up breaks the connection, so such a suspect does not rejoin the flow.
void Schedule::on_success(SinkQueue& queue, bool is_proof, Time now) {
  if (is_proof && rounds_ > 1) {
    hasten_notices();
  }
  end_rounds();
  for (auto each = open_.begin(); each != open_.end();) {
    Suspect& suspect = (each++)->second;
    if (suspect.released) {
      continue;
    }
    if (is_proof && suspect.evidence.verdict() != Verdict::kHungUp) {
      suspect.released = true;
      queue.set_held(suspect.output.lane, false);
    } else {
      set_aside(suspect, now + back_off(suspect.evidence.refusals() / 2));
    }
  }
}

void Schedule::end_rounds() {
  reason_set_aside_ = failure_.empty() ? reason_set_aside_ : failure_;
  failure_.clear();
  rounds_ = 0;
  new_probes_ = 0;
  round_at_ = early_round_at_ = kFirstTime;
  uses_probes_ = owes_probe_ = false;
}

bool Schedule::on_refusal(SinkQueue& queue, const Attempt& attempt, const Answer& answer,
                          Time now) {
  const OutputRef& output = attempt.output;
  if (queue.first_in(output.lane) != output) {
    on_follower_refused(attempt, answer, now);
    return false;
  }
  const Suspect* known = find(output.lane);
  Suspect suspect = known != nullptr && known->output == output ? *known : Suspect{output, now};
  forget(queue, output.lane);
  if (suspect.evidence.add(answer.verdict, attempt.size, attempt.taken_before, record_)) {
    blame(queue, suspect, now);
    return true;
  }
  queue.set_held(output.lane, true);
  suspect.released = false;
  // A far side that asks for a pause speaks of all messages.
  suspect.is_stuck = answer.verdict == Verdict::kBusy && answer.retry_after == 0 && output.notice &&
                     now - suspect.since >= kStuckAfter;
  suspect.yields_turn = false;
  if (answer.verdict == Verdict::kBusy &&
      (attempt.role == Role::kRetry || suspect.evidence.strikes() > 0)) {
    reason_set_aside_ = answer.cause;
    suspect.yields_turn = suspect.is_stuck && overtaker(queue, suspect, now).has_value();
    retry_at_ = suspect.yields_turn ? now : now + kBetweenRetries;
    set_aside(suspect,
              suspect.yields_turn ? kFirstTime : now + back_off(suspect.evidence.refusals()));
  } else {
    open_.emplace(output.lane, suspect);
    on_failure(attempt, answer, suspect.evidence, now);
  }
  return false;
}

// Takes the refusal of an output that is not the first of its lane.
void Schedule::on_follower_refused(const Attempt& attempt, const Answer& answer, Time now) {
  const OutputRef& output = attempt.output;
  Suspect* known = find(output.lane);
  if (known != nullptr && !known->released &&
      (!known->furthest_follower || known->furthest_follower->ticket < output.ticket)) {
    known->furthest_follower = output;
  }
  if (known != nullptr && std::exchange(known->yields_turn, false)) {
    known->last_probe = output;
    retry_at_ = now + kBetweenRetries;
    set_aside(*known, now + back_off(known->evidence.refusals()));
  } else if (attempt.role != Role::kOrdinary || known == nullptr) {
    on_failure(attempt, answer, Evidence(), now);
  }
}

// The outputs behind it that were refused before the probe was taken need no probe of their
// own: one more refusal blames the next of them.
void Schedule::blame(SinkQueue& queue, const Suspect& suspect, Time now) {
  queue.settle(suspect.output, SinkQueue::Removal::kRefused);
  const std::optional<OutputRef> next = queue.first_in(suspect.output.lane);
  if (suspect.evidence.verdict() == Verdict::kHungUp) {
    if (rounds_ > 0) {
      on_success(queue, false, now);
    }
  } else if (next && suspect.furthest_follower &&
             next->ticket <= suspect.furthest_follower->ticket) {
    Suspect heir = suspect;
    heir.output = *next;
    heir.released = true;
    open_.emplace(next->lane, heir);
  }
}

void Schedule::on_failure(const Attempt& attempt, const Answer& answer, const Evidence& evidence,
                          Time now) {
  if (rounds_ > 0 && attempt.role == Role::kOrdinary) {
    return;  // It was under way together with the first to fail.
  }
  if (!answer.cause.empty()) {
    failure_ = answer.cause;
  }
  verdict_ = answer.verdict;
  if (attempt.role == Role::kNewProbe || attempt.role == Role::kOldProbe) {
    new_probes_ += attempt.role == Role::kNewProbe ? 1 : 0;
    early_round_at_ = now + back_off(1 + (new_probes_ / kProbesPerDoubling));
    uses_probes_ = uses_probes_ && verdict_ != Verdict::kFailed;
    return;
  }
  if (now >= round_at_) {
    round_at_ = now + back_off(std::max(++rounds_, evidence.strikes()));
  }
  retry_at_ = now + kBetweenRetries;
  if (verdict_ == Verdict::kHungUp) {
    // A second try on a new connection tells a bad message from a rate limit.
    uses_probes_ = evidence.strikes() == 0 || evidence.in_a_row() >= 2;
    retry_at_ = uses_probes_ ? retry_at_ : round_at_;
  } else if (verdict_ == Verdict::kBusy) {
    uses_probes_ = !in_order_ || rounds_ >= kTriesBeforeOvertaking;
  } else {
    uses_probes_ = verdict_ == Verdict::kDeclined;
  }
  owes_probe_ = uses_probes_;
}

Schedule::Suspect* Schedule::find(std::uint64_t lane) {
  for (Suspects* suspects : {&open_, &aside_}) {
    if (const auto found = suspects->find(lane); found != suspects->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

void Schedule::set_aside(Suspect suspect, Time due) {
  const std::uint64_t lane = suspect.output.lane;
  erase(lane);
  suspect.due = due;
  aside_.emplace(lane, suspect);
  due_.emplace(due, lane);
}

void Schedule::erase(std::uint64_t lane) {
  open_.erase(lane);
  if (const auto found = aside_.find(lane); found != aside_.end()) {
    due_.erase({found->second.due, lane});
    aside_.erase(found);
  }
}

void Schedule::forget(SinkQueue& queue, std::uint64_t lane) {
  erase(lane);
  queue.set_held(lane, false);
}

void Schedule::forget_refusals(SinkQueue& queue) {
  for (Suspects* suspects : {&open_, &aside_}) {
    while (!suspects->empty()) {
      forget(queue, suspects->begin()->first);
    }
  }
  end_rounds();
  retry_at_ = kFirstTime;
}

void Schedule::restart(SinkQueue& queue) {
  forget_refusals(queue);
  silent_until_ = kFirstTime;
}

}  // namespace weir::delivery
