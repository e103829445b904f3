#include "cli/trace_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time_text.h"
#include "cli/table.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

Tone tone_of_line(std::string_view kind) {
  if (kind == "raised" || kind == "cleared") {
    return kind == "raised" ? Tone::kBad : Tone::kGood;
  }
  if (kind == "pending" || kind == "dropped") {
    return Tone::kWarning;
  }
  return kind == "held" || kind == "published" ? Tone::kFaint : Tone::kPlain;
}

Time moment_in(Value object, std::string_view name) {
  return read_time(object.member(name)).value_or(TimeReading{kNever}).time;
}

std::string shift_text(std::string_view verb, Time before, Time after) {
  if (before == kNever || after == kNever) {
    return after == kNever ? "would still be raised" : "would have cleared";
  }
  return fmt::format("{} {} {}", verb, explain::length_text(std::abs(after - before)),
                     after > before ? "later" : "sooner");
}

std::string difference_text(Value before, Value after) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  for (const std::string_view event : {"raised", "cleared"}) {
    if (before.member(event) != after.member(event)) {
      add(shift_text(event, moment_in(before, event), moment_in(after, event)));
    }
  }
  if (before.member("severity") != after.member("severity")) {
    add("was " + text_in(before, "severity"));
  }
  return text;
}

// Nothing if neither run has told anybody.
std::string message_changes_text(Value messages) {
  Table table({"MESSAGE", "TIME", "CONTACT", "POLICY", "TITLE"});
  for (const Value change : items_of(messages.member("changes"))) {
    const std::string name = text_in(change, "change");
    table.add({{name, name == "added" ? Tone::kBad : Tone::kGood},
               time_text(change.member("time")),
               text_in(change, "contact"),
               text_in(change, "notify"),
               text_in(change, "title")});
  }
  if (table.empty() && number_in(messages, "same") == 0) {
    return "";
  }
  const double left_out = number_in(messages, "left_out");
  return fmt::format(
      "\n{}{}Messages: {} added, {} spared, {} the same{}\n", table.render(),
      table.empty() ? "" : "\n", text_in(messages, "added"), text_in(messages, "spared"),
      text_in(messages, "same"),
      left_out > 0 ? fmt::format("; {:.0f} more were too many to compare", left_out) : "");
}

}  // namespace

std::string entry_text(Value entry, bool coloured) {
  const auto show = [&](const std::string& text, Tone tone) {
    return coloured ? paint(text, tone) : printable(text, text.size());
  };
  std::string text = show(fmt::format("{}  {} {}", explain::instant_text(moment_in(entry, "at")),
                                      text_in(entry, "origin"), text_in(entry, "key")),
                          Tone::kStrong) +
                     "\n";
  for (const Value line : items_of(entry.member("lines"))) {
    const std::string kind = text_in(line, "kind");
    const std::string step = text_in(line, "step");
    const std::string label = step.empty() && kind == "reading" ? kind : step;
    text += fmt::format("  {} {}\n", show(fmt::format("{:<12}", label), Tone::kFaint),
                        show(text_in(line, "text"), tone_of_line(kind)));
  }
  return text;
}

std::string comparison_text(Value comparison) {
  Table table({"CHANGE", "ALERT", "KEY", "SEVERITY", "RAISED", "CLEARED", "NOTE"});
  for (const Value change : items_of(comparison.member("changes"))) {
    const std::string name = text_in(change, "change");
    const Value shown = change.member(name == "gone" ? "before" : "after");
    const Tone tone = name == "new" ? Tone::kBad : Tone::kWarning;
    table.add({{name, name == "gone" ? Tone::kGood : tone},
               text_in(shown, "alert"),
               text_in(shown, "key"),
               text_in(shown, "severity"),
               time_text(shown.member("raised")),
               shown.member("cleared").is_null() ? "not yet" : time_text(shown.member("cleared")),
               name == "moved" ? difference_text(change.member("before"), shown)
                               : text_in(shown, "message")});
  }
  const double left_out = number_in(comparison, "left_out");
  return fmt::format(
             "{}{}Alerts: {} new, {} gone, {} moved, {} the same{}\n", table.render(),
             table.empty() ? "" : "\n", text_in(comparison, "new"), text_in(comparison, "gone"),
             text_in(comparison, "moved"), text_in(comparison, "same"),
             left_out > 0 ? fmt::format("; {:.0f} more were too many to compare", left_out) : "") +
         message_changes_text(comparison.member("messages"));
}

}  // namespace weir::cli
