// The keys `plugins` and `models`, and outputs that plugins deliver. For config/ only.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "config/files.h"
#include "config/section.h"
#include "plugin/model.h"
#include "plugin/plugin.h"

namespace weir::config {

using Plugins = std::vector<plugin::PluginPtr>;

// Absolute paths, one for each of `listed`.
std::vector<std::string> plugin_places(std::span<const Node* const> listed, Report& report);

// Whether `choose_plugins` would load any.
bool needs_plugins(const Gathered& gathered);
// Loads those plugins that the configuration may use. `asides` gets the refusals among the
// installed ones, which matter only if the configuration turns out to be wrong.
Plugins choose_plugins(const Gathered& gathered, Report& report, std::vector<std::string>& asides);

// A saved configuration lists each plugin as `HASH:PATH`.
std::string pin_of(const plugin::Plugin& plugin);
Plugins load_pinned_plugins(const Gathered& gathered, const std::string& copies, Report& report);

// The entries of all outputs whose key is none of an MQTT output's: a plugin's kind, if anything.
// A key that a plugin may also have as its name counts until `loaded` shows that none does.
std::vector<Node::Entry> foreign_output_entries(const Node& root, const Plugins* loaded = nullptr);

// What a saved configuration keeps of the options in such an entry: a list of recipients, since
// that decides which queues there are, or else null.
Node options_to_save(const Node::Entry& written, const Plugins& loaded);

// None unless `output` names a plugin's kind, and else one for each of its recipients. `earlier`
// are those before it under `key`.
std::vector<plan::draft::Output> read_plugin_output(const Node& output, const Section& owner,
                                                    std::string_view key,
                                                    std::span<const plan::draft::Output> earlier,
                                                    const plan::draft::Plan& plan);

// Where a saved configuration finds its models, before it falls back on their files.
struct KnownModels {
  std::span<const plugin::ModelPtr> in_memory;  // By name.
  std::string copies;                           // A folder; by hash.
};

// Opens the models with the plan's plugins, and adds them to its settings and to `registry`.
void read_models(const Section& file, const KnownModels& known, plan::draft::Plan& plan,
                 Registry& registry);

// A saved configuration gives each model's file as `HASH:PATH`.
std::string pin_of(const plugin::Model& model);

}  // namespace weir::config
