#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/try_contact.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

std::string duty_table(Value policies) {
  Table table({"POLICY", "CONTACT", "DUTY", "UNTIL", "NOTES"});
  for (const Value policy : items_of(policies)) {
    for (const Value contact : items_of(policy.member("contacts"))) {
      const bool on_duty = contact.member("on_duty") == Value::boolean(true);
      const bool failing = contact.member("failing") == Value::boolean(true);
      table.add({text_in(policy, "notify"),
                 text_in(contact, "contact"),
                 {on_duty ? "on" : "off", on_duty ? Tone::kGood : Tone::kFaint},
                 time_text(contact.member("until")),
                 {failing ? "all its outputs are failing" : "", Tone::kBad}});
    }
  }
  return table.render();
}

std::string obstacle_text(Value waiting) {
  const std::string obstacle = text_in(waiting, "obstacle");
  if (obstacle == "failing") {
    return "until an output works";
  }
  if (waiting.member("contact").is_null()) {
    return "for the first who comes on duty";
  }
  return obstacle.empty() ? "" : "until it is on duty";
}

std::string waiting_table(Value policies) {
  Table table({"POLICY", "GROUP", "WAITING", ">ALARMS", "FOR", "UNTIL", "NOTES"});
  double left_out = 0;
  for (const Value policy : items_of(policies)) {
    const std::span<const Value> rows = items_of(policy.member("waiting"));
    left_out += number_in(policy, "waiting_count") - static_cast<double>(rows.size());
    for (const Value waiting : rows) {
      table.add({text_in(policy, "notify"), key_text(waiting.member("group")),
                 text_in(waiting, "what"), text_in(waiting, "alarms"), text_in(waiting, "contact"),
                 time_text(waiting.member("until")), obstacle_text(waiting)});
    }
  }
  if (table.empty()) {
    return "Nothing waits\n";
  }
  return table.render() + (left_out > 0 ? fmt::format("and {:.0f} more\n", left_out) : "");
}

std::string notify_page(Value result) {
  const Value policies = result.member("policies");
  if (items_of(policies).empty()) {
    return "The configuration has no policy under `notify`\n";
  }
  std::string page = duty_table(policies) + "\n" + waiting_table(policies);
  for (const Value policy : items_of(policies)) {
    if (const double dropped = number_in(policy, "dropped"); dropped > 0) {
      page += paint(fmt::format("{} has dropped {} for lack of room", text_in(policy, "notify"),
                                count_text(dropped, "cleared alarm")),
                    Tone::kWarning) +
              "\n";
    }
  }
  return page;
}

constexpr Positional kNotifyAction{.name = "ACTION",
                                   .help = "`test`, to send a real message and print the answer",
                                   .count = Positional::Count::kOptional};
constexpr Positional kNotifyContact{
    .name = "CONTACT", .help = "The contact to test", .count = Positional::Count::kOptional};

Exit run_notify(const Arguments& arguments) {
  if (const std::span<const std::string> action = arguments.values(kNotifyAction);
      !action.empty()) {
    const std::span<const std::string> contact = arguments.values(kNotifyContact);
    return action.front() == "test" && !contact.empty()
               ? try_contact(arguments, contact.front())
               : fail(Exit::kUsage, "write `weir notify`, or `weir notify test CONTACT`");
  }
  return show(arguments, ask_or_recall(arguments, control::request_line("notify")), notify_page);
}

}  // namespace

Command notify_command() {
  return {.name = "notify",
          .summary = "Show who is on duty, and what waits for whom and until when",
          .examples = {{"See who would be told", "weir notify"},
                       {"Send a contact a real message", "weir notify test on_call -c weir.yaml"}},
          .options = {kConfigOption, kEncodingOption, kStateDirOption, kJsonOption},
          .positionals = {kNotifyAction, kNotifyContact},
          .run = run_notify};
}

}  // namespace weir::cli
