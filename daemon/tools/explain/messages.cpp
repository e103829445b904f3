#include "explain/messages.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "control/protocol.h"
#include "explain/words.h"

namespace weir::explain {
namespace {

using LoggedMessages = std::vector<MessageLog::Entry>;

bool was_sent_before(const MessageLog::Entry& left, const MessageLog::Entry& right) {
  return std::tie(left.time, left.contact, left.title) <
         std::tie(right.time, right.contact, right.title);
}

LoggedMessages messages_only_in(LoggedMessages these, LoggedMessages others) {
  std::ranges::stable_sort(these, was_sent_before);
  std::ranges::stable_sort(others, was_sent_before);
  LoggedMessages only;
  std::ranges::set_difference(these, others, std::back_inserter(only), was_sent_before);
  return only;
}

}  // namespace

void MessageLog::add(const engine::LogEvent& event) {
  if (entries.size() == kMostMessages) {
    ++left_out;
    return;
  }
  const Value fields = Value::map(event.fields);
  entries.push_back({event.at, text_in(fields, "contact"), text_in(fields, "message"),
                     text_in(fields, "notify")});
}

void write_message_comparison(const MessageLog& before, const MessageLog& after, std::size_t limit,
                              JsonWriter& json) {
  const LoggedMessages added = messages_only_in(after.entries, before.entries);
  const LoggedMessages spared = messages_only_in(before.entries, after.entries);
  json.begin_object();
  control::write_count(json, "same", after.entries.size() - added.size());
  control::write_count(json, "added", added.size());
  control::write_count(json, "spared", spared.size());
  control::write_count(json, "left_out", before.left_out + after.left_out);
  json.key("changes").begin_list();
  auto next_added = added.begin();
  auto next_spared = spared.begin();
  for (std::size_t left = std::min(limit, added.size() + spared.size()); left > 0; --left) {
    const bool is_added = next_spared == spared.end() ||
                          (next_added != added.end() && next_added->time < next_spared->time);
    const MessageLog::Entry& entry = *(is_added ? next_added : next_spared)++;
    json.begin_object();
    json.key("change").text(is_added ? "added" : "spared");
    json.key("time").time(entry.time);
    json.key("notify").text(entry.policy);
    json.key("contact").text(entry.contact);
    json.key("title").text(entry.title);
    json.end_object();
  }
  json.end_list();
  json.end_object();
}

}  // namespace weir::explain
