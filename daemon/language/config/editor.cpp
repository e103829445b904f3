#include "config/editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/encoding.h"
#include "config/amend.h"
#include "config/read_plugins.h"
#include "config/readers.h"
#include "config/values.h"
#include "config/yaml.h"
#include "config/yaml_text.h"
#include "plan/table_rows.h"
#include "plugin/catalogue.h"

namespace weir::config {
namespace {

constexpr std::string_view kDraftName = "draft.yaml";
constexpr std::string_view kHidden = "(hidden)";

bool is_editable(std::string_view section) { return kAmendSection.find(section) != nullptr; }

const Node& parse_own_text(std::string text, Documents& documents) {
  Report report;
  const Node* root = YamlParser(documents, report).parse(documents.add_file("", std::move(text)));
  check(root != nullptr, "YAML that Weir wrote can be read");
  return *root;
}

const Node& value_in(const Node& map, std::string_view key) {
  static const Node nothing;
  const Node::Entry* entry = find_entry(map, key);
  return entry != nullptr ? *entry->value : nothing;
}

// Makes the tree that a draft begins with from a saved one.
class Masker {
 public:
  Masker(const Node& saved, const Plugins& plugins, Documents& documents) : documents_(documents) {
    for (const Node::Entry& entry : foreign_output_entries(saved, &plugins)) {
      kinds_.insert(entry.key);
    }
  }

  const Node& shown(const Node& saved, bool is_data) {
    Node& node = documents_.add_node(saved.kind, saved.place);
    node.text = saved.text;
    // Outside data the saved text quotes booleans, which means nothing there.
    node.quoted = saved.quoted && (is_data || (node.text != "true" && node.text != "false"));
    if (const Node* kind = plugin_kind_of(saved)) {
      Node& mask = documents_.add_node(Node::Kind::kScalar, saved.place);
      mask.text = kHidden;
      node.entries.push_back({kind, &mask});
      return node;
    }
    for (const Node* item : saved.items) {
      node.items.push_back(&shown(*item, is_data));
    }
    for (const auto& [key, value] : saved.entries) {
      node.entries.push_back({key, &shown(*value, is_data)});
    }
    return node;
  }

  bool hides_part_of(const Node& saved) const {
    return plugin_kind_of(saved) != nullptr ||
           std::ranges::any_of(saved.items, [&](const Node* item) { return hides_part_of(*item); });
  }

 private:
  const Node* plugin_kind_of(const Node& output) const {
    const auto found = std::ranges::find_if(
        output.entries, [&](const Node::Entry& entry) { return kinds_.contains(entry.key); });
    return found == output.entries.end() ? nullptr : found->key;
  }

  Documents& documents_;
  std::set<const Node*> kinds_;  // The keys that name a plugin's output.
};

std::string shown_text(const Node& saved, Masker& masker) {
  std::string text;
  for (const auto& [section, body] : saved.entries) {
    if (!is_editable(section->text) || body->entries.empty()) {
      continue;
    }
    text += (text.empty() ? "" : "\n") + section->text + ":\n";
    for (const auto& [name, value] : body->entries) {
      text += write_entry({name, &masker.shown(*value, section->text == "tables")}, 2);
    }
  }
  return text;
}

struct DraftPlugins {
  explicit DraftPlugins(const plan::Plan& running) {
    for (const plugin::PluginPtr& each : running.plugins) {
      // Reading an input's options may read files. A saved configuration has none.
      auto copy = std::make_shared<plugin::Plugin>(*each);
      copy->inputs.clear();
      usable.push_back(std::move(copy));
      note_outputs(each->library->manifest());
    }
    for (const plugin::Candidate& found : plugin::find_plugins({})) {
      if (found.manifest) {
        note_outputs(*found.manifest);
        add_if_only_called(found.path, *found.manifest);
      }
    }
  }

  void note_outputs(const plugin::Manifest& manifest) {
    for (const plugin::Offer& offer : manifest.offers) {
      if (offer.kind == plugin::Kind::kOutput) {
        outputs.insert(offer.name);
      }
    }
  }

  void add_if_only_called(const std::string& path, const plugin::Manifest& manifest) {
    const bool is_new = std::ranges::all_of(usable, [&](const plugin::PluginPtr& each) {
      return static_cast<bool>(check_apart(manifest, each->library->manifest(), each->path));
    });
    if (is_new && std::ranges::all_of(manifest.offers, &plugin::Offer::is_called)) {
      if (const Result<plugin::PluginPtr> loaded = plugin::load_plugin(path)) {
        usable.push_back(*loaded);
      }
    }
  }

  Plugins usable;
  std::set<std::string, std::less<>> outputs;  // Of every plugin that is running or installed.
};

// Compares a draft with the text that it began as. That gives the tree to load, the changes, and
// the file that makes them.
class DraftMerger {
 public:
  DraftMerger(const Node& saved, const DraftPlugins& plugins, Documents& documents, Report& report)
      : saved_(saved),
        plugins_(plugins),
        documents_(documents),
        report_(report),
        masker_(saved, plugins.usable, documents),
        shown_(parse_own_text(shown_text(saved, masker_), documents)) {}

