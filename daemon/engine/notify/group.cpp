#include "notify/group.h"

#include <algorithm>
#include <numeric>

namespace weir::notify {
namespace {

// Often enough for the count of such failures to keep rising, so that `$weir` tells the others.
constexpr Duration kResendAfter = 20 * kSecond;

Time due_by_policy(const Conversation& conversation, const plan::Policy& policy) {
  const Time last_sent = conversation.last_sent;
  if (conversation.news_since == kNever) {
    const bool reminds = policy.repeat && conversation.unanswered > 0 && last_sent != kNever;
    return reminds ? last_sent + std::max(*policy.repeat, policy.every) : kNever;
  }
  const bool is_worse =
      std::any_of(conversation.news.begin() + static_cast<int>(conversation.last_severity) + 1,
                  conversation.news.end(), [](std::int64_t count) { return count > 0; });
  const Time gathered = conversation.news_since + policy.wait;
  return last_sent == kNever || is_worse ? gathered : std::max(gathered, last_sent + policy.every);
}

}  // namespace

std::int64_t Conversation::news_count() const {
  return std::accumulate(news.begin(), news.end(), std::int64_t{0});
}

Time Conversation::due(const plan::Policy& policy) const {
  const Time wanted = due_by_policy(*this, policy);
  return last_failed == kNever ? wanted : std::max(wanted, last_failed + kResendAfter);
}

void Group::count(const Occurrence& member, int sign) {
  for (std::size_t i = 0; i < conversations.size(); ++i) {
    Conversation& conversation = conversations[i];
    conversation.news.at(static_cast<std::size_t>(member.severity)) +=
        member.is_news_to(i) ? sign : 0;
    conversation.unanswered += member.reminds(i) ? sign : 0;
  }
}

bool Group::note_news(Time steady) {
  bool changed = false;
  for (Conversation& conversation : conversations) {
    const Time since =
        conversation.news_count() > 0 ? std::min(conversation.news_since, steady) : kNever;
    changed = changed || since != conversation.news_since;
    conversation.news_since = since;
  }
  return changed;
}

Time Group::next_due(const plan::Policy& policy, const Duty& duty) const {
  Time message = kNever;
  Time quiet_until = kFirstTime;
  for (std::size_t i = 0; i < conversations.size(); ++i) {
    const Conversation& conversation = conversations[i];
    if (duty.available[i]) {
      message = std::min(message, conversation.due(policy));
    }
    if (conversation.last_sent != kNever) {
      quiet_until = std::max(quiet_until, conversation.last_sent + policy.every);
    }
  }
  return members.empty() ? quiet_until : message;
}

}  // namespace weir::notify
