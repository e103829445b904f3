#include "engine/outlet.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "engine/key.h"
#include "engine/retained_notices.h"
#include "steps/fields.h"

namespace weir::engine {
namespace {

const Layout& reject_layout() {
  static const Layout layout = [] {
    Layout fields(Layout::Kind::kClosed);
    for (const std::string_view name : plan::kRejectFields) {
      fields.write(name, {});
    }
    return fields;
  }();
  return layout;
}

Fingerprint alarm_of(std::string_view pipeline, const Record& record, const Layout& layout,
                     std::span<const Value> key) {
  std::string key_id;
  for (const Value value : key) {
    append_key_id(key_id, value);
  }
  const std::optional<Slot> slot = layout.find("alert");
  const Value alert = slot && *slot < record.slots.size() ? record.slots[*slot] : Value();
  return Fingerprint().with(pipeline).with(key_id).with(alert.is(Type::kText) ? alert.as_text()
                                                                              : "");
}

}  // namespace

void Outlet::publish(std::span<const plan::Output> outputs, const Record& record,
                     const Layout& layout, std::span<const Value> key, Resend resend) {
  const Arena::Scope scope(world_.arena);
  const expr::Frame frame{record, world_.arena};
  const bool is_notice = record.header.has(kNotice);
  std::string& topic = world_.topic_text;
  std::string& payload = world_.payload_text;
  for (const plan::Output& output : outputs) {
    const bool retain = output.retain().value_or(is_notice);
    if ((resend != Resend::kNone && !retain) ||
        (output.table() != nullptr && record.header.has(kPartial))) {
      continue;
    }
    topic.clear();
    output.topic.render(frame, topic);
    if (const Status valid = check_topic(topic); !valid) {
      count(Drop::kBadTopic, topic, valid.error().message);
      if (&layout != &reject_layout()) {
        reject(Drop::kBadTopic, record.topic,
               to_json(steps::fields_of(record, layout, frame.arena)));
      }
      continue;
    }
    payload.clear();
    const bool is_json = !output.payload && resend != Resend::kErase;
    if (is_json) {
      JsonWriter(payload).value(steps::fields_of(record, layout, world_.arena));
    } else if (resend != Resend::kErase) {
      output.payload->render(frame, payload);
    }
    Publication publication{name_,
                            world_.plan.brokers[output.broker()],
                            output,
                            topic,
                            payload,
                            is_json,
                            is_notice,
                            retain,
                            world_.stamp(),
                            record.header,
                            key};
    if (is_notice && retain && !world_.retained->admit(publication, record, layout, resend)) {
      continue;
    }
    ++world_.published;
    // The history is to have every command.
    publication.is_command = record.header.has(kCommand) && output.table() == nullptr;
    if (is_notice) {
      publication.alarm =
          alarm_of(name_, record, layout, key).with(&output - outputs.data()).bits();
    } else if (publication.is_command) [[unlikely]] {
      // A reload may move an output in its list, and a pipeline may merge several switches.
      publication.alarm = alarm_of(name_, record, layout, key)
                              .with(output.topic.text())
                              .with(record.source)
                              .with(output.payload ? output.payload->text() : "")
                              .bits();
    }
    world_.sink.publish(publication);
  }
}

void Outlet::tap(const Record& record, const Layout& layout) {
  const Arena::Scope scope(world_.arena);
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("time").time(record.header.time());
  json.key("topic").text(record.topic);
  json.key("record").value(steps::fields_of(record, layout, world_.arena));
  json.end_object();
  world_.sink.tapped(name_, text);
}

void Outlet::drop(Drop reason, std::string_view topic, std::string_view payload,
                  std::string_view cause) {
  count(reason, topic, cause);
  if (!is_kept(reason)) {
    reject(reason, topic, payload);
  }
}

void Outlet::drop(Drop reason, const Record& record, const Layout& layout, std::string_view cause) {
  const bool is_payload = !record.header.has(kResult | kNotice) && !world_.payload.empty() &&
                          !world_.payload_is_batch &&
                          record.header.sequence >= world_.payload_sequence;
  if (is_payload || rejects_.empty() || is_kept(reason)) {
    drop(reason, record.topic, world_.payload, cause);
  } else {
    drop(reason, record.topic, to_json(steps::fields_of(record, layout, world_.arena)), cause);
  }
}

void Outlet::warn(std::string_view message) {
  world_.sink.warn(fmt::format("{} {}: {}", kind_, name_, message));
}

void Outlet::count(Drop reason, std::string_view topic, std::string_view cause) {
  if (world_.tracer != nullptr) {
    world_.tracer->dropped(name_, reason, topic, cause, world_.stamp().wall);
  }
  ++drops_counted_;
  const std::uint64_t total = ++drops_[reason];
  std::optional<Time>& logged_at = logged_at_[static_cast<std::size_t>(reason)];
  // A flaw that never ends is logged ever more rarely, down to once an hour.
  const Duration pause = total < 1000 ? kMinute : kHour;
  if (logged_at && world_.now.time() - *logged_at < pause) {
    return;
  }
  logged_at = world_.now.time();
  warn(fmt::format("{} ({} so far){}{}{}{}", name_of(reason), total, topic.empty() ? "" : " on ",
                   printable(topic), cause.empty() ? "" : ": ", cause));
}

void Outlet::reject(Drop reason, std::string_view topic, std::string_view payload) {
  std::array<Value, plan::kRejectFields.size()> slots = {Value::text(name_of(reason)),
                                                         Value::text(topic), Value::text(payload)};
  const Time wall = world_.stamp().wall;
  const Record record{
      .header = {.moment = Moment::at(wall), .arrival = wall}, .topic = topic, .slots = slots};
  publish(rejects_, record, reject_layout());
}

void Outlet::save(ByteWriter& out) const {
  out.count(drops_.counts.size());
  for (const std::uint64_t count : drops_.counts) {
    out.u64(count);
  }
}

void Outlet::restore(ByteReader& in) {
  const std::size_t saved = in.count(sizeof(std::uint64_t));
  for (std::size_t i = 0; i < saved; ++i) {
    const std::uint64_t count = in.u64();
    if (i < drops_.counts.size()) {
      drops_.counts[i] = count;
    }
  }
}

}  // namespace weir::engine
