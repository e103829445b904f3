// Configurations with their plugins and models, beyond what `load_file` does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/load.h"
#include "plugin/model.h"
#include "plugin/plugin.h"

namespace weir::config {

// Loads a Plan::expanded with the plugins and models that it was made with, as far as they are in
// memory or in the folder `copies`. The plan's plugin outputs have no options, so it cannot deliver
// to them.
Loaded load_saved(std::string_view expanded, const std::string& copies = {});

// Like `load_file`, but with the plugins and models of `earlier`, whatever has become of their
// files.
Loaded load_with_plugins_of(const std::string& file, const std::string& encoding,
                            const plan::Plan& earlier);

// The same configuration for a trial, after `revise` has changed its draft. It tells nobody of
// anything: it lacks the sections `contacts` and `notify`, and like a saved plan it cannot deliver.
// Its tables have no rows but those that are written in it.
using Revision = std::function<void(plan::draft::Plan&)>;
Loaded load_revised(const plan::Plan& original, const Revision& revise);

// The same configuration, with `next` in the place of the plugin that came from its path.
Loaded swap_plugin(const plan::Plan& running, const plugin::PluginPtr& next);
// The same configuration, with `next` in the place of the model of its name.
Loaded swap_model(const plan::Plan& running, const plugin::ModelPtr& next);

// The files and folders that a configuration lists, however wrong its sections are. Fails with the
// diagnostics if its files cannot be read as YAML.
Result<std::vector<std::string>> listed_plugins(const std::string& file,
                                                const std::string& encoding);

}  // namespace weir::config