  // Null if the draft is not fit to be read any further.
  const Node* merge(const Node& draft) {
    const Section file(draft, kFileSection, report_);
    is_fit_ = file.understood();
    Node& root = documents_.add_node(Node::Kind::kMap, draft.place);
    std::ranges::copy_if(saved_.entries, std::back_inserter(root.entries),
                         [](const Node::Entry& entry) { return !is_editable(entry.key->text); });
    for (const Section::Given& given : file.given()) {
      if (!given.key->safe) {
        refuse(*given.name, fmt::format("`{}` cannot be used in the editor", given.key->name),
               "remove it: a draft runs with the daemon's brokers, settings, plugins and models");
      }
    }
    for (const Key& key : kAmendSection.keys) {
      const Section::Given* given = file.find(key.name);
      const Node& merged =
          merge_section(key.name, given != nullptr ? *given->value : value_in(draft, key.name));
      if (given != nullptr && !merged.entries.empty()) {
        Node& name = documents_.add_node(Node::Kind::kScalar, given->name->place);
        name.text = key.name;
        root.entries.push_back({&name, &merged});
      }
    }
    if (const Node::Entry* tests = find_entry(draft, "tests")) {
      root.entries.push_back(*tests);
      tests_ = tests->value->items.empty() ? "" : "\n" + quote_entry(*tests, 0);
    }
    return is_fit_ ? &root : nullptr;
  }

  const std::vector<DraftChange>& changes() const { return changes_; }

  std::string drop_in() const {
    const std::string body = additions_ + (amendments_.empty() ? "" : "\namend:\n") + amendments_;
    return body.empty() && tests_.empty()
               ? ""
               : "# From Weir's console. Its name must sort after the files that it amends.\n" +
                     body + tests_;
  }

 private:
  void refuse(const Node& at, std::string message, std::string mend) {
    report_.error(at, std::move(message), std::move(mend));
    is_fit_ = false;
  }

  // An unknown key passes, so that it gets the usual error, unless it names a plugin's output.
  void check_safe(const Node& node, const Keys& keys) {
    for_each_key(node, keys, [&](const Keys& section, std::string_view name, const Node& at) {
      const Key* key = section.find(name);
      const bool is_plugin = &section == &kOutputSection && plugins_.outputs.contains(name);
      const bool is_safe = !is_plugin && (key == nullptr || (key->safe && key->takes != kFile));
      if (!is_safe) {
        refuse(at, fmt::format("`{}` cannot be used in the editor", name),
               "the editor reaches no file, plugin or network; make this edit in the daemon's "
               "files, and try it with `weir reload --dry-run`");
      }
      return is_safe;
    });
  }

  void check_replaceable(const Node& saved, const Node& at) {
    if (masker_.hides_part_of(saved)) {
      refuse(at, "these outputs have hidden settings, which a change would lose",
             "undo the change here, and make it in the daemon's files");
    }
  }

  const Node& merge_section(std::string_view section, const Node& draft) {
    if (!draft.is(Node::Kind::kMap) && !draft.is(Node::Kind::kNull)) {
      report_mismatch(draft, "a map of names", report_);
      is_fit_ = false;
    }
    const Node& shown = value_in(shown_, section);
    Node& merged = documents_.add_node(Node::Kind::kMap, draft.place);
    std::string added;
    std::string amended;
    for (const Node::Entry& entry : draft.entries) {
      merged.entries.push_back(entry);
      const Node::Entry* before = find_entry(shown, entry.key->text);
      if (before == nullptr) {
        check_safe(*entry.value, *kFileSection.find(section)->section);
        changes_.push_back({std::string(section), entry.key->text, "added"});
        added += quote_entry(entry, 2);
      } else if (is_amended_by_key(section, *before->value, *entry.value)) {
        amended += merge_keys(section, merged.entries.back());
      } else {
        amended += merge_whole(section, merged.entries.back());
      }
    }
    for (const Node::Entry& entry : shown.entries) {
      if (find_entry(draft, entry.key->text) == nullptr) {
        changes_.push_back({std::string(section), entry.key->text, "removed"});
        amended += removal_of(*entry.key, 4);
      }
    }
    additions_ += added.empty() ? "" : fmt::format("\n{}:\n{}", section, added);
    amendments_ += amended.empty() ? "" : fmt::format("  {}:\n{}", section, amended);
    return merged;
  }

  static std::string removal_of(const Node& key, std::size_t indent) {
    const Node null{.text = "null"};
    return write_entry({&key, &null}, indent);
  }

  // Says whether the entry is as it was shown. If so, it gets back what was hidden of it.
  bool restore_if_unchanged(Node::Entry& entry, const Node& shown, const Node& saved) const {
    const Node::Entry* before = find_entry(shown, entry.key->text);
    if (before == nullptr || !same_meaning(*before->value, *entry.value)) {
      return false;
    }
    if (const Node& whole = value_in(saved, entry.key->text); masker_.hides_part_of(whole)) {
      entry.value = &whole;
    }
    return true;
  }

