#include "engine/retained_notices.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/value_text.h"
#include "engine/alert_registry.h"
#include "steps/fields.h"

namespace weir::engine {
namespace {

// A copy of a larger notice would double what its key takes in memory and in each snapshot.
constexpr std::size_t kLargestKeptNotice = 2048;

bool has_announced_raise(const AlertHandle& handle, const Key& key) {
  const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
  return occurrence != nullptr && occurrence->announced_raised();
}

}  // namespace

RetainedNotices::RetainedNotices(World& world, AlertRegistry& board)
    : world_(world), board_(board), brokers_(world.plan.brokers.size()) {
  world.retained = this;
  for (const plan::Pipeline& pipeline : world.plan.pipelines) {
    for (const plan::Output& output : pipeline.outputs) {
      if (pipeline.retains_notices_on(output)) {
        const std::uint64_t meaning = Fingerprint()
                                          .with(world.plan.brokers[output.broker()].name)
                                          .with(output.topic.text())
                                          .bits();
        place_of_[&output] =
            &places_.try_emplace(meaning, Place{&pipeline, &output, meaning}).first->second;
      }
    }
  }
}

void RetainedNotices::connect() {
  for (const AlertHandle& handle : board_.handles()) {
    handles_[handle.alert().meaning.bits()] = &handle;
  }
}

void RetainedNotices::expect(const AlertHandle& handle, Key& key, std::uint64_t sequence) {
  expected_ = {&handle, &key, has_announced_raise(handle, key)};
  expected_sequence_ = sequence;
  expected_at_ = world_.now;
}

bool RetainedNotices::admit(Publication& notice, const Record& record, const Layout& layout,
                            Resend resend) {
  const auto found = place_of_.find(&notice.output);
  if (found == place_of_.end()) {
    return !diversion_;
  }
  const Place& place = *found->second;
  if (diversion_) {
    return diversion_(notice, place);
  }
  const std::optional<Owner> owner = owner_of(notice, record, layout);
  const std::size_t broker = place.output->broker();
  if (!owner) {
    untraced_ = true;
    notice.retain = place.insists() || !is_used(broker, notice.topic);
    return true;
  }
  if (notice.payload.empty()) {
    return admit_erasure(notice, *owner, place) || resend != Resend::kErase;
  }

  const bool was_shared = uses_.is_shared(broker, notice.topic);
  if (const Use* last = uses_.find(*owner, place)) {
    leave(*last, notice.topic);
  }
  note(notice, *owner, place);
  if (!place.insists() && uses_.is_shared(broker, notice.topic)) {
    notice.retain = false;
    if (!was_shared && uses_.standing(broker, notice.topic) == nullptr) {
      publish(place, notice.topic, "");
    }
  }
  return true;
}

// An alarm does not erase what may be another's notice.
bool RetainedNotices::admit_erasure(const Publication& notice, const Owner& owner,
                                    const Place& place) {
  const Use* last = uses_.find(owner, place);
  const bool had_use = last != nullptr;
  if (had_use) {
    leave(*last, notice.topic);
  }
  return !is_used(place.output->broker(), notice.topic) || (had_use && place.insists());
}

void RetainedNotices::leave(const Use& last, std::string_view next_topic) {
  if (last.owner.raised && last.topic != next_topic &&
      !uses_.is_shared(last.place->output->broker(), last.topic)) {
    publish(*last.place, last.topic, "");
  }
  uses_.remove(last);
}

// A notice that a step has held back is known by its fields, or else by its topic.
std::optional<RetainedNotices::Owner> RetainedNotices::owner_of(const Publication& notice,
                                                                const Record& record,
                                                                const Layout& layout) {
  if (expected_.key != nullptr && expected_sequence_ == record.header.sequence &&
      expected_at_ == world_.now) {
    return expected_;
  }
  const Value fields = steps::fields_of(record, layout, world_.arena);
  Owner owner{board_.find(to_text(fields.member("alert")))};
  if (owner.handle != nullptr) {
    std::string id;
    for (const plan::Assignment& field : owner.handle->pipeline().plan().key) {
      append_key_id(id, fields.member(field.name).present());
    }
    owner.key = owner.handle->pipeline().find(id);
  }
  if (owner.key == nullptr) {
    const Use* only = uses_.standing(notice.output.broker(), notice.topic);
    if (only == nullptr || uses_.is_shared(notice.output.broker(), notice.topic)) {
      return std::nullopt;
    }
    owner = only->owner;
  }
  const Value state = fields.member("state");
  owner.raised = state == Value::text("raised") || (state != Value::text("cleared") &&
                                                    has_announced_raise(*owner.handle, *owner.key));
  return owner;
}

void RetainedNotices::note(const Publication& notice, const Owner& owner, const Place& place) {
  const bool can_be_made_again =
      owner.handle->can_resend() && &owner.handle->pipeline().plan() == place.pipeline;
  const bool keeps = notice.payload.size() <= kLargestKeptNotice || !can_be_made_again;
  uses_.insert({.owner = owner,
                .place = &place,
                .topic = std::string(notice.topic),
                .payload = std::string(keeps ? notice.payload : ""),
                .hash = stable_hash(notice.payload),
                .at = notice.at.steady,
                .order = world_.published});
  owner.key->unsaved = true;
}

void RetainedNotices::forget(const Key& key) {
  if (expected_.key == &key) {
    expected_ = {};
  }
  uses_.forget(key);
}

void RetainedNotices::yield_to(const RetainedNotices& next) {
  for (const Use* use : uses_.all()) {
    if (!next.places_.contains(use->place->meaning)) {
      leave(*use, "");
    }
  }
}

void RetainedNotices::publish(const Place& place, std::string_view topic, std::string_view payload,
                              std::optional<Time> at) {
  const Time steady = at.value_or(world_.now.time());
  ++world_.published;
  world_.sink.publish({.origin = place.pipeline->name,
                       .broker = world_.plan.brokers[place.output->broker()],
                       .output = *place.output,
                       .topic = topic,
                       .payload = payload,
                       .is_json = !payload.empty() && !place.output->payload,
                       .is_notice = true,
                       .retain = true,
                       .at = {steady, steady + world_.wall_offset},
                       .is_upkeep = true});
}

// A step after the alert may have dropped or held back a later notice. The one that did get out
// is then untrue, and nothing is wanted.
std::optional<RetainedNotices::Wanted> RetainedNotices::wanted(std::size_t broker,
                                                               std::string_view topic) const {
  const Use* use = uses_.standing(broker, topic);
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
      restate(*uses_.standing(broker, correction.topic));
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
  Use& changed = *uses_.find(use.owner, *use.place);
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

void RetainedNotices::save(StateSink& rows) const {
  std::string bytes;
  ByteWriter out(bytes);
  out.flag(untraced_);
  out.count(brokers_.size());
  for (std::size_t broker = 0; broker < brokers_.size(); ++broker) {
    out.text(world_.plan.brokers[broker].name);
    out.choice(brokers_[broker].trust);
    out.u64(brokers_[broker].swept_keys);
  }
  rows.put(RowName{RowKind::kRetained}.text(), bytes);
}

bool RetainedNotices::restore(std::string_view bytes) {
  const std::vector<plan::Broker>& brokers = world_.plan.brokers;
  ByteReader in(bytes);
  untraced_ = in.flag();
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto broker = std::ranges::find(brokers, in.text(), &plan::Broker::name);
    const BrokerState state{in.choice(Trust::kUnread), in.u64()};
    if (broker != brokers.end()) {
      brokers_[static_cast<std::size_t>(broker - brokers.begin())] = state;
    }
  }
  restored_ = true;
  return in.ok();
}

// A use whose alert or output is gone is passed over.
void RetainedNotices::restore(Key& key, PieceReader& pieces) {
  uses_.restore(key, pieces, [&](std::uint64_t alert, std::uint64_t output, Use& use) {
    const auto handle = handles_.find(alert);
    const auto place = places_.find(output);
    if (place == places_.end() || handle == handles_.end() ||
        handle->second->pipeline().find(key.id()) != &key) {
      return false;
    }
    use.owner.handle = handle->second;
    use.place = &place->second;
    return true;
  });
}

void RetainedNotices::restored() {
  if (std::exchange(restored_, true)) {
    return;
  }
  for (const AlertHandle& handle : board_.handles()) {
    for (Key& key : handle.pipeline().keys()) {
      const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
      if (occurrence != nullptr && occurrence->announced) {
        ask(handle, key, Resend::kRepeat, [&](Publication& notice, const Place& place) {
          note(notice, expected_, place);
          return false;
        });
      }
    }
  }
  // An alarm cannot be asked what became of its notice in a later pipeline, or behind a throttle.
  untraced_ = std::ranges::any_of(places_, [&](const auto& entry) {
    return std::ranges::none_of(board_.handles(), [&](const AlertHandle& handle) {
      return handle.can_resend() && &handle.pipeline().plan() == entry.second.pipeline;
    });
  });
}

}  // namespace weir::engine
