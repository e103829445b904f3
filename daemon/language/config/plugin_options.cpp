#include "config/plugin_options.h"

#include <algorithm>
#include <filesystem>
#include <vector>

namespace weir::config {
namespace {

// Every scalar is text.
Value option_value(const Node& node, Arena& arena) {
  if (node.is(Node::Kind::kList)) {
    const std::span<Value> items = arena.allocate<Value>(node.items.size());
    std::ranges::transform(node.items, items.begin(),
                           [&](const Node* item) { return option_value(*item, arena); });
    return Value::list(items);
  }
  if (node.is(Node::Kind::kMap)) {
    const std::span<Member> members = arena.allocate<Member>(node.entries.size());
    std::ranges::transform(node.entries, members.begin(), [&](const Node::Entry& entry) {
      return Member{entry.key->text, option_value(*entry.value, arena)};
    });
    return Value::map(members);
  }
  return node.is(Node::Kind::kScalar) ? Value::text(node.text) : Value();
}

// The key or item that `path` leads to from `written`.
const Node& option_at(const Node::Entry& written, std::span<const std::string> path) {
  if (path.empty()) {
    return *written.key;
  }
  for (const Node::Entry& entry : written.value->entries) {
    if (entry.key->text == path.front()) {
      return option_at(entry, path.subspan(1));
    }
  }
  const std::vector<const Node*>& items = written.value->items;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (std::to_string(index) == path.front()) {
      return option_at({items[index], items[index]}, path.subspan(1));
    }
  }
  return *written.key;
}

}  // namespace

KeptValue read_options(const Node::Entry& written, std::span<const WeirOption> declared,
                       Report& report) {
  Arena arena;
  std::vector<Member> members;
  const auto add = [&](std::string_view name, const Node& value) {
    // An option that is not known may be a misspelt secret.
    const WeirOption* option = plugin::find_option(declared, name);
    if (option == nullptr || (option->flags & WEIR_OPTION_SECRET) != 0) {
      hide_all(value, report);
    }
    members.push_back({name, option_value(value, arena)});
  };
  const Node& node = *written.value;
  if (node.is(Node::Kind::kScalar) || node.is(Node::Kind::kList)) {
    add(declared.empty() ? written.key->text.c_str() : declared.front().name, node);
  }
  for (const Node::Entry& entry : node.entries) {
    add(entry.key->text, *entry.value);
  }
  return KeptValue(Value::map(members));
}

void report_option_problems(std::span<const plugin::OptionProblem> problems,
                            const Node::Entry& written, Report& report) {
  if (written.value->is(Node::Kind::kBroken)) {
    return;
  }
  for (const plugin::OptionProblem& problem : problems) {
    report.error(option_at(written, problem.path).place, problem.message);
  }
}

void hide_all(const Node& node, Report& report) {
  if (node.is(Node::Kind::kScalar)) {
    report.hide(node.place);
  }
  for (const Node* item : node.items) {
    hide_all(*item, report);
  }
  for (const Node::Entry& entry : node.entries) {
    hide_all(*entry.value, report);
  }
}

std::string folder_of(const Node& node) {
  std::error_code failure;
  return std::filesystem::absolute(node.place.file->path, failure).parent_path();
}

}  // namespace weir::config
