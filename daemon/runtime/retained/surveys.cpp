#include "retained/surveys.h"

#include <utility>

#include "base/hash.h"

namespace weir::retained {

void Surveys::begin(const std::string& broker) {
  const store::Position next = journal_.next();
  const MutexLock lock(mutex_);
  surveys_[broker] = {.began_at = next, .findings = {.broker = broker, .are_first = true}};
  sends_[broker].on_connected(host_.monotonic());
}

void Surveys::add(const std::string& broker, FoundMessage message) {
  const MutexLock lock(mutex_);
  const auto found = surveys_.find(broker);
  if (found == surveys_.end()) {
    return;
  }
  Survey& survey = found->second;
  survey.found_any = true;
  if (survey.bytes >= kMostBytes) {
    ++survey.findings.left_out;
    return;
  }
  survey.bytes += sizeof message + message.topic.size() + message.payload.size();
  survey.findings.messages.push_back(std::move(message));
  tell_engine();
}

void Surveys::note_sent(const std::string& broker, std::uint64_t topic_hash) {
  const Time now = host_.monotonic();
  const MutexLock lock(mutex_);
  sends_[broker].on_sent(topic_hash, now);
}

void Surveys::note_failed(const std::string& broker, std::uint64_t topic_hash) {
  const MutexLock lock(mutex_);
  sends_[broker].on_failed(topic_hash);
}

// A broker may grant a subscription and yet show nothing, so only a message proves it readable.
void Surveys::end(const std::string& broker, bool hidden) {
  using enum engine::Corrections::Reading;
  const MutexLock lock(mutex_);
  if (const auto found = surveys_.find(broker);
      found != surveys_.end() && !found->second.is_taken) {
    Survey& survey = found->second;
    survey.findings.reading = hidden || !survey.found_any ? kBlind : kWhole;
    tell_engine();
  }
}

// A broker that has shown a message can be read, so if it shows none next time it has lost them.
// Its connection therefore never counts as a short one, whose notices would not be repeated.
void Surveys::abandon(const std::string& broker) {
  const MutexLock lock(mutex_);
  const auto survey = surveys_.extract(broker);
  const bool is_readable = !survey.empty() && survey.mapped().found_any;
  sends_[broker].on_lost(is_readable ? kNever : host_.monotonic());
}

std::vector<Findings> Surveys::take(store::Position applied) {
  if (!has_news_) {
    return {};
  }
  std::vector<Findings> all;
  const MutexLock lock(mutex_);
  has_news_ = false;
  for (auto& [broker, survey] : surveys_) {
    const bool has_ended = survey.findings.reading != engine::Corrections::Reading::kUnfinished;
    if (survey.findings.messages.empty() && !has_ended) {
      continue;
    }
    if (applied < survey.began_at) {
      has_news_ = true;
      continue;
    }
    all.push_back(std::exchange(survey.findings, {.broker = broker}));
    survey.bytes = 0;
    survey.is_taken = survey.is_taken || has_ended;
  }
  return all;
}

bool Surveys::was_sent(const std::string& broker, std::string_view topic) const {
  const MutexLock lock(mutex_);
  const auto found = sends_.find(broker);
  return found != sends_.end() && found->second.was_sent(stable_hash(topic));
}

bool Surveys::was_sent_before(const std::string& broker, std::string_view topic) const {
  const MutexLock lock(mutex_);
  const auto found = sends_.find(broker);
  return found != sends_.end() && found->second.was_sent_before(stable_hash(topic));
}

void Surveys::close(const std::string& broker) {
  const MutexLock lock(mutex_);
  if (const auto found = surveys_.find(broker); found != surveys_.end() && found->second.is_taken) {
    sends_[broker].on_checked();
  }
}

void Surveys::tell_engine() {
  if (!has_news_.exchange(true)) {
    host_.wake(host::Worker::kEngine);
  }
}

}  // namespace weir::retained
