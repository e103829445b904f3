#include "plugin/plugin.h"

#include <fmt/core.h>

#include <tuple>
#include <utility>

#include "base/text.h"
#include "plugin/bridge.h"
#include "plugin/input.h"
#include "plugin/model.h"
#include "plugin/output.h"
#include "plugin/trial.h"

namespace weir::plugin {
namespace {

Result<std::shared_ptr<const OutputKind>> adapt(const WeirOutput& table, const std::string& name,
                                                std::shared_ptr<const Library> library) {
  if (table.send == nullptr) {
    return Error{"lacks `send`"};
  }
  const Result<std::vector<WeirOption>> options = list_options(table.options);
  if (!options) {
    return options.error();
  }
  return std::make_shared<const OutputKind>(OutputKind{name, table, *options, std::move(library)});
}

Result<std::shared_ptr<const InputKind>> adapt(const WeirInput& table, const std::string& name,
                                               std::shared_ptr<const Library> library) {
  if (table.run == nullptr) {
    return Error{"lacks `run`"};
  }
  const Result<std::vector<WeirOption>> options = list_options(table.options);
  if (!options) {
    return options.error();
  }
  return std::make_shared<const InputKind>(InputKind{name, table, *options, std::move(library)});
}

Result<std::shared_ptr<const ModelFormat>> adapt(const WeirModelFormat& table,
                                                 std::shared_ptr<const Library> library) {
  if (table.open == nullptr || table.predict == nullptr || table.close == nullptr) {
    return Error{"lacks `open`, `predict` or `close`"};
  }
  return std::make_shared<const ModelFormat>(ModelFormat{table, std::move(library)});
}

template <typename Table, typename T>
Status add_adapted(const Offer& offer, std::uint32_t known_flags, Plugin& plugin,
                   Registry::ByName<T>& into) {
  const auto table = read_definition<Table>(plugin.library->definition(offer), known_flags);
  if (!table) {
    return table.error();
  }
  const auto adapted = [&] {
    if constexpr (std::is_same_v<Table, WeirFunction> || std::is_same_v<Table, WeirModelFormat>) {
      return adapt(*table, plugin.library);
    } else {
      return adapt(*table, offer.name, plugin.library);
    }
  }();
  if (!adapted) {
    return adapted.error();
  }
  into.emplace(offer.name, *adapted);
  plugin.help.push_back(help_of(table->help));
  return {};
}

Status add_offer(const Offer& offer, Plugin& plugin) {
  switch (offer.kind) {
    case Kind::kFunction:
      return add_adapted<WeirFunction>(offer, WEIR_NUMERIC, plugin, plugin.registry.functions);
    case Kind::kAggregate:
      return add_adapted<WeirAggregate>(offer, WEIR_NUMERIC | WEIR_ORDERED | WEIR_GROWS, plugin,
                                        plugin.registry.aggregates);
    case Kind::kOutput:
      return add_adapted<WeirOutput>(offer, 0, plugin, plugin.outputs);
    case Kind::kModelFormat:
      return add_adapted<WeirModelFormat>(offer, 0, plugin, plugin.model_formats);
    case Kind::kInput:
      return add_adapted<WeirInput>(offer, 0, plugin, plugin.inputs);
  }
  bug("a manifest holds an unknown kind");
}

Result<PluginPtr> plugin_of(const std::string& path, std::shared_ptr<const Library> library) {
  Plugin plugin{path, std::move(library)};
  for (const Offer& offer : plugin.library->manifest().offers) {
    if (const Status added = add_offer(offer, plugin); !added) {
      return Error{
          fmt::format("its {} `{}` {}", name_of(offer.kind), offer.name, added.error().message)};
    }
  }
  return std::make_shared<const Plugin>(std::move(plugin));
}

}  // namespace

Result<PluginPtr> load_plugin(const std::string& path) {
  const Result<std::string> bytes = read_settled(path, Holds::kCode);
  const auto library = bytes ? Library::load(*bytes, path) : bytes.error();
  return library ? plugin_of(path, *library) : library.error();
}

Result<PluginPtr> load_plugin_again(const std::string& path, const std::string& hash,
                                    const std::string& copies) {
  if (std::shared_ptr<const Library> library = Library::find(hash)) {
    return plugin_of(path, std::move(library));
  }
  if (!copies.empty()) {
    const Result<std::string> bytes = read_settled(copies + "/" + copy_name(hash), Holds::kCode);
    // It fails if the state has moved to another architecture, or the system has changed under it.
    if (bytes && Library::hash_of(*bytes) == hash &&
        try_in_child([&] { std::ignore = Library::load(*bytes, path); })) {
      if (const auto library = Library::load(*bytes, path)) {
        return plugin_of(path, *library);
      }
    }
  }
  return load_plugin(path);
}

std::string copy_name(std::string_view hash) { return fmt::format("{}{}.so", kCopyPrefix, hash); }

std::string describe_refusal(std::string_view path, const Error& cause) {
  return fmt::format("the plugin {} is refused: {}", printable(path), cause.message);
}

}  // namespace weir::plugin
