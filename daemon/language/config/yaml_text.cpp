#include "config/yaml_text.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/value_text.h"
#include "config/yaml.h"

namespace weir::config {
namespace {

constexpr std::size_t kIndentStep = 2;
constexpr std::size_t kLongestFlowList = 70;

bool changes_type_in_quotes(const std::string& text) {
  return text == "true" || text == "false" || parse_number(text).is_number();
}

bool has_only_printable(std::string_view text) { return printable(text, text.size()) == text; }

std::string scalar_yaml(const Node& node, bool in_flow) {
  std::string text = protect_from_substitution(node.text);
  if (!node.quoted && changes_type_in_quotes(text)) {
    return text;
  }
  const bool is_plain =
      !text.empty() && !changes_type_in_quotes(text) && !equal_ignoring_case(text, "null") &&
      has_only_printable(text) && text.find_first_of(" -?:,[]{}#&*!|>'\"%@`~<") != 0 &&
      text.find(": ") == std::string::npos && text.find(" #") == std::string::npos &&
      !text.ends_with(':') && !text.ends_with(' ') &&
      (!in_flow || text.find_first_of(",[]{}:?") == std::string::npos);
  return is_plain ? text : to_json(Value::text(text));
}

std::string flow_yaml(const Node& node) {
  std::vector<std::string> parts;
  parts.reserve(node.items.size() + node.entries.size());
  for (const Node* item : node.items) {
    parts.push_back(flow_yaml(*item));
  }
  for (const auto& [key, value] : node.entries) {
    parts.push_back(scalar_yaml(*key, true) + ": " + flow_yaml(*value));
  }
  switch (node.kind) {
    case Node::Kind::kList:
      return fmt::format("[{}]", fmt::join(parts, ", "));
    case Node::Kind::kMap:
      return fmt::format("{{{}}}", fmt::join(parts, ", "));
    case Node::Kind::kScalar:
      return scalar_yaml(node, true);
    default:
      return node.text;  // A null that is not spelt out can mean an empty payload.
  }
}

// A text of several lines, such as a query, is easier to edit as a literal block.
std::string block_scalar_yaml(const Node& node, std::size_t indent) {
  const std::string text = protect_from_substitution(node.text);
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.size() == 1 || text.find_first_of(" \n") == 0 || text.ends_with("\n\n") ||
      !std::ranges::all_of(lines, has_only_printable)) {
    return " " + scalar_yaml(node, false) + "\n";
  }
  std::string block = text.ends_with('\n') ? " |\n" : " |-\n";
  lines.resize(lines.size() - (text.ends_with('\n') ? 1 : 0));
  for (const std::string& line : lines) {
    block += std::string(indent, ' ') + line + "\n";
  }
  return block;
}

// What follows a key's colon or an item's dash.
std::string block_yaml(const Node& node, std::size_t indent, bool has_flow_items) {
  if (node.is(Node::Kind::kScalar)) {
    return block_scalar_yaml(node, indent);
  }
  const auto is_scalar = [](const Node* item) { return item->is(Node::Kind::kScalar); };
  if (node.entries.empty() && std::ranges::all_of(node.items, is_scalar)) {
    if (const std::string flow = flow_yaml(node); flow.size() <= kLongestFlowList) {
      return " " + flow + "\n";
    }
  }
  std::string text = "\n";
  for (const Node* item : node.items) {
    const std::string content =
        has_flow_items ? flow_yaml(*item) + "\n" : block_yaml(*item, indent + kIndentStep, false);
    const std::size_t start = std::min(content.find_first_not_of("\n "), content.size() - 1);
    text += std::string(indent, ' ') + "- " + content.substr(start);
  }
  for (const Node::Entry& entry : node.entries) {
    text += write_entry(entry, indent);
  }
  return text;
}

std::size_t start_of_line(std::string_view text, std::size_t at) {
  return text.substr(0, at).rfind('\n') + 1;
}

std::size_t next_line(std::string_view text, std::size_t at) {
  return std::min(text.find('\n', at), text.size() - 1) + 1;
}

std::size_t column_of(const Node& node) {
  return node.place.offset - start_of_line(node.place.file->text, node.place.offset);
}

// Where the last line of a block map's entry ends. A list may be indented no further than its key.
std::size_t end_of_entry(const Node& key) {
  const std::string_view text = key.place.file->text;
  const std::size_t column = column_of(key);
  std::size_t end = next_line(text, key.place.offset);
  for (std::size_t at = end; at < text.size(); at = next_line(text, at)) {
    const std::size_t first = text.find_first_not_of(' ', at);
    if (first == std::string_view::npos || text[first] == '\n') {
      continue;
    }
    const bool is_item = text.substr(first).starts_with("- ") || text.substr(first, 2) == "-\n";
    if (first - at > column || (first - at == column && is_item)) {
      end = next_line(text, at);
    } else if (text[first] != '#') {
      break;
    }
  }
  return end;
}

std::size_t start_of_comments_above(const Node& key) {
  const std::string_view text = key.place.file->text;
  std::size_t start = start_of_line(text, key.place.offset);
  while (start > 0) {
    const std::size_t above = start_of_line(text, start - 1);
    if (text.substr(above).find_first_not_of(' ') != column_of(key) ||
        text[above + column_of(key)] != '#') {
      break;
    }
    start = above;
  }
  return start;
}

std::string reindented(std::string_view lines, std::size_t from, std::size_t to) {
  std::string text;
  for (std::size_t at = 0; at < lines.size(); at = next_line(lines, at)) {
    std::string_view line = lines.substr(at, lines.find('\n', at) - at);
    line.remove_prefix(std::min({from, line.find_first_not_of(' '), line.size()}));
    text.append(line.empty() ? 0 : to, ' ').append(line).append("\n");
  }
  return text;
}

// A text with its tree. The root is null if the text has any error.
struct ParsedText {
  explicit ParsedText(std::string_view text) {
    const Node* top =
        YamlParser(documents, report).parse(documents.add_file("", std::string(text)));
    root = report.has_errors() ? nullptr : top;
  }

