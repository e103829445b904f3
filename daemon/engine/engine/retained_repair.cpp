// What a broker should retain, and the messages that make it so.
#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/alert_board.h"
#include "engine/retained_notices.h"

namespace weir::engine {

// A step after the alert may have dropped or held back a later notice. The one that did get out
// is then untrue, and nothing is wanted.
std::optional<RetainedNotices::Wanted> RetainedNotices::wanted(std::size_t broker,
                                                               std::string_view topic) const {
  const Use* use = standing_use(broker, topic);
  if (use == nullptr ||
      use->owner.raised != has_announced_raise(*use->owner.handle, *use->owner.key)) {
    return std::nullopt;
  }
  return Wanted{use->hash, use->owner.raised, has_expired(*use)};
}

bool RetainedNotices::has_expired(const Use& use) const {
  const std::optional<Duration> expire = use.place->output->expire;
  return expire && world_.now.time() - use.at >= *expire;
}

bool RetainedNotices::is_used(std::size_t broker, std::string_view topic) const {
  return !users_of(broker, topic).empty();
}

void RetainedNotices::for_each_topic(std::size_t broker,
                                     const std::function<void(std::string_view)>& visit) const {
  std::string_view last;
  for (const auto& [its_broker, topic, id] : by_topic_) {
    if (its_broker == broker && std::exchange(last, topic) != topic) {
      visit(topic);
    }
  }
}

bool RetainedNotices::has_new_keys_for(std::size_t broker) const {
  return brokers_[broker].trust == Trust::kUnread && brokers_[broker].swept_keys < world_.keys_made;
}

bool RetainedNotices::may_miss_a_raise() const {
  return untraced_ && std::ranges::any_of(board_.handles(), [](const AlertHandle& handle) {
           return handle.count_raised() > 0;
         });
}

void RetainedNotices::doubt() { std::ranges::fill(brokers_, BrokerState{Trust::kDoubted}); }

void RetainedNotices::correct(std::size_t broker, const Corrections& corrections) {
  const auto place = std::ranges::find_if(
      places_, [&](const auto& entry) { return entry.second.output->broker() == broker; });
  if (place == places_.end()) {
    return;
  }
  std::set<std::string_view> suspects;
  for (const Correction& correction : corrections.topics) {
    const std::optional<Wanted> now = wanted(broker, correction.topic);
    if (correction.only_if_known) {
      suspects.insert(correction.topic);
    } else if ((now ? now->hash : 0) != correction.wanted) {
      continue;
    } else if (now && !now->expired) {
      restate(*standing_use(broker, correction.topic));
    } else {
      publish(place->second, correction.topic, "");
    }
  }
  if (!suspects.empty()) {
    erase_unused(broker, 0, [&](std::string_view topic) { return suspects.contains(topic); });
  }

  BrokerState& state = brokers_[broker];
  if (corrections.reading == Corrections::Reading::kWhole) {
    state = {};
  } else if (corrections.reading == Corrections::Reading::kBlind &&
             state.trust != Trust::kTrusted) {
    erase_unused(broker, state.swept_keys, [](std::string_view /*topic*/) { return true; });
    state = {Trust::kUnread, world_.keys_made};
  }
}

void RetainedNotices::restate(const Use& use) {
  if (!use.payload.empty()) {
    publish(*use.place, use.topic, use.payload, use.at);
    return;
  }
  Use& changed = uses_.at(id_of(use.owner, *use.place));
  ask(*use.owner.handle, *use.owner.key, Resend::kRepeat,
      [&](Publication& notice, const Place& place) {
        if (&place == use.place) {
          changed.hash = stable_hash(notice.payload);
          changed.owner.key->unsaved = true;
          publish(place, use.topic, notice.payload, use.at);
        }
        return false;
      });
}

// Erases the topics that the alarms of the keys after that number would use, but none does.
void RetainedNotices::erase_unused(std::size_t broker, std::uint64_t after_key,
                                   const std::function<bool(std::string_view)>& selects) {
  std::map<std::string, const Place*> topics;
  const auto collect = [&](Publication& notice, const Place& place) {
    if (place.output->broker() == broker && selects(notice.topic) &&
        !is_used(broker, notice.topic)) {
      topics.emplace(notice.topic, &place);
    }
    return false;
  };
  for (const AlertHandle& handle : board_.handles()) {
    std::list<Key>& keys = handle.pipeline().keys();
    for (auto key = keys.rbegin(); key != keys.rend() && key->number > after_key; ++key) {
      ask(handle, *key, Resend::kErase, collect);
    }
  }
  for (const auto& [topic, place] : topics) {
    publish(*place, topic, "");
  }
}

void RetainedNotices::ask(const AlertHandle& handle, Key& key, Resend resend, Diversion diversion) {
  if (handle.pipeline().quarantined()) {
    return;
  }
  const Arena::Scope scope(world_.arena);
  diversion_ = std::move(diversion);
  handle.resend(key, resend);
  diversion_ = nullptr;
}

}  // namespace weir::engine
