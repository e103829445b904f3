#include "config/plugins.h"

#include <filesystem>
#include <system_error>

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/table.h"
#include "plugin/catalogue.h"

namespace weir::cli {
namespace {

struct ListedPlugin {
  std::string path;
  Result<plugin::PluginPtr> loaded;
};

std::string plugins_as_text(const std::vector<ListedPlugin>& listed) {
  std::string text;
  for (const auto& [path, loaded] : listed) {
    text += (text.empty() ? "" : "\n") + paint(path, Tone::kStrong);
    if (!loaded) {
      text += "\n  " + paint("refused: " + loaded.error().message, Tone::kBad) + "\n";
      continue;
    }
    const plugin::Manifest& manifest = (*loaded)->library->manifest();
    Table offers;
    for (std::size_t index = 0; index < manifest.offers.size(); ++index) {
      const plugin::Offer& offer = manifest.offers[index];
      offers.add(
          {{std::string(name_of(offer.kind)), Tone::kFaint}, offer.name, (*loaded)->help[index]});
    }
    text += " " + paint(manifest.version) + "\n" + offers.render(2);
  }
  return text.empty() ? "No plugins\n" : text;
}

void write_offers(const plugin::Plugin& loaded, JsonWriter& json) {
  const plugin::Manifest& manifest = loaded.library->manifest();
  json.begin_list();
  for (std::size_t index = 0; index < manifest.offers.size(); ++index) {
    json.begin_object();
    json.key("name").text(manifest.offers[index].name);
    json.key("kind").text(name_of(manifest.offers[index].kind));
    json.key("help").text(loaded.help[index]);
    json.end_object();
  }
  json.end_list();
}

std::string plugins_as_json(const std::vector<ListedPlugin>& listed) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("plugins").begin_list();
  for (const auto& [path, loaded] : listed) {
    json.begin_object();
    json.key("file").text(path);
    if (loaded) {
      json.key("version").text((*loaded)->library->manifest().version);
      json.key("hash").text((*loaded)->library->hash());
      write_offers(**loaded, json.key("offers"));
    } else {
      json.key("refused").text(loaded.error().message);
    }
    json.end_object();
  }
  json.end_list();
  json.end_object();
  return text;
}

// A machine with no configuration yet still has the installed plugins.
Result<std::vector<std::string>> places_of_plugins(const Arguments& arguments) {
  const std::string file = arguments.value(kConfigOption);
  std::error_code failure;
  if (!arguments.has(kConfigOption) && !std::filesystem::exists(file, failure) && !failure) {
    return std::vector<std::string>();
  }
  return config::listed_plugins(file, arguments.value(kEncodingOption));
}

Exit run_plugins(const Arguments& arguments) {
  const Result<std::vector<std::string>> places = places_of_plugins(arguments);
  if (!places) {
    print_aside(places.error().message);
    return Exit::kUsage;
  }
  std::vector<ListedPlugin> listed;
  bool all_load = true;
  for (const plugin::Candidate& found : plugin::find_plugins(*places)) {
    listed.push_back(
        {found.path, found.manifest ? plugin::load_plugin(found.path) : found.manifest.error()});
    all_load = all_load && listed.back().loaded;
  }
  if (arguments.has(kJsonOption)) {
    print_json(plugins_as_json(listed));
  } else {
    print(plugins_as_text(listed));
  }
  return all_load ? Exit::kSuccess : Exit::kFailure;
}

}  // namespace

Command plugins_command() {
  return {.name = "plugins",
          .summary = "List the plugins with what each offers, or why it is refused",
          .examples = {{"See which aggregates, functions and outputs can be used", "weir plugins"},
                       {"Include those that a file lists", "weir plugins -c weir.yaml"}},
          .options = {kConfigOption, kEncodingOption, kJsonOption},
          .run = run_plugins};
}

}  // namespace weir::cli
