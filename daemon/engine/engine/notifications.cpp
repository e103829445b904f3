#include "engine/notifications.h"

#include <algorithm>

#include "engine/dry_run.h"
#include "engine/graph.h"
#include "notify/conditions.h"
#include "notify/describe.h"
#include "steps/fields.h"

namespace weir::engine {
namespace {

// Nothing unless its raise has been announced, and its clear has not.
std::optional<notify::Attention> attention_to(AlertHandle& handle, const Key& key) {
  const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
  if (occurrence == nullptr || !occurrence->announced_raised()) {
    return std::nullopt;
  }
  return notify::Attention{occurrence->acknowledged.has_value(), handle.is_held_back(key)};
}

Value notice_as_map(const AlertHandle& handle, const Record& notice, Arena& arena) {
  const plan::Step& step = handle.pipeline().plan().steps[handle.step()];
  const std::span<const Layout::Field> fields = std::get<plan::Alerts>(step.work).output->fields();
  // Later steps may add slots to that layout, which are no part of the notice.
  const std::span<Member> members =
      arena.allocate<Member>(handle.pipeline().plan().key.size() + plan::kNoticeFields.size());
  std::size_t count = 0;
  for (std::size_t slot = 0; slot < members.size(); ++slot) {
    if (!notice.slots[slot].is_absent() && fields[slot].name != "reminder") {
      members[count++] = {fields[slot].name, notice.slots[slot]};
    }
  }
  return Value::map(members.first(count));
}

bool is_reminder(const AlertHandle& handle, const Key& key) {
  return handle.alarm(key).occurrence()->reminders > 0;
}

}  // namespace

Notifications::Notifications(World& world, AlertRegistry& board)
    : world_(world), board_(board), failing_(world.plan.contacts.size()) {
  for (const plan::Contact& contact : world.plan.contacts) {
    outlets_.emplace_back(world, "contact", contact.name, std::span<const plan::Output>());
  }
  notify::Surroundings& around = *this;
  for (const plan::Policy& policy : world.plan.policies) {
    dispatchers_.emplace_back(world.plan, policy, around);
  }
  world.notifications = dispatchers_.empty() ? nullptr : this;
}

void Notifications::begin() {
  const expr::ScheduleScope schedules(world_.schedules);
  std::ranges::for_each(dispatchers_, &notify::Dispatcher::begin);
  update_due();
}

void Notifications::announced(AlertHandle& handle, const Key& key, const Record& notice) {
  if (is_reminder(handle, key)) {
    return;
  }
  const Arena::Scope scope(world_.arena);
  const expr::ScheduleScope schedules(world_.schedules);
  const std::string label = key_label(key.values.values());
  const Value fields = notice_as_map(handle, notice, world_.arena);
  const notify::Attention attention = attention_to(handle, key).value_or(notify::Attention());
  for (notify::Dispatcher& dispatcher : dispatchers_) {
    dispatcher.announce({handle.alert().name, key.id(), label}, fields, attention);
  }
  update_due();
}

void Notifications::look_at(const AlertHandle& handle, std::optional<std::string> key_id) {
  looks_.emplace(handle.alert().name, std::move(key_id));
  update_due();
}

void Notifications::look_at_all() {
  looks_at_all_ = !dispatchers_.empty();
  update_due();
}

void Notifications::reconcile() {
  if (dispatchers_.empty()) {
    return;
  }
  follow_duty();  // An edit may have changed a schedule that a `where` reads.
  const expr::ScheduleScope schedules(world_.schedules);
  for (AlertHandle& handle : board_.handles()) {
    for (Key& key : handle.pipeline().keys()) {
      offer_known_alarm(handle, key);
    }
  }
  look_at_all();
}

void Notifications::offer_known_alarm(AlertHandle& handle, Key& key) {
  const std::optional<notify::Attention> attention = attention_to(handle, key);
  if (!attention) {
    return;
  }
  const std::string label = key_label(key.values.values());
  const notify::AlarmName name{handle.alert().name, key.id(), label};
  const Arena::Scope scope(world_.arena);
  const Run run(handle.pipeline(), key);
  DryRun capture(run, [&](const Record& notice) {
    const Value fields = notice_as_map(handle, notice, world_.arena);
    for (notify::Dispatcher& dispatcher : dispatchers_) {
      if (!dispatcher.knows_as_raised(name)) {
        dispatcher.announce(name, fields, *attention);
      }
    }
  });
  handle.alarm(key).repeat_notice(capture);
}

void Notifications::follow_duty() {
  const expr::ScheduleScope schedules(world_.schedules);
  std::ranges::for_each(dispatchers_, &notify::Dispatcher::follow_duty);
  update_due();
}

void Notifications::set_failing(std::size_t contact, bool failing) {
  failing_[contact] = failing;
  follow_duty();
}

void Notifications::quarantine(const std::set<std::string>& names) {
  const expr::ScheduleScope schedules(world_.schedules);
  for (notify::Dispatcher& dispatcher : dispatchers_) {
    dispatcher.set_quarantined(names.contains(notify::quarantine_name(dispatcher.policy())));
  }
  update_due();
}

void Notifications::hold_messages() {
  held_since_ = dispatchers_.empty() ? kNever : world_.now.time();
  update_due();
}

void Notifications::update_due() {
  Time due = looks_at_all_ || !looks_.empty() ? world_.now.time() : shifted(held_since_, 1);
  for (const notify::Dispatcher& dispatcher : dispatchers_) {
    due = std::min(due, dispatcher.due(quiet_until_));
  }
  due_ = due == kNever ? Moment::never() : Moment::at(std::max(due, world_.now.time()));
}

void Notifications::fire(Time input) {
  const expr::ScheduleScope schedules(world_.schedules);
  if (held_since_ < world_.now.time()) {
    held_since_ = kNever;
    quiet_until_ = input;
  }
  take_looks();
  for (notify::Dispatcher& dispatcher : dispatchers_) {
    dispatcher.fire(quiet_until_);
  }
  update_due();
}

void Notifications::take_looks() {
  for (const auto& [alert, key_id] : std::exchange(looks_, {})) {
    AlertHandle& handle = *board_.find(alert);
    if (!key_id) {
      for (const Key& key : handle.pipeline().keys()) {
        look_at_key(handle, key);
      }
    } else if (const Key* key = handle.pipeline().find(*key_id)) {
      look_at_key(handle, *key);
    }
  }
  if (!std::exchange(looks_at_all_, false)) {
    return;
  }
  for (notify::Dispatcher& dispatcher : dispatchers_) {
    dispatcher.review([&](const notify::AlarmName& name) {
      AlertHandle* handle = board_.find(name.alert);
      const Key* key = handle != nullptr ? handle->pipeline().find(name.key_id) : nullptr;
      return key != nullptr ? attention_to(*handle, *key) : std::nullopt;
    });
  }
}

void Notifications::look_at_key(AlertHandle& handle, const Key& key) {
  if (const std::optional<notify::Attention> attention = attention_to(handle, key)) {
    for (notify::Dispatcher& dispatcher : dispatchers_) {
      dispatcher.set_attention({handle.alert().name, key.id()}, *attention);
    }
  }
}

// It is queued like a notice, and the messages of one group like the notices of one alarm.
bool Notifications::publish(const notify::Message& message, const plan::Output& output) {
  const Arena::Scope scope(world_.arena);
  const plan::Contact& contact = world_.plan.contacts[message.contact];
  const expr::Frame frame{message.record, world_.arena};
  std::string topic;
  output.topic.render(frame, topic);
  if (const Status valid = check_topic(topic); !valid) {
    outlets_[message.contact].drop(Drop::kBadTopic, topic, "", valid.error().message);
    return false;
  }
  std::string payload;
  if (output.payload) {
    output.payload->render(frame, payload);
  } else {
    payload = to_json(steps::fields_of(message.record, *world_.plan.message_layout, world_.arena));
  }
  const Fingerprint series = Fingerprint()
                                 .with(contact.name)
                                 .with(key_label(message.thread))
                                 .with(&output - contact.outputs.data());
  ++world_.published;
  world_.sink.publish({.origin = contact.name,
                       .broker = world_.plan.brokers[output.broker()],
                       .output = output,
                       .topic = topic,
                       .payload = payload,
                       .is_json = !output.payload,
                       .is_notice = true,
                       .retain = output.retain().value_or(false),
                       .at = now(),
                       .record = message.record.header,
                       .key = message.thread,
                       .alarm = series.bits()});
  return true;
}

bool Notifications::send(const notify::Message& message) {
  const std::vector<plan::Output>& outputs = world_.plan.contacts[message.contact].outputs;
  bool is_sent = outputs.empty();
  for (const plan::Output& output : outputs) {
    is_sent = publish(message, output) || is_sent;
  }
  if (!is_sent) {
    return false;
  }
  const auto fields = std::to_array<Member>({{"notify", message.field("notify")},
                                             {"contact", message.field("contact")},
                                             {"severity", message.field("severity")},
                                             {"message", message.field("title")},
                                             {"alert_ids", Value::list(message.alert_ids)},
                                             {"reminder", message.field("reminder")}});
  const LogEvent event{now().wall, "notified", fields};
  world_.sink.log(event);
  if (world_.tracer != nullptr) {
    world_.tracer->notified(event);
  }
  return true;
}

void Notifications::save(Save what, StateSink& rows) {
  if (failing_.empty()) {
    return;
  }
  std::string bytes;
  ByteWriter out(bytes);
  out.i64(held_since_);
  out.count(failing_.size());
  for (std::size_t i = 0; i < failing_.size(); ++i) {
    out.text(world_.plan.contacts[i].name);
    out.flag(failing_[i]);
  }
  rows.put(RowName{RowKind::kNotify}.text(), bytes);
  for (notify::Dispatcher& dispatcher : dispatchers_) {
    const auto store = [&](std::string_view part, std::optional<std::string_view> row) {
      const std::string name = RowName{RowKind::kNotify, dispatcher.policy().name, part}.text();
      if (row) {
        rows.put(name, *row);
      } else {
        rows.erase(name);
      }
    };
    dispatcher.save(what == Save::kAll, store);
  }
}

bool Notifications::restore(const RowName& name, std::string_view bytes) {
  if (!name.owner.empty()) {
    const auto found = std::ranges::find_if(
        dispatchers_, [&](const auto& each) { return each.policy().name == name.owner; });
    return found == dispatchers_.end() || found->restore(name.part, bytes);
  }
  const std::vector<plan::Contact>& contacts = world_.plan.contacts;
  ByteReader in(bytes);
  const Time held_since = in.time();
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto contact = std::ranges::find(contacts, in.text(), &plan::Contact::name);
    const bool failing = in.flag();
    if (contact != contacts.end()) {
      failing_[static_cast<std::size_t>(contact - contacts.begin())] = failing;
    }
  }
  held_since_ = in.ok() ? held_since : kNever;
  return in.ok();
}

