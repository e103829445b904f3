#include "config/amend.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/plugin_options.h"
#include "config/yaml_text.h"

namespace weir::config {
namespace {

constexpr auto kAmendKeys = std::to_array<Key>({
    {"sources", Takes::kAnything, "", "For each name, the keys to replace; null removes"},
    {"pipelines", Takes::kAnything, "", "For each name, the keys to replace; null removes"},
    {"tables", Takes::kAnything, "", "For each name, the keys to replace; null removes"},
    {"schedules", Takes::kAnything, "", "For each name, the keys to replace; null removes"},
    {"contacts", Takes::kAnything, "", "For each name, its outputs; null removes"},
    {"notify", Takes::kAnything, "", "For each name, the keys to replace; null removes"},
});

// Whoever edits the earlier file would otherwise wonder why nothing changes. The warning quotes the
// line, and no reader will see the old value to say which parts of it are secret.
void warn_of_amendment(const Node::Entry& earlier, std::string_view what, const Node& by,
                       Report& report) {
  hide_all(*earlier.value, report);
  report.warn(*earlier.key,
              fmt::format("{} has no effect, as {} amends it", what, by.place.file->path),
              "edit it there, or move the amendment here");
}

// Only a null that is spelt out removes, as a value may be missing by mistake.
bool is_removal(const Node& value) { return value.is(Node::Kind::kNull) && !value.text.empty(); }

const Node& with_amended_keys(const Node& earlier, const Node::Entry& amendment,
                              Documents& documents, Report& report) {
  Node& body = documents.add_node(Node::Kind::kMap, earlier.place);
  body.entries = earlier.entries;
  for (const Node::Entry& entry : amendment.value->entries) {
    if (const Node::Entry* old = find_entry(body, entry.key->text)) {
      warn_of_amendment(*old, fmt::format("`{}` of `{}`", old->key->text, amendment.key->text),
                        *entry.key, report);
      body.entries.erase(body.entries.begin() + (old - body.entries.data()));
    }
    if (!is_removal(*entry.value)) {
      body.entries.push_back(entry);
    }
  }
  return body;
}

}  // namespace

constexpr Keys kAmendSection{"amend", "`amend`", kAmendKeys};

bool is_amended_by_key(std::string_view section, const Node& earlier, const Node& later) {
  return section != "contacts" && earlier.is(Node::Kind::kMap) && later.is(Node::Kind::kMap);
}

void amend(Node& defined, std::string_view section, const Node::Entry& amendment,
           Documents& documents, Report& report) {
  const Node& name = *amendment.key;
  const auto earlier = std::ranges::find_if(
      defined.entries, [&](const Node::Entry& entry) { return entry.key->text == name.text; });
  if (earlier == defined.entries.end()) {
    report.error(
        name, fmt::format("no earlier file has `{}` under `{}`", name.text, section),
        "files are read in the order of their names; rename this one, or remove this part");
  } else if (is_removal(*amendment.value)) {
    warn_of_amendment(*earlier, fmt::format("`{}`", name.text), name, report);
    defined.entries.erase(earlier);
  } else if (is_amended_by_key(section, *earlier->value, *amendment.value)) {
    earlier->value = &with_amended_keys(*earlier->value, amendment, documents, report);
  } else {
    warn_of_amendment(*earlier, fmt::format("`{}`", name.text), name, report);
    *earlier = amendment;
  }
}

}  // namespace weir::config
