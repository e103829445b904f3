#include "notify/message.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/deep_copy.h"
#include "notify/notice.h"
#include "notify/wording.h"

namespace weir::notify {
namespace {

bool is_listed_before(const Occurrence* left, const Occurrence* right) {
  return std::tie(right->severity, left->seen, left->number) <
         std::tie(left->severity, right->seen, right->number);
}

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view kUnreserved =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
  std::string encoded;
  for (const char c : text) {
    if (kUnreserved.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned>(static_cast<unsigned char>(c)));
    }
  }
  return encoded;
}

// The page of its only alarm, or else the overview.
std::string link_of(const plan::Policy& policy, const Contents& contents) {
  const Track* first = (contents.open.empty() ? contents.cleared : contents.open).front()->track;
  const auto is_first = [&](const Occurrence* each) { return each->track == first; };
  if (!std::ranges::all_of(contents.open, is_first) ||
      !std::ranges::all_of(contents.cleared, is_first)) {
    return policy.link + "/#/";
  }
  return fmt::format("{}/#/alarm/{}/{}", policy.link, percent_encoded(first->name().alert),
                     percent_encoded(first->label));
}

// A clear bears the id under which this contact heard of the raise.
Value clear_for(const Occurrence& occurrence, std::size_t addressee, Arena& arena) {
  const Knowledge& known = occurrence.contacts[addressee];
  return known.told
             ? with_field(occurrence.clear.get(), "alert_id", Value::text(known.alert_id), arena)
             : occurrence.clear.get();
}

template <typename NoticeOf>
Value list_notices(std::span<const Occurrence* const> alarms, const NoticeOf& notice_of,
                   Arena& arena) {
  const std::span<Value> notices =
      arena.allocate<Value>(std::min(alarms.size(), Contents::kMostListed));
  std::ranges::transform(alarms.first(notices.size()), notices.begin(), notice_of);
  return Value::list(notices);
}

std::span<const Value> alert_ids_of(const Contents& contents, Arena& arena) {
  const std::span<Value> ids =
      arena.allocate<Value>(contents.open.size() + contents.cleared.size());
  std::size_t count = 0;
  for (const auto* list : {&contents.open, &contents.cleared}) {
    for (const Occurrence* each : *list) {
      if (contents.reminder > 0 || each->is_news_to(contents.addressee)) {
        ids[count++] = each->raise.get().member("alert_id");
      }
    }
  }
  return ids.first(count);
}

Record record_of(const plan::Policy& policy, std::string_view contact, const Group& group,
                 const Contents& contents, Time wall, Arena& arena) {
  const auto raise_of = [](const Occurrence* each) { return each->raise.get(); };
  const auto clear_of = [&](const Occurrence* each) {
    return clear_for(*each, contents.addressee, arena);
  };
  const auto text = [&](const std::string& made) { return Value::text(arena.copy(made)); };
  const std::array<Value, plan::kMessageFields.size()> fields = {
      Value::text(policy.name),
      Value::text(contact),
      group.fields.get(),
      Value::time(wall),
      policy.link.empty() ? Value() : text(link_of(policy, contents)),
      list_notices(contents.fresh, raise_of, arena),
      list_notices(contents.cleared, clear_of, arena),
      list_notices(contents.open, raise_of, arena),
      Value::integer(std::ssize(contents.fresh)),
      Value::integer(std::ssize(contents.cleared)),
      Value::integer(std::ssize(contents.open)),
      Value::text(name_of(contents.severity())),
      contents.reminder > 0 ? Value::integer(contents.reminder) : Value::absent(),
      text(message_title(group, contents)),
      text(message_text(contents))};
  const Record record{.header = {.moment = Moment::at(wall), .arrival = wall},
                      .slots = arena.allocate<Value>(fields.size())};
  std::ranges::copy(fields, record.slots.begin());
  return record;
}

}  // namespace

Value Message::field(std::string_view name) const {
  const auto* found = std::ranges::find(plan::kMessageFields, name);
  return record.slots[static_cast<std::size_t>(found - plan::kMessageFields.begin())];
}

Contents::Contents(const Group& group, std::size_t for_addressee) : addressee(for_addressee) {
  for (const auto& [number, member] : group.members) {
    const Knowledge& known = member->contacts[addressee];
    if (member->is_new_to(addressee)) {
      fresh.push_back(member);
    }
    if (known.owed || (known.told && !known.told_of_clear)) {
      (member->is_cleared() ? cleared : open).push_back(member);
    }
  }
  for (auto* list : {&fresh, &cleared, &open}) {
    const auto listed = static_cast<std::ptrdiff_t>(std::min(list->size(), kMostListed));
    std::partial_sort(list->begin(), list->begin() + listed, list->end(), is_listed_before);
  }
  reminder = fresh.empty() && cleared.empty() ? group.conversations[addressee].reminders + 1 : 0;
}

plan::Severity Contents::severity() const {
  return (open.empty() ? cleared : open).front()->severity;
}

plan::Severity Contents::highest() const {
  return cleared.empty() ? severity() : std::max(severity(), cleared.front()->severity);
}

Message make_message(const plan::Plan& plan, const plan::Policy& policy, const Group& group,
                     const Contents& contents, Time wall, Arena& arena) {
  const std::size_t contact = policy.contacts[contents.addressee];
  const std::span<const Member> fields = group.fields.get().as_map();
  const std::span<Value> thread = arena.allocate<Value>(fields.size() + 1);
  thread.front() = Value::text(policy.name);
  std::ranges::transform(fields, thread.begin() + 1, &Member::value);
  return {contact, record_of(policy, plan.contacts[contact].name, group, contents, wall, arena),
          thread, alert_ids_of(contents, arena)};
}

Record sample_message(std::string_view contact, Time wall, Arena& arena) {
  const std::string id = fmt::format("{:016x}", Fingerprint().with(wall).bits());
  const auto notice = std::to_array<Member>(
      {{"alert", Value::text("test")},
       {"state", Value::text("raised")},
       {"severity", Value::text("info")},
       {"alert_id", Value::text(id)},
       {"time", Value::time(wall)},
       {"since", Value::time(wall)},
       {"message", Value::text("This message from Weir tries a contact. Nothing is wrong.")},
       {"data", Value()}});
  Track track{.id = std::string("test") + '\0'};
  Occurrence occurrence{.track = &track, .contacts = {Knowledge{.owed = true}}};
  occurrence.take_raise(Value::map(notice));
  const Group group{.fields = KeptValue(Value::map(std::span(notice).first(1))),
                    .members = {{0, &occurrence}},
                    .conversations = {Conversation()}};
  const plan::Policy policy{.name = "test"};
  const Record record = record_of(policy, contact, group, Contents(group, 0), wall, arena);
  for (Value& slot : record.slots) {
    slot = slot.is_absent() ? slot : copy_into(arena, slot);
  }
  return record;
}

}  // namespace weir::notify
