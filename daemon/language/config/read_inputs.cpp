#include "config/read_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "config/plugin_options.h"
#include "config/readers.h"
#include "plugin/input.h"
#include "plugin/plugin.h"

namespace weir::config {
namespace {

bool is_foreign_to_sources(const Node::Entry& entry) {
  return kSourceSection.find(entry.key->text) == nullptr;
}

bool is_only_for_brokers(const Node::Entry& entry) {
  return std::ranges::count(split_words("topic broker qos retained"), entry.key->text) > 0;
}

class InputReader {
 public:
  InputReader(Documents& documents, Report& report, plan::Plan& settings)
      : documents_(documents), report_(report), settings_(settings) {}

  const Node& rewrite_file(const Node& root) {
    Node& file = copy_of(root);
    for (Node::Entry& section : file.entries) {
      if (section.key->text == "sources") {
        Node& sources = copy_of(*section.value);
        for (Node::Entry& source : sources.entries) {
          source.value = &rewrite_source(source);
        }
        section.value = &sources;
      }
    }
    return file;
  }

 private:
  std::shared_ptr<const plugin::InputKind> kind_of(const Node::Entry& entry) const {
    for (const plugin::PluginPtr& each : settings_.plugins) {
      const auto found = each->inputs.find(entry.key->text);
      if (found != each->inputs.end() && is_foreign_to_sources(entry)) {
        return found->second;
      }
    }
    return nullptr;
  }

  const Node& rewrite_source(const Node::Entry& source) {
    const std::vector<Node::Entry>& entries = source.value->entries;
    const auto input = std::ranges::find_if(
        entries, [&](const Node::Entry& entry) { return kind_of(entry) != nullptr; });
    for (const Node::Entry& entry : entries) {
      // These may be the options of an input that is misspelt, or has failed to load.
      if (is_foreign_to_sources(entry) && (input == entries.end() || entry.key != input->key) &&
          (entry.value->is(Node::Kind::kMap) ||
           entry.value->text.find("://") != std::string::npos)) {
        hide_all(*entry.value, report_);
      }
    }
    if (input == entries.end()) {
      return *source.value;
    }
    const Node& at = *input->key;
    Node& rewritten = copy_of(*source.value);
    rewritten.entries = {{text_at(at, "topic"), text_at(at, read_input(*source.key, *input))},
                         {text_at(at, "broker"), text_at(at, plan::kInputsBroker)}};
    for (const Node::Entry& entry : entries) {
      if (!is_only_for_brokers(entry) && kind_of(entry) == nullptr) {
        rewritten.entries.push_back(entry);
      } else if (entry.key != &at) {
        report_.error(*entry.key,
                      fmt::format("`{}` does not go with `{}`", entry.key->text, at.text),
                      "a source reads either a broker's topics or one input");
      }
    }
    return rewritten;
  }

  // Gives its topic.
  std::string read_input(const Node& title, const Node::Entry& written) {
    const std::shared_ptr<const plugin::InputKind> kind = kind_of(written);
    plugin::InputUse use{title.text, kind, read_options(written, kind->options, report_),
                         folder_of(*written.key)};
    std::string warning;
    const std::vector<plugin::OptionProblem> problems = use.check(warning);
    report_option_problems(problems, written, report_);
    if (!warning.empty()) {
      report_.warn(*written.key, warning, "");
    }
    // Levels that the plugin has refused need no second complaint.
    std::string topic = problems.empty() || TopicPattern::parse(use.topic) ? use.topic : use.name();
    settings_.inputs.push_back(std::make_shared<const plugin::InputUse>(std::move(use)));
    return topic;
  }

  Node& copy_of(const Node& original) {
    Node& copy = documents_.add_node(original.kind, original.place);
    const std::size_t id = copy.id;
    copy = original;
    copy.id = id;
    return copy;
  }

  const Node* text_at(const Node& at, std::string_view text) {
    Node& node = documents_.add_node(Node::Kind::kScalar, at.place);
    node.text = text;
    return &node;
  }

  Documents& documents_;
  Report& report_;
  plan::Plan& settings_;
};

}  // namespace

std::vector<Node::Entry> foreign_source_entries(const Node& root) {
  std::vector<Node::Entry> found;
  for (const auto& [section, body] : root.entries) {
    if (section->text == "sources") {
      for (const Node::Entry& source : body->entries) {
        std::ranges::copy_if(source.value->entries, std::back_inserter(found),
                             is_foreign_to_sources);
      }
    }
  }
  return found;
}

const Node& read_inputs(const Node& root, Documents& documents, Report& report,
                        plan::Plan& settings) {
  return foreign_source_entries(root).empty()
             ? root
             : InputReader(documents, report, settings).rewrite_file(root);
}

}  // namespace weir::config
