#include "config/read_plugins.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "config/read_inputs.h"
#include "config/values.h"
#include "plugin/catalogue.h"

namespace weir::config {
namespace {

using Words = std::set<std::string>;

// Takes each word before a bracket for a call. A false match only loads a plugin needlessly.
void collect_calls(const Node& node, Words& calls) {
  constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  const std::string text = to_lower(node.text);
  for (std::size_t at = text.find('('); at != std::string::npos; at = text.find('(', at + 1)) {
    std::string_view before = std::string_view(text).substr(0, at);
    before = before.substr(0, before.find_last_not_of(" \t\r\n") + 1);
    calls.emplace(before.substr(before.find_last_not_of(kNameLetters) + 1));
  }
  for (const Node* item : node.items) {
    collect_calls(*item, calls);
  }
  for (const Node::Entry& entry : node.entries) {
    collect_calls(*entry.value, calls);
  }
}

struct Wants {
  explicit Wants(const Node& root) {
    for (const auto& [section, body] : root.entries) {
      if (section->text != "tests") {
        collect_calls(*body, calls);
      }
      models = models || (section->text == "models" && !body->entries.empty());
    }
    for (const Node::Entry& entry : foreign_output_entries(root)) {
      outputs.insert(entry.key->text);
    }
    for (const Node::Entry& entry : foreign_source_entries(root)) {
      inputs.insert(entry.key->text);
    }
  }

  bool any_of(const plugin::Manifest& manifest) const {
    return std::ranges::any_of(manifest.offers, [&](const plugin::Offer& offer) {
      if (offer.kind == plugin::Kind::kInput) {
        return inputs.contains(offer.name);
      }
      return offer.kind == plugin::Kind::kModelFormat
                 ? models
                 : (offer.is_called() ? calls : outputs).contains(offer.name);
    });
  }

  bool nothing() const { return calls.empty() && outputs.empty() && inputs.empty() && !models; }

  Words calls;
  Words outputs;
  Words inputs;
  bool models = false;
};

}  // namespace

std::vector<std::string> plugin_places(std::span<const Node* const> listed, Report& report) {
  constexpr Key kPlaceKey{.name = "plugins", .takes = Takes::kFile};
  std::vector<std::string> places;
  for (const Node* node : listed) {
    const std::filesystem::path path = read_text(*node, kPlaceKey, report).value_or("");
    std::filesystem::path tidy;
    for (const std::filesystem::path& part : path) {
      if (part != ".") {
        tidy /= part;
      }
    }
    places.push_back(tidy);
  }
  return places;
}

bool needs_plugins(const Gathered& gathered) {
  const Wants wants(*gathered.root);
  Report unheard;
  return !wants.nothing() &&
         std::ranges::any_of(plugin::find_plugins(plugin_places(gathered.plugins, unheard)),
                             [&](const plugin::Candidate& found) {
                               return found.manifest && wants.any_of(*found.manifest);
                             });
}

Plugins choose_plugins(const Gathered& gathered, Report& report, std::vector<std::string>& asides) {
  const Wants wants(*gathered.root);
  if (gathered.plugins.empty() && wants.nothing()) {
    return {};
  }
  Plugins chosen;
  for (const plugin::Candidate& found :
       plugin::find_plugins(plugin_places(gathered.plugins, report))) {
    if (found.manifest && !wants.any_of(*found.manifest)) {
      continue;
    }
    const auto loaded = found.manifest ? plugin::load_plugin(found.path) : found.manifest.error();
    if (loaded) {
      chosen.push_back(*loaded);
      continue;
    }
    // A stray file in a folder must not keep a gateway from starting.
    std::string refusal = plugin::describe_refusal(found.path, loaded.error());
    if (found.manifest || !found.in_folder) {
      report.error(
          found.place ? gathered.plugins[*found.place]->place : Place{gathered.root->place.file},
          std::move(refusal));
    } else if (found.place) {
      report.warn(*gathered.plugins[*found.place], std::move(refusal), "");
    } else {
      asides.push_back(std::move(refusal));
    }
  }
  return chosen;
}

std::string pin_of(const plugin::Plugin& plugin) {
  return plugin.library->hash() + ":" + plugin.path;
}

Plugins load_pinned_plugins(const Gathered& gathered, const std::string& copies, Report& report) {
  Plugins pinned;
  for (const Node* pin : gathered.plugins) {
    const std::size_t colon = pin->text.find(':');
    const std::string path = pin->text.substr(colon + 1);
    if (const auto loaded = plugin::load_plugin_again(path, pin->text.substr(0, colon), copies)) {
      pinned.push_back(*loaded);
    } else {
      report.error(*pin, plugin::describe_refusal(path, loaded.error()));
    }
  }
  return pinned;
}

}  // namespace weir::config
