// A loaded plugin: what it adds to the language, and where it came from.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "base/result.h"
#include "plugin/library.h"

namespace weir::plugin {

struct InputKind;
struct ModelFormat;
struct OutputKind;

struct Plugin {
  std::string path;  // The file there may have changed since.
  std::shared_ptr<const Library> library;
  Registry registry;
  Registry::ByName<OutputKind> outputs;
  Registry::ByName<ModelFormat> model_formats;
  Registry::ByName<InputKind> inputs;
  std::vector<std::string> help;  // For each offer of the library's manifest.
};

using PluginPtr = std::shared_ptr<const Plugin>;

// Errors give the cause alone.
Result<PluginPtr> load_plugin(const std::string& path);

// The very plugin that was once loaded from `path`, if it is still in memory or `copies` is a
// folder that holds a file named `copy_name(hash)`. Else whatever is at `path` now.
Result<PluginPtr> load_plugin_again(const std::string& path, const std::string& hash,
                                    const std::string& copies);
inline constexpr std::string_view kCopyPrefix = "plugin-";
std::string copy_name(std::string_view hash);

// "the plugin PATH is refused: CAUSE"
std::string describe_refusal(std::string_view path, const Error& cause);

}  // namespace weir::plugin