  // These two put into `entry` what is to be loaded, and give the lines of its amendment.
  std::string merge_whole(std::string_view section, Node::Entry& entry) {
    const Node& saved = value_in(saved_, section);
    if (restore_if_unchanged(entry, value_in(shown_, section), saved)) {
      return "";
    }
    check_replaceable(value_in(saved, entry.key->text), *entry.key);
    check_safe(*entry.value, *kFileSection.find(section)->section);
    changes_.push_back({std::string(section), entry.key->text, "changed"});
    return quote_entry(entry, 4);
  }

  std::string merge_keys(std::string_view section, Node::Entry& entry) {
    const std::string& name = entry.key->text;
    const Node& shown = value_in(value_in(shown_, section), name);
    const Node& saved = value_in(value_in(saved_, section), name);
    Node& body = documents_.add_node(Node::Kind::kMap, entry.value->place);
    body.entries = entry.value->entries;
    DraftChange change{std::string(section), name, "changed"};
    std::string lines;
    for (Node::Entry& each : body.entries) {
      if (!restore_if_unchanged(each, shown, saved)) {
        check_replaceable(value_in(saved, each.key->text), *each.key);
        check_safe({.kind = Node::Kind::kMap, .entries = {each}},
                   *kFileSection.find(section)->section);
        change.keys.push_back(each.key->text);
        lines += quote_entry(each, 6);
      }
    }
    for (const Node::Entry& each : shown.entries) {
      if (find_entry(body, each.key->text) == nullptr) {
        change.keys.push_back(each.key->text);
        lines += removal_of(*each.key, 6);
      }
    }
    entry.value = &body;
    if (lines.empty()) {
      return "";
    }
    check_input_is_kept(saved, change, *entry.key);
    changes_.push_back(std::move(change));
    const Node unspelt;
    const std::string title = write_entry({entry.key, &unspelt}, 4);
    return title.substr(0, title.rfind(':') + 1) + "\n" + lines;
  }

  // In its file, such a source has the input's options in place of these keys.
  void check_input_is_kept(const Node& saved, const DraftChange& change, const Node& at) {
    for (const std::string_view key : split_words("topic broker qos retained")) {
      if (value_in(saved, "broker").text == plan::kInputsBroker &&
          std::ranges::count(change.keys, key) > 0) {
        refuse(at, fmt::format("this source reads an input, so its `{}` cannot change", key),
               "undo the change here, and edit the input in the daemon's files");
      }
    }
  }

  const Node& saved_;
  const DraftPlugins& plugins_;
  Documents& documents_;
  Report& report_;
  Masker masker_;
  const Node& shown_;
  bool is_fit_ = true;
  std::vector<DraftChange> changes_;
  std::string additions_;
  std::string amendments_;
  std::string tests_;
};

void lend_rows(const plan::Plan& running, plan::draft::Plan& draft) {
  for (plan::draft::Table& each : draft.tables) {
    plan::Table& table = each.settings;
    const auto present = std::ranges::find(running.tables, table.name, &plan::Table::name);
    if (table.kind == plan::Table::Kind::kRows || present == running.tables.end() ||
        !present->rows) {
      continue;
    }
    if (Result<plan::TableRows> rows = plan::TableRows::decode(present->rows->bytes(), table.key)) {
      table.rows = std::make_shared<const plan::TableRows>(std::move(*rows));
    }
  }
}

}  // namespace

std::string text_for_editor(const plan::Plan& running) {
  Documents documents(true);
  const Node& saved = parse_own_text(running.expanded, documents);
  Masker masker(saved, running.plugins, documents);
  return shown_text(saved, masker);
}

LoadedDraft load_draft(std::string_view yaml, const plan::Plan& running) {
  const Result<std::string> text = decode_text(yaml);
  if (!text) {
    return {{.diagnostics = {{.file = std::string(kDraftName), .message = text.error().message}}}};
  }
  const DraftPlugins plugins(running);
  LoadedDraft result;
  const auto rewrite = [&](const Node& saved, Documents& documents, Report& report) -> const Node* {
    const Node* draft =
        YamlParser(documents, report).parse(documents.add_file(std::string(kDraftName), *text));
    if (draft == nullptr) {
      return nullptr;
    }
    DraftMerger merger(saved, plugins, documents, report);
    const Node* root = merger.merge(*draft);
    result.changes = merger.changes();
    result.drop_in = merger.drop_in();
    return root;
  };
  result.loaded = load_rewritten(running, plugins.usable, rewrite, [&](plan::draft::Plan& draft) {
    lend_rows(running, draft);
    draft.saved = false;  // The compiler spares a saved configuration some checks.
  });
  for (Diagnostic& diagnostic : result.loaded.diagnostics) {
    if (diagnostic.file != kDraftName) {
      diagnostic = {.level = diagnostic.level,
                    .file = std::string(kDraftName),
                    .message = diagnostic.message,
                    .mend = diagnostic.mend};
    }
  }
  if (!result.loaded.plan) {
    result.drop_in.clear();
  }
  return result;
}

}  // namespace weir::config