  Documents documents{true};
  Report report;
  const Node* root = nullptr;
};

bool is_in_flow_style(const Node& node) {
  const bool is_collection = node.is(Node::Kind::kList) || node.is(Node::Kind::kMap);
  const char first = node.place.file->text[node.place.offset];
  return is_collection && (first == '[' || first == '{');
}

std::size_t size_of(const Node& node) { return node.items.size() + node.entries.size(); }

std::string with_section_added(std::string text, const Node& root, const Node::Entry& added) {
  const Node::Entry* present = find_entry(root, added.key->text);
  const std::string flow = flow_yaml(*added.value);
  if (present == nullptr && is_in_flow_style(root)) {
    return text.insert(root.place.offset + 1, added.key->text + ": " + flow + ", ");
  }
  if (present == nullptr) {
    text += text.empty() || text.ends_with("\n\n") ? "" : "\n";
    return text + quote_entry(added, root.entries.empty() ? 0 : column_of(*root.entries[0].key));
  }
  const Node& value = *present->value;
  const std::size_t at = value.place.offset;
  const bool is_flow = is_in_flow_style(value);
  const std::size_t close = is_flow ? text.find_first_not_of(' ', at + 1) : at;
  if (is_flow && (is_in_flow_style(root) || (text[close] != ']' && text[close] != '}'))) {
    return text.insert(at + 1, flow.substr(1, flow.size() - 2) + ", ");
  }
  const std::string_view given = added.key->place.file->text;
  const std::size_t first = next_line(given, added.key->place.offset);
  const std::size_t indent =
      size_of(value) > 0 ? column_of(value) : column_of(*present->key) + kIndentStep;
  text.insert(end_of_entry(*present->key),
              reindented(given.substr(first, end_of_entry(*added.key) - first),
                         column_of(*added.value), indent));
  if (is_flow || (value.is(Node::Kind::kNull) && !value.text.empty())) {
    const std::size_t end = is_flow ? close + 1 : text.find_first_of(" \n", at);
    const std::size_t start = text.find_last_not_of(' ', at - 1) + 1;
    text.erase(start, end - start);
  }
  return text;
}

}  // namespace

const Node::Entry* find_entry(const Node& map, std::string_view key) {
  const auto found = std::ranges::find_if(
      map.entries, [&](const Node::Entry& entry) { return entry.key->text == key; });
  return found == map.entries.end() ? nullptr : &*found;
}

bool same_meaning(const Node& left, const Node& right) {
  const auto same_item = [](const Node* one, const Node* other) {
    return same_meaning(*one, *other);
  };
  const auto same_entry = [](const Node::Entry& one, const Node::Entry& other) {
    return one.key->text == other.key->text && same_meaning(*one.value, *other.value);
  };
  return left.kind == right.kind && left.text == right.text &&
         (left.quoted == right.quoted || !changes_type_in_quotes(left.text)) &&
         std::ranges::equal(left.items, right.items, same_item) &&
         std::ranges::equal(left.entries, right.entries, same_entry);
}

std::string write_entry(const Node::Entry& entry, std::size_t indent) {
  const std::string& key = entry.key->text;
  const bool holds_rows = key == "rows" || key == "input" || key == "expect";
  return std::string(indent, ' ') + scalar_yaml(*entry.key, false) + ":" +
         block_yaml(*entry.value, indent + kIndentStep, holds_rows);
}

std::string quote_entry(const Node::Entry& entry, std::size_t indent) {
  const Node& key = *entry.key;
  const std::size_t start = start_of_comments_above(key);
  std::string lines =
      reindented(std::string_view(key.place.file->text).substr(start, end_of_entry(key) - start),
                 column_of(key), indent);
  const ParsedText alone(lines);
  const bool stands_alone = alone.root != nullptr && alone.root->entries.size() == 1 &&
                            !is_in_flow_style(*alone.root) &&
                            alone.root->entries[0].key->text == key.text &&
                            same_meaning(*alone.root->entries[0].value, *entry.value);
  return stands_alone ? lines : write_entry(entry, indent);
}

Result<std::string> add_to_sections(std::string_view yaml, std::string_view addition) {
  const ParsedText added(addition);
  if (added.root == nullptr) {
    return Error{"that cannot be added: " + added.report.diagnostics().front().message};
  }
  std::string text(yaml);
  for (const Node::Entry& section : added.root->entries) {
    text += text.empty() || text.ends_with('\n') ? "" : "\n";
    const ParsedText before(text);
    if (before.root == nullptr) {
      return Error{"the draft has errors; mend them first"};
    }
    const auto size_in = [&](const ParsedText& parsed) {
      const Node::Entry* entry = find_entry(*parsed.root, section.key->text);
      return entry != nullptr ? size_of(*entry->value) : 0;
    };
    text = with_section_added(std::move(text), *before.root, section);
    const ParsedText after(text);
    if (after.root == nullptr || size_in(after) != size_in(before) + size_of(*section.value)) {
      return Error{fmt::format("that cannot be added to `{}`: {}", section.key->text,
                               after.root == nullptr ? after.report.diagnostics().front().message
                                                     : "write that section out in full")};
    }
  }
  return text;
}

}  // namespace weir::config