void Notifications::add_to(Stats& stats) const {
  for (const notify::Dispatcher& dispatcher : dispatchers_) {
    const notify::Counts& counts = dispatcher.counts();
    stats.policies.push_back(
        {dispatcher.policy().name, counts.dropped, counts.abridged, dispatcher.quarantined()});
  }
  for (std::size_t i = 0; i < outlets_.size(); ++i) {
    stats.contacts.push_back({world_.plan.contacts[i].name, outlets_[i].drops()});
  }
}

void Notifications::describe(JsonWriter& json) const {
  json.begin_list();
  for (const notify::Dispatcher& dispatcher : dispatchers_) {
    notify::describe(dispatcher, json);
  }
  json.end_list();
}

std::vector<std::string> Notifications::explain(std::string_view alert,
                                                std::string_view label) const {
  std::vector<std::string> sentences;
  bool is_taken = false;
  for (const notify::Dispatcher& dispatcher : dispatchers_) {
    notify::explain(dispatcher, alert, label, sentences);
    is_taken = is_taken || dispatcher.policy().takes(alert);
  }
  if (sentences.empty() && !dispatchers_.empty()) {
    sentences.emplace_back(is_taken ? "Nobody was told, as it has announced no raise of late."
                                    : "Nobody is told, as no policy under `notify` takes it.");
  }
  return sentences;
}

void Engine::set_failing(Stamp now, std::size_t contact, bool failing) {
  graph_->move_to(now);
  graph_->notifications.set_failing(contact, failing);
  graph_->settle();
}

void Engine::hold_messages() { graph_->notifications.hold_messages(); }

const Notifications& Engine::notifications() const { return graph_->notifications; }

}  // namespace weir::engine
