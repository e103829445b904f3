#include "config/editor.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/value_text.h"
#include "config/readers.h"
#include "config/yaml.h"
#include "plan/table_rows.h"

namespace weir::config {
namespace {

// A misspelt key passes, so that it gets the usual error. In an output it may name a plugin.
bool is_safe(const Keys& section, std::string_view name) {
  const Key* key = section.find(name);
  return key != nullptr ? key->safe && key->takes != kFile : &section != &kOutputSection;
}

// Writes block YAML. Each method gives what follows a key's colon or an item's dash.
class EditorWriter {
 public:
  explicit EditorWriter(const plan::Plan& plan) : plan_(plan) {}

  std::string file(const Node& root) {
    const std::string body = section(root, kFileSection, 0);
    std::string text = "# The running configuration, with its includes and variables filled in.\n";
    if (!left_out_.empty()) {
      text += fmt::format("# Left out, as the editor cannot use them: {}.\n",
                          printable(fmt::format("{}", fmt::join(left_out_, ", "))));
    }
    return text + body.substr(std::min<std::size_t>(1, body.size())) + "\n";
  }

 private:
  static std::string scalar(const Node& node) {
    const std::string text = protect_from_substitution(node.text);
    const bool means_more =
        parse_number(text).is_number() ? node.quoted : equal_ignoring_case(text, "null");
    const bool is_plain = !text.empty() && !means_more && printable(text, text.size()) == text &&
                          (!node.quoted || text.find_first_of(" -?:,[]{}#&*!|>'\"%@`~<") != 0) &&
                          text.find(": ") == std::string::npos &&
                          text.find(" #") == std::string::npos && !text.ends_with(':') &&
                          !text.ends_with(' ');
    return is_plain ? text : to_json(Value::text(text));
  }

  static std::string line(std::size_t depth) { return "\n" + std::string(2 * depth, ' '); }

  static std::string item(const std::string& content, std::size_t depth) {
    return line(depth) + "- " + content.substr(content.find_first_not_of("\n "));
  }

  // `keys` describes the maps in it, if they are sections.
  std::string value(const Node& node, const Keys* keys, std::size_t depth) {
    if (node.is(Node::Kind::kMap) && keys != nullptr) {
      return section(node, *keys, depth);
    }
    std::string text;
    for (const Node* each : node.items) {
      if (const std::string content = value(*each, keys, depth + 1); !content.empty()) {
        text += item(content, depth);
      }
    }
    for (const Node::Entry& entry : node.entries) {
      text += line(depth) + scalar(*entry.key) + ":" + value(*entry.value, nullptr, depth + 1);
    }
    if (node.is(Node::Kind::kScalar) || node.is(Node::Kind::kNull)) {
      return node.is(Node::Kind::kNull) ? " null" : " " + scalar(node);
    }
    const bool was_empty = node.items.empty() && node.entries.empty();
    return was_empty ? std::string(node.is(Node::Kind::kList) ? " []" : " {}") : text;
  }

  // JSON is YAML too.
  std::string rows_of(const plan::Table& table, std::size_t depth) {
    constexpr std::size_t kMostRows = 1000;
    const auto yaml = [](Value value) { return protect_from_substitution(to_json(value)); };
    std::vector<Value> key;
    std::ranges::transform(table.key, std::back_inserter(key), Value::text);
    const std::size_t rows = table.rows ? table.rows->size() : 0;
    std::string text = line(depth) + "key: " + yaml(Value::list(key)) + line(depth) +
                       (rows == 0 ? "rows: []" : "rows:");
    for (std::size_t i = 0; i < std::min(rows, kMostRows); ++i) {
      Arena arena;
      text += item(yaml(table.rows->row(i, arena)), depth + 1);
    }
    if (rows > kMostRows) {
      left_out_.insert(fmt::format("the rows of {} beyond {}", table.name, kMostRows));
    }
    return text;
  }

  std::string declarations_of(const Node& table, std::size_t depth) {
    for (const auto& [name, columns] : table.entries) {
      if (name->text == "columns") {
        return line(depth) + "columns:" + value(*columns, nullptr, depth + 1);
      }
    }
    return "";
  }

  std::string named(const Node& node, const Keys& keys, std::size_t depth) {
    std::string text;
    for (const Node::Entry& entry : node.entries) {
      const auto table = std::ranges::find(plan_.tables, entry.key->text, &plan::Table::name);
      const std::string content =
          keys.name == "table" && table != plan_.tables.end()
              ? rows_of(*table, depth + 1) + declarations_of(*entry.value, depth + 1)
              : value(*entry.value, &keys, depth + 1);
      if (!content.empty()) {
        text += line(depth) + scalar(*entry.key) + ":" + content;
      } else if (&keys == &kOutputSection) {
        // Policies name this contact, so a topic stands in for its plugins.
        text += line(depth) + scalar(*entry.key) + ": contacts/" + entry.key->text;
      }
    }
    return text;
  }

  // A section that holds an unsafe key is left out whole, but the file only loses that key.
  std::string section(const Node& node, const Keys& keys, std::size_t depth) {
    std::string text;
    for (const Node::Entry& entry : node.entries) {
      const Key* key = keys.find(entry.key->text);
      if (key == nullptr || !is_safe(keys, key->name)) {
        left_out_.insert(entry.key->text);
        if (depth > 0) {
          return "";
        }
        continue;
      }
      const std::string content = key->takes == Takes::kNamed
                                      ? named(*entry.value, *key->section, depth + 1)
                                      : value(*entry.value, key->section, depth + 1);
      if (!content.empty()) {
        text += (depth == 0 ? "\n" : "") + line(depth) + std::string(key->name) + ":" + content;
      }
    }
    return text.empty() ? " {}" : text;
  }

  const plan::Plan& plan_;
  std::set<std::string> left_out_;
};

}  // namespace

std::string text_for_editor(const plan::Plan& plan) {
  Documents documents;
  Report report;
  const Node* root = YamlParser(documents, report).parse(documents.add_file("", plan.expanded));
  return root != nullptr ? EditorWriter(plan).file(*root) : "";
}

bool check_keys_are_safe(const Node& file, Report& report) {
  bool all_safe = true;
  for_each_key(file, kFileSection, [&](const Keys& section, std::string_view name, const Node& at) {
    if (is_safe(section, name)) {
      return true;
    }
    report.error(at, fmt::format("`{}` cannot be used in the editor", name),
                 "the editor reaches no file, plugin or network; try the file with `weir replay`");
    all_safe = false;
    return false;
  });
  return all_safe;
}

}  // namespace weir::config
