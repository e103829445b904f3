#include <filesystem>

#include "base/text.h"
#include "config/read_plugins.h"
#include "config/readers.h"
#include "plugin/plugin.h"

namespace weir::config {
namespace {

constexpr auto kModelKeys = std::to_array<Key>({
    {"file", kFile, "", "An ONNX file; replacing it swaps the model"},
    {"output", kText, "", "Which of the model's outputs to give; by default the first"},
});

Result<std::shared_ptr<const plugin::ModelFormat>> format_of_model(const std::string& path,
                                                                   const plan::Plan& settings) {
  const std::string ending = to_lower(std::filesystem::path(path).extension().string());
  for (const plugin::PluginPtr& each : settings.plugins) {
    for (const auto& [name, format] : each->model_formats) {
      if (ending == "." + name) {
        return format;
      }
    }
  }
  return Error{ending == ".onnx" ? "the plugin `onnx` is not installed; see `weir plugins`"
                                 : "no plugin runs such a file; export it to ONNX, as `NAME.onnx`"};
}

Result<std::string> bytes_of_model(const std::string& path, const std::string& hash,
                                   const std::string& copies) {
  if (!hash.empty() && !copies.empty()) {
    Result<std::string> copy =
        plugin::read_settled(copies + "/" + plugin::model_copy_name(hash), plugin::Holds::kData);
    if (copy && plugin::Library::hash_of(*copy) == hash) {
      return copy;
    }
  }
  return plugin::read_settled(path, plugin::Holds::kData);
}

Result<plugin::ModelPtr> open_model(const plugin::ModelSource& source, const std::string& hash,
                                    const KnownModels& known, const plan::Plan& settings) {
  const auto format = format_of_model(source.path, settings);
  if (!format) {
    return format.error();
  }
  for (const plugin::ModelPtr& model : known.in_memory) {
    if (model->source().name == source.name) {
      return &model->format() == format->get()
                 ? model
                 : plugin::Model::open(source, *format, model->bytes());
    }
  }
  Result<std::string> bytes = bytes_of_model(source.path, hash, known.copies);
  return bytes ? plugin::Model::open(source, *format, std::move(*bytes)) : bytes.error();
}

}  // namespace

constexpr Keys kModelSection{"model", "a model", kModelKeys, "file", "file"};

void read_models(const Section& file, const KnownModels& known, plan::draft::Plan& plan,
                 Registry& registry) {
  for (const Section& section : file.sections("models")) {
    plugin::ModelSource source{.name = section.title().text};
    auto& entry = registry.models[source.name];
    const std::optional<std::string> path = section.text("file");
    if (!path) {
      continue;
    }
    const Node& named = *section.find("file")->value;
    const std::string hash = plan.saved ? named.text.substr(0, named.text.find(':')) : "";
    source.path = plan.saved ? named.text.substr(named.text.find(':') + 1) : *path;
    section.read("output", source.output);
    if (const Result<plugin::ModelPtr> model = open_model(source, hash, known, plan.settings)) {
      entry = plan.settings.models.emplace_back(*model);
    } else {
      section.report().error(named, plugin::describe_refusal(source, model.error()));
    }
  }
}

std::string pin_of(const plugin::Model& model) { return model.hash() + ":" + model.source().path; }

}  // namespace weir::config
