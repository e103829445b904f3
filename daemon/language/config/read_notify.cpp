// The sections `contacts` and `notify`.
#include <fmt/core.h>

#include "config/readers.h"
#include "config/values.h"

namespace weir::config {
namespace {

// A contact is read as the value of this key, which also sets its queues apart from a pipeline's.
constexpr auto kContactKeys =
    std::to_array<Key>({nested("contact", kSections, kOutputSection, "Where its messages go")});
constexpr Keys kContactSection{"contact", "a contact", kContactKeys, "contact"};

constexpr auto kGroupKeys = std::to_array<Key>({
    safe({"by", kTexts, "alert", "Fields of the notice, or else of its `data`"}),
    safe({"wait", kDuration, "30s", "From the first news for a contact to its message"}),
    safe({"every", kDuration, "5m", "The least time between two messages to a contact"}),
});
constexpr Keys kGroupSection{"group", "a policy's group", kGroupKeys};

constexpr auto kRouteKeys = std::to_array<Key>({
    safe({"contact", kText, "", "The name of one of `contacts`"}),
    safe({"after", kDuration, "0", "How long an alarm must have gone unacknowledged"}),
    safe({"where", kExpression, "", "A condition on the notice"}),
    safe({"during", kTexts, "", "Schedules in which it is on duty; by default always"}),
    safe({"except", kTexts, "", "Schedules in which it is not"}),
});
constexpr Keys kRouteSection{.name = "route",
                             .what = "an entry of `to`",
                             .keys = kRouteKeys,
                             .required = "contact",
                             .shorthand = "contact"};

constexpr auto kPolicyKeys = std::to_array<Key>({
    safe({"alerts", kTexts, "", "The alerts that it takes; by default all, with Weir's own"}),
    safe({"where", kExpression, "", "A condition on the notice"}),
    safe(nested("group", kSection, kGroupSection, "Which alarms share messages, and how often")),
    safe(nested("to", kSections, kRouteSection, "Who is told, and when")),
    safe({"repeat", kPeriod, "", "Reminds a contact of unacknowledged alarms after this long"}),
    safe({"chatter", kDuration, "1h",
          "An alarm that comes back within this must stay clear as long"}),
    safe({"link", kText, "", "The console's address, for a link in each message"}),
});

std::vector<plan::draft::Name> read_listed_names(const Section& section, std::string_view key) {
  std::vector<plan::draft::Name> names;
  for (const Node* item : section.scalars(key)) {
    names.push_back({item->text, item->id});
  }
  return names;
}

// An empty list would otherwise mean the opposite of what it says.
std::vector<plan::draft::Name> read_some_names(const Section& section, std::string_view key) {
  if (section.has(key) && section.items(key).empty()) {
    section.refuse(key, "cannot be an empty list", "leave the key out, or name something");
  }
  return read_listed_names(section, key);
}

void refuse_unfit_keys(const Node& output, Report& report) {
  for (const Node::Entry& entry : output.entries) {
    const std::string& key = entry.key->text;
    if (key == "expire") {
      report.error(*entry.key, "a contact has no `expire`", "its messages wait until they can go");
    } else if (key == "table" || key == "discovery") {
      report.error(*entry.key, fmt::format("a contact cannot have `{}`", key),
                   "give it a topic, or a plugin's output such as `webhook` or `email`");
    }
  }
}

void read_link(const Section& section, std::string& link) {
  section.read("link", link);
  if (!link.empty() && !link.starts_with("http://") && !link.starts_with("https://")) {
    section.refuse("link", "must start with http:// or https://");
  }
  link.erase(link.find_last_not_of('/') + 1);
}

}  // namespace

constexpr Keys kPolicySection{"policy", "a policy", kPolicyKeys, "to"};

std::vector<plan::draft::Contact> read_contacts(const Section& file,
                                                const plan::draft::Plan& plan) {
  const Section::Given* given = file.find("contacts");
  if (given == nullptr) {
    return {};
  }
  std::vector<plan::draft::Contact> contacts;
  for (const auto& [name, outputs] : given->value->entries) {
    check_name(*name, file.report());
    Node key = *name;
    key.text = kContactKeys.front().name;
    const Node wrapper{.kind = Node::Kind::kMap, .entries = {{&key, outputs}}};
    const Section section(wrapper, kContactSection, file.report(), name);
    contacts.push_back({{name->text, name->id}, read_outputs(section, key.text, plan)});
    for (const Node* output :
         outputs->is(Node::Kind::kList) ? outputs->items : std::vector{outputs}) {
      refuse_unfit_keys(*output, file.report());
    }
  }
  return contacts;
}

plan::draft::Policy read_policy(const Section& section) {
  plan::draft::Policy policy{.settings = {.name = section.title().text},
                             .origin = section.title().id,
                             .alerts = read_some_names(section, "alerts"),
                             .where = section.code("where")};
  section.read("repeat", policy.settings.repeat);
  section.read("chatter", policy.settings.chatter);
  read_link(section, policy.settings.link);
  for (const Section& group : section.sections("group")) {
    group.read("wait", policy.settings.wait);
    group.read("every", policy.settings.every);
    if (group.has("by")) {
      policy.group_by = read_listed_names(group, "by");
    }
  }
  for (const Section& entry : section.sections("to")) {
    const std::optional<std::string> contact = entry.text("contact");
    plan::draft::Route route{.contact = {contact.value_or(""), entry.origin("contact")},
                             .where = entry.code("where"),
                             .during = read_some_names(entry, "during"),
                             .except = read_listed_names(entry, "except")};
    entry.read("after", route.after);
    if (contact) {
      policy.routes.push_back(std::move(route));
    }
  }
  return policy;
}

}  // namespace weir::config
