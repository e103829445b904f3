// Keeps the uses in step with the notices that are published.
#include "engine/retained_notices.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "base/value_text.h"
#include "engine/alert_board.h"
#include "steps/fields.h"

namespace weir::engine {
namespace {

// A copy of a larger notice would double what its key takes in memory and in each snapshot.
constexpr std::size_t kLargestKeptNotice = 2048;

}  // namespace

RetainedNotices::RetainedNotices(World& world, AlertBoard& board)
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
    notice.retain = place.insists() || users_of(broker, notice.topic).empty();
    return true;
  }
  if (notice.payload.empty()) {
    return admit_erasure(notice, *owner, place) || resend != Resend::kErase;
  }

  const bool was_shared = users_of(broker, notice.topic).are_several();
  if (const auto last = uses_.find(id_of(*owner, place)); last != uses_.end()) {
    leave(last, notice.topic);
  }
  note(notice, *owner, place);
  if (!place.insists() && users_of(broker, notice.topic).are_several()) {
    notice.retain = false;
    if (!was_shared && standing_use(broker, notice.topic) == nullptr) {
      publish(place, notice.topic, "");
    }
  }
  return true;
}

// An alarm does not erase what may be another's notice.
bool RetainedNotices::admit_erasure(const Publication& notice, const Owner& owner,
                                    const Place& place) {
  const auto last = uses_.find(id_of(owner, place));
  const bool had_use = last != uses_.end();
  if (had_use) {
    leave(last, notice.topic);
  }
  return users_of(place.output->broker(), notice.topic).empty() || (had_use && place.insists());
}

void RetainedNotices::leave(Uses::iterator use, std::string_view next_topic) {
  const Use& last = use->second;
  if (last.owner.raised && last.topic != next_topic &&
      !users_of(last.place->output->broker(), last.topic).are_several()) {
    publish(*last.place, last.topic, "");
  }
  remove(use);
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
    const Users users = users_of(notice.output.broker(), notice.topic);
    if (users.empty() || users.are_several()) {
      return std::nullopt;
    }
    owner = uses_.at(std::get<UseId>(*users.first)).owner;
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
  insert({.owner = owner,
          .place = &place,
          .topic = std::string(notice.topic),
          .payload = std::string(keeps ? notice.payload : ""),
          .hash = stable_hash(notice.payload),
          .at = notice.at.steady,
          .order = world_.published});
  owner.key->unsaved = true;
}

void RetainedNotices::insert(Use use) {
  const UseId id = id_of(use.owner, *use.place);
  if (const auto [entry, is_new] = uses_.emplace(id, std::move(use)); is_new) {
    by_topic_.emplace(entry->second.place->output->broker(), entry->second.topic, id);
  }
}

void RetainedNotices::remove(Uses::iterator use) {
  use->second.owner.key->unsaved = true;
  by_topic_.erase({use->second.place->output->broker(), use->second.topic, use->first});
  uses_.erase(use);
}

void RetainedNotices::forget(const Key& key) {
  if (expected_.key == &key) {
    expected_ = {};
  }
  for (auto use = uses_.lower_bound({key.number});
       use != uses_.end() && use->first.key == key.number;) {
    remove(use++);
  }
}

void RetainedNotices::yield_to(const RetainedNotices& next) {
  for (auto use = uses_.begin(); use != uses_.end();) {
    const auto each = use++;
    if (!next.places_.contains(each->first.place)) {
      leave(each, "");
    }
  }
}

RetainedNotices::UseId RetainedNotices::id_of(const Owner& owner, const Place& place) {
  return {owner.key->number, owner.handle->alert().meaning.bits(), place.meaning};
}

bool RetainedNotices::has_announced_raise(const AlertHandle& handle, const Key& key) {
  const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
  return occurrence != nullptr && occurrence->announced_raised();
}

RetainedNotices::Users RetainedNotices::users_of(std::size_t broker, std::string_view topic) const {
  constexpr std::uint64_t kLast = std::numeric_limits<std::uint64_t>::max();
  return {by_topic_.lower_bound({broker, topic, UseId{}}),
          by_topic_.upper_bound({broker, topic, UseId{kLast, kLast, kLast}})};
}

bool RetainedNotices::Users::are_several() const {
  return !empty() && !std::get<UseId>(*first).same_alarm(std::get<UseId>(*std::prev(last)));
}

// The use whose notice the topic retains, if any.
const RetainedNotices::Use* RetainedNotices::standing_use(std::size_t broker,
                                                          std::string_view topic) const {
  const Users users = users_of(broker, topic);
  const bool shared = users.are_several();
  const Use* latest = nullptr;
  for (const auto& user : users) {
    const Use& use = uses_.at(std::get<UseId>(user));
    if ((!shared || use.place->insists()) && (latest == nullptr || use.order > latest->order)) {
      latest = &use;
    }
  }
  return latest;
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

}  // namespace weir::engine
