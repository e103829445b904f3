#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/value_text.h"
#include "config/read_plugins.h"
#include "config/readers.h"

namespace weir::config {
namespace {

// Whether a scalar may be read as a value of any type, as in a table's row, or only as its key
// says.
enum class Reading : std::uint8_t { kByKey, kAsData };

// Outside data, only for a number do quotes change what a scalar means.
bool must_stay_bare(const Node& node, Reading reading) {
  if (node.quoted) {
    return false;
  }
  if (reading == Reading::kAsData) {
    return node.text == "true" || node.text == "false" || parse_number(node.text).is_number();
  }
  return node.text.find_first_not_of("0123456789+-.e") == std::string::npos &&
         parse_number(node.text).is_number();
}

void write_scalar(const Node& node, std::string& out, Reading reading = Reading::kByKey) {
  if (must_stay_bare(node, reading)) {
    out += trim(node.text);
    return;
  }
  out += '"';
  for (const char c : protect_from_substitution(node.text)) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      out += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      out.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
    }
  }
  out += '"';
}

// For some keys, what is written in place of their values.
using Withheld = std::map<const Node*, Node>;

void write_node(const Node& node, const Withheld& withheld, Reading reading, std::string& out) {
  if (node.is(Node::Kind::kScalar)) {
    write_scalar(node, out, reading);
  } else if (node.is(Node::Kind::kList)) {
    out += '[';
    for (const Node* const& item : node.items) {
      out += &item == node.items.data() ? "" : ", ";
      write_node(*item, withheld, reading, out);
    }
    out += ']';
  } else if (node.is(Node::Kind::kMap)) {
    out += '{';
    for (const Node::Entry& entry : node.entries) {
      out += &entry == node.entries.data() ? "" : ", ";
      write_scalar(*entry.key, out);
      out += ": ";
      if (reading == Reading::kAsData && entry.value->is(Node::Kind::kNull) &&
          entry.value->text.empty() && entry.key->text == "payload") {
        continue;  // As a test's input it is an empty message, where `null` is that word.
      }
      const auto instead = withheld.find(entry.key);
      write_node(instead != withheld.end() ? instead->second : *entry.value, withheld, reading,
                 out);
    }
    out += '}';
  } else {
    out += "null";
  }
}

// Of a broker's settings, the engine reads only this one.
void write_broker(std::string_view name, const plan::Plan& plan, std::string& out) {
  const auto broker = std::ranges::find(plan.brokers, name, &plan::Broker::name);
  out += '{';
  if (broker != plan.brokers.end() && !broker->status_topic.empty()) {
    out += "status_topic: ";
    write_scalar({.text = broker->status_topic}, out);
  }
  out += '}';
}

}  // namespace

std::string write_expanded(const Node& root, const plan::Plan& plan) {
  std::string out = plan.plugins.empty() ? "" : "plugins:\n";
  for (const plugin::PluginPtr& each : plan.plugins) {
    out += "  - ";
    write_scalar({.text = pin_of(*each)}, out);
    out += '\n';
  }
  out += plan.models.empty() ? "" : "models:\n";
  for (const plugin::ModelPtr& each : plan.models) {
    out += "  ";
    write_scalar({.text = each->source().name, .quoted = true}, out);
    out += ": {file: ";
    write_scalar({.text = pin_of(*each)}, out);
    out += ", output: ";
    write_scalar({.text = each->source().output, .quoted = true}, out);
    out += "}\n";
  }
  Withheld withheld;
  for (const Node::Entry& options : foreign_output_entries(root, &plan.plugins)) {
    withheld.emplace(options.key, options_to_save(options, plan.plugins));
  }
  for (const auto& [section, body] : root.entries) {
    if (section->text == "tests" || section->text == "failover" || section->text == "models") {
      continue;
    }
    out += section->text + ":\n";
    for (const auto& [name, value] : body->entries) {
      out += "  ";
      write_scalar(*name, out);
      out += ": ";
      if (section->text == "brokers") {
        write_broker(name->text, plan, out);
      } else {
        write_node(*value, withheld, section->text == "tables" ? Reading::kAsData : Reading::kByKey,
                   out);
      }
      out += '\n';
    }
  }
  return out;
}

std::string write_expanded_tests(const Node& root) {
  std::string out;
  for (const auto& [section, body] : root.entries) {
    if (section->text == "tests") {
      out += "tests: ";
      write_node(*body, {}, Reading::kAsData, out);
      out += '\n';
    }
  }
  return out;
}

}  // namespace weir::config
