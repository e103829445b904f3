// Drafts from the console's editor, whose user may use the engine but not the machine.
//
// A draft is the running configuration as text, without what belongs to the machine (brokers,
// state, limits, plugins and models) and with each plugin's output hidden. It is loaded with those
// parts put back. Whatever it changes must be a key that is marked `safe`, so it can reach no file,
// environment variable, plugin or network that the running configuration does not.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/load.h"
#include "config/node.h"
#include "config/plugins.h"
#include "config/report.h"

namespace weir::config {

// Empty if the plan has nothing that a draft can change.
std::string text_for_editor(const plan::Plan& running);

struct DraftChange {
  std::string section;
  std::string name;
  std::string_view kind;          // `added`, `changed` or `removed`.
  std::vector<std::string> keys;  // Those that changed.
};

struct LoadedDraft {
  // Its plan cannot deliver. A table from a file has the rows that it has in the running plan.
  Loaded loaded;
  std::vector<DraftChange> changes;
  // A file that makes the running configuration into the draft if it is included last. Empty if
  // there is nothing to change or add.
  std::string drop_in;
};

// The draft can call the functions of the running plan's plugins, and of those installed plugins
// that offer nothing else. These are loaded whatever the draft says.
LoadedDraft load_draft(std::string_view yaml, const plan::Plan& running);

// Loads what `rewrite` makes of the saved tree of `running`, with no environment. It gives null
// after reporting why it cannot. For config/ only.
using Rewrite = std::function<const Node*(const Node& saved, Documents& documents, Report& report)>;
Loaded load_rewritten(const plan::Plan& running, const std::vector<plugin::PluginPtr>& plugins,
                      const Rewrite& rewrite, const Revision& revise);

}  // namespace weir::config
