#include "notify/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "base/value_text.h"
#include "notify/notice.h"

namespace weir::notify {
namespace {

constexpr std::size_t kLongestText = 1000;
constexpr std::size_t kLongestLine = 300;
constexpr std::size_t kLongestTitle = 150;

// Control characters and broken UTF-8 become spaces. The limit counts characters.
std::string one_line(std::string_view text, std::size_t limit) {
  constexpr std::string_view kCut = "...";
  std::string line;
  std::size_t cut_at = 0;
  for (std::size_t characters = 0; !text.empty(); ++characters) {
    if (characters == limit) {
      return line.substr(0, cut_at).append(kCut);
    }
    cut_at = characters + kCut.size() <= limit ? line.size() : cut_at;
    const std::size_t length = utf8_length(text);
    const auto first = static_cast<unsigned char>(text.front());
    line += length == 0 || first < ' ' || first == 0x7f ? " " : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return line;
}

std::size_t characters_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(
      text, [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) != 0x80U; }));
}

std::string capitalised(plan::Severity severity) {
  std::string name(name_of(severity));
  name.front() = static_cast<char>(name.front() - 'a' + 'A');
  return name;
}

// A notice with a `reason` was caused by no reading, so its `message` quotes an old one.
std::string what_happened(const Occurrence& occurrence, Value notice) {
  const AlarmName name = occurrence.track->name();
  std::string text = fmt::format("{}{}{}", name.alert, name.label.empty() ? "" : " ", name.label);
  const std::string_view reason = text_of(notice, "reason");
  if (reason == "no_data") {
    return text + ": no data";
  }
  if (const std::string_view message = text_of(notice, "message");
      reason.empty() && !message.empty()) {
    // The key of Weir's own alert would only repeat its message, in code.
    return fmt::format("{}: {}", name.alert == plan::kOwnAlert ? "Weir" : text, message);
  }
  return text;
}

std::string line_of(const Occurrence& occurrence, std::size_t addressee) {
  const bool is_new = occurrence.is_new_to(addressee);
  if (!occurrence.is_cleared()) {
    return fmt::format("{}{}: {}",
                       is_new ? capitalised(occurrence.severity)
                              : fmt::format("Still {}", name_of(occurrence.severity)),
                       occurrence.chatters ? " (comes and goes)" : "",
                       what_happened(occurrence, occurrence.raise.get()));
  }
  const std::string_view reason = text_of(occurrence.clear.get(), "reason");
  // Without this, a clear after the line of a later raise would read as the end of that.
  const bool is_back = &occurrence != &occurrence.track->occurrences.back() &&
                       !occurrence.track->occurrences.back().is_cleared();
  return fmt::format(
      "{}{}{}: {}", is_new ? capitalised(occurrence.severity) + ", then cleared" : "Cleared",
      reason.empty() ? "" : fmt::format(" ({})", reason), is_back ? ", but raised again" : "",
      what_happened(occurrence, (is_new ? occurrence.raise : occurrence.clear).get()));
}

// Each alarm once: the new, then the cleared, then the open.
std::vector<const Occurrence*> in_reading_order(const Contents& contents) {
  std::vector<const Occurrence*> alarms = contents.fresh;
  for (const auto* list : {&contents.cleared, &contents.open}) {
    std::ranges::copy_if(*list, std::back_inserter(alarms), [&](const Occurrence* each) {
      return !each->is_new_to(contents.addressee);
    });
  }
  return alarms;
}

}  // namespace

std::string group_label(const Group& group) {
  std::vector<std::string> values;
  for (const Member& field : group.fields.get().as_map()) {
    if (!field.value.is_null()) {
      values.push_back(to_text(field.value));
    }
  }
  return fmt::to_string(fmt::join(values, "/"));
}

std::string message_title(const Group& group, const Contents& contents) {
  std::string title = contents.reminder > 0 ? fmt::format("Reminder {}: ", contents.reminder) : "";
  if (contents.open.size() + contents.cleared.size() == 1) {
    title += line_of(*in_reading_order(contents).front(), contents.addressee);
    return one_line(title, kLongestTitle);
  }
  std::vector<std::string> counts;
  for (const auto& [list, name] : {std::pair{&contents.fresh, "new"},
                                   {&contents.cleared, "cleared"},
                                   {&contents.open, "open"}}) {
    if (!list->empty()) {
      counts.push_back(fmt::format("{} {}", list->size(), name));
    }
  }
  const std::string label = group_label(group);
  title += fmt::format("{}: {}{}{}",
                       contents.open.empty() ? "Cleared" : capitalised(contents.severity()),
                       fmt::join(counts, ", "), label.empty() ? "" : " in ", label);
  return one_line(title, kLongestTitle);
}

std::string message_text(const Contents& contents) {
  const std::vector<const Occurrence*> alarms = in_reading_order(contents);
  const auto rest = [](std::size_t count) {
    return count == 0 ? "" : fmt::format("\nand {} more", count);
  };
  std::string text;
  for (std::size_t i = 0; i < alarms.size(); ++i) {
    const std::string longer = text + (i == 0 ? "" : "\n") +
                               one_line(line_of(*alarms[i], contents.addressee), kLongestLine);
    if (characters_in(longer) + rest(alarms.size() - i - 1).size() > kLongestText) {
      return text + rest(alarms.size() - i);
    }
    text = longer;
  }
  return text;
}

}  // namespace weir::notify
