#include <fmt/format.h>

#include <algorithm>

#include "base/value_text.h"
#include "config/plugin_options.h"
#include "config/read_plugins.h"
#include "config/readers.h"
#include "config/values.h"
#include "plugin/output.h"

namespace weir::config {
namespace {

using OutputKindPtr = std::shared_ptr<const plugin::OutputKind>;

bool is_foreign(const Node::Entry& entry) {
  return kOutputSection.find(entry.key->text) == nullptr &&
         kPluginOutputSection.find(entry.key->text) == nullptr;
}

// Plugins could give these names to their outputs before Weir had such keys, and so they win.
bool yields_to_plugins(const Node::Entry& entry) {
  return entry.key->text == "format" || entry.key->text == "units";
}

OutputKindPtr find_output_kind(std::string_view name, const Plugins& plugins) {
  for (const plugin::PluginPtr& each : plugins) {
    if (const auto found = each->outputs.find(name); found != each->outputs.end()) {
      return found->second;
    }
  }
  return nullptr;
}

void add_foreign_entries(const Node& outputs, const Plugins* loaded,
                         std::vector<Node::Entry>& found) {
  for (const Node* output : outputs.items) {
    add_foreign_entries(*output, loaded, found);
  }
  const auto kind = std::ranges::find_if(outputs.entries, [&](const Node::Entry& entry) {
    return loaded != nullptr && find_output_kind(entry.key->text, *loaded) != nullptr;
  });
  for (const Node::Entry& entry : outputs.entries) {
    const bool is_kind = kind != outputs.entries.end() && &*kind == &entry;
    if (is_foreign(entry) || (yields_to_plugins(entry) && (loaded == nullptr || is_kind))) {
      found.push_back(entry);
    }
  }
}

void check_options(const plugin::Destination& destination, const Node::Entry& written,
                   Report& report) {
  Arena arena;
  std::string warning;
  const auto prepared = plugin::prepare_options(destination, arena, &warning);
  if (!warning.empty()) {
    report.warn(*written.key, warning, "");
  }
  if (!prepared) {
    report_option_problems(prepared.error(), written, report);
  }
}

// Such as `$file/pump`, `$file:csv/pump` or `$file.rejects/pump`. No broker's name starts with `$`.
// It is stored with what is queued, so it depends on neither the output's place nor its options.
std::string queue_name(const plugin::OutputKind& kind, const Section& owner, std::string_view key,
                       const Section& output) {
  const std::optional<std::string> name = output.text("name");
  if (name && name->find('/') != std::string::npos) {
    output.refuse("name", "cannot hold a `/`");
  } else if (name) {
    check_name(*output.find("name")->value, output.report());
  }
  return fmt::format("${}{}{}/{}", kind.name, key == "to" ? "" : fmt::format(".{}", key),
                     name ? ":" + *name : "", owner.title().text);
}

void check_queue_is_free(const plugin::Destination& destination, const Section& output,
                         std::span<const plan::draft::Output> earlier) {
  const bool is_taken = std::ranges::any_of(earlier, [&](const plan::draft::Output& other) {
    const plan::PluginOutput* to = other.settings.plugin();
    return to != nullptr && to->destination->name == destination.name;
  });
  const std::string& kind = destination.kind->name;
  if (is_taken && output.has("name")) {
    output.refuse("name", fmt::format("is the same as that of an earlier `{}`", kind));
  } else if (is_taken) {
    output.report().error(
        output.title(), fmt::format("a second `{}` needs a `name`", kind),
        fmt::format("add `name: WORD` beside `{}`, so that each keeps its own queue", kind));
  }
}

// Null if the kind has no such option.
const WeirOption* recipients_option(const plugin::OutputKind& kind) {
  const auto found = std::ranges::find_if(kind.options, [](const WeirOption& option) {
    return (option.flags & WEIR_OPTION_RECIPIENTS) != 0;
  });
  return found == kind.options.end() ? nullptr : &*found;
}

// So a recipient that takes nothing holds up no other. Their queues have names such as
// `$email(ops@example.com)/pump`.
std::vector<plugin::Destination> one_for_each_recipient(const plugin::Destination& whole) {
  const WeirOption* option = recipients_option(*whole.kind);
  const Value options = whole.options.get();
  const Value listed = option != nullptr ? options.member(option->name) : Value();
  if (!listed.is(Type::kList) || listed.as_list().empty()) {
    return {whole};
  }
  std::vector<Member> members(options.as_map().begin(), options.as_map().end());
  Value& own = std::ranges::find(members, std::string_view(option->name), &Member::name)->value;
  const bool is_lone = listed.as_list().size() == 1;
  std::vector<plugin::Destination> parts;
  for (const Value& recipient : listed.as_list()) {
    plugin::Destination part = whole;
    own = is_lone ? recipient : Value::list(std::span(&recipient, 1));
    part.options.assign(Value::map(members));
    if (!is_lone) {
      part.name.insert(part.name.find('/'), "(" + to_text(recipient) + ")");
    }
    if (std::ranges::count(parts, part.name, &plugin::Destination::name) == 0) {
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

// The offset moves back with the text, so that problems still point at what the user wrote.
void prepend(expr::TemplateSyntax& topic, const std::string& prefix) {
  const bool plain = topic.holes.empty();
  (plain ? topic.text_after : topic.holes.front().text_before).insert(0, prefix);
  (plain ? topic.text_after_offset : topic.holes.front().text_offset) -= prefix.size();
}

}  // namespace

std::vector<Node::Entry> foreign_output_entries(const Node& root, const Plugins* loaded) {
  std::vector<Node::Entry> found;
  for (const auto& [section, body] : root.entries) {
    for (const Node::Entry& owner : body->entries) {
      if (section->text == "contacts") {
        add_foreign_entries(*owner.value, loaded, found);
        continue;
      }
      for (const auto& [key, value] : owner.value->entries) {
        if ((key->text == "to" && section->text != "notify") || key->text == "rejects") {
          add_foreign_entries(*value, loaded, found);
        }
      }
    }
  }
  return found;
}

Node options_to_save(const Node::Entry& written, const Plugins& loaded) {
  const OutputKindPtr kind = find_output_kind(written.key->text, loaded);
  const WeirOption* option = kind ? recipients_option(*kind) : nullptr;
  if (option == nullptr) {
    return {};
  }
  Node kept = *written.value;
  std::erase_if(kept.entries, [&](const Node::Entry& entry) {
    return entry.key->text != option->name || entry.value->items.size() < 2;
  });
  const bool is_bare_list = kept.items.size() > 1 && option == kind->options.data();
  return is_bare_list || !kept.entries.empty() ? kept : Node();
}

std::vector<plan::draft::Output> read_plugin_output(const Node& output, const Section& owner,
                                                    std::string_view key,
                                                    std::span<const plan::draft::Output> earlier,
                                                    const plan::draft::Plan& plan) {
  Report& report = owner.report();
  Node rest = output;
  OutputKindPtr kind;
  Node::Entry written;
  const bool has_discovery = std::ranges::any_of(
      output.entries, [](const Node::Entry& entry) { return entry.key->text == "discovery"; });
  std::erase_if(rest.entries, [&](const Node::Entry& entry) {
    if (auto named = kind ? nullptr : find_output_kind(entry.key->text, plan.settings.plugins)) {
      kind = std::move(named);
      written = entry;
      return true;
    }
    // These may be the options of a plugin that has failed to load.
    if (is_foreign(entry) ||
        (yields_to_plugins(entry) && !has_discovery && entry.value->is(Node::Kind::kMap))) {
      hide_all(*entry.value, report);
    }
    return false;
  });
  if (!kind) {
    return {};
  }

  const Section section(rest, kPluginOutputSection, report, written.key);
  const plugin::Destination destination{queue_name(*kind, owner, key, section), kind,
                                        read_options(written, kind->options, report),
                                        folder_of(output)};
  if (!plan.saved) {
    check_options(destination, written, report);
  }
  plan::draft::Output read{.topic = section.text_template("topic").value_or(plan::draft::Template{
                               {.text_after = owner.title().text}, owner.title().id}),
                           .payload = section.text_template("payload")};
  section.read("format", read.is_csv);
  section.read("expire", read.settings.expire);
  prepend(read.topic.syntax, kind->topic_prefix());
  std::vector<plan::draft::Output> outputs;
  for (plugin::Destination& part : one_for_each_recipient(destination)) {
    check_queue_is_free(part, section, earlier);
    read.settings.to = plan::PluginOutput{std::make_shared<plugin::Destination>(std::move(part))};
    outputs.push_back(read);
  }
  return outputs;
}

}  // namespace weir::config
