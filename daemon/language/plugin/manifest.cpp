#include "plugin/manifest.h"

#include <fmt/core.h>
#include <weir/plugin.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "expr/compiler.h"
#include "expr/yielded_names.h"
#include "plugin/elf.h"
#include "window/builtin.h"

namespace weir::plugin {
namespace {

constexpr auto kOutputKeys =
    std::to_array<std::string_view>({"topic", "broker", "qos", "retain", "payload", "expire",
                                     "discovery", "discovery_prefix", "table", "keep", "name"});

bool is_valid_name(std::string_view name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
         name.front() >= 'a';
}

bool is_built_in(const Offer& offer) {
  if (!offer.is_called()) {
    return offer.kind == Kind::kOutput && std::ranges::count(kOutputKeys, offer.name) > 0;
  }
  if (expr::yields_to_plugin(offer.name)) {
    return false;
  }
  return window::builtin_aggregates().contains(offer.name) ||
         std::ranges::binary_search(expr::function_names(), offer.name);
}

Status check_offer(const Offer& offer, const std::vector<Offer>& earlier) {
  if (!is_valid_name(offer.name)) {
    return Error{fmt::format("`{}` is no name: use a lower-case letter, then those, digits and _",
                             printable(offer.name))};
  }
  if (is_built_in(offer)) {
    return Error{fmt::format("the name `{}` is built into Weir", offer.name)};
  }
  if (std::ranges::any_of(earlier, [&](const Offer& each) { return each.clashes_with(offer); })) {
    return Error{fmt::format("it offers `{}` twice", offer.name)};
  }
  return {};
}

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"function", "aggregate", "output", "model", "input"});
  return kNames.at(static_cast<std::size_t>(kind) - 1);
}

Result<Manifest> read_manifest(const File& file) {
  const Result<std::string> bytes = read_exported_constant(file, kExportedSymbol);
  if (!bytes) {
    return bytes.error();
  }
  WeirPlugin plugin{};
  std::memcpy(&plugin, bytes->data(), std::min(bytes->size(), sizeof plugin));
  if (plugin.interface_version != WEIR_INTERFACE_VERSION) {
    return Error{
        fmt::format("it is built for version {} of the plugin interface, and this Weir "
                    "speaks version {}",
                    plugin.interface_version, WEIR_INTERFACE_VERSION)};
  }
  // The symbol is larger than the struct if a sanitizer has padded it.
  if (plugin.size > bytes->size() ||
      plugin.size < offsetof(WeirPlugin, exports) + sizeof plugin.exports) {
    return Error{"the `size` of its `weir_plugin` is wrong"};
  }

  Manifest manifest{printable({plugin.version, ::strnlen(plugin.version, sizeof plugin.version)})};
  for (std::size_t i = 0; i < std::size(plugin.exports) && plugin.exports[i].name[0] != '\0'; ++i) {
    const WeirExport& entry = plugin.exports[i];
    if (entry.kind < WEIR_FUNCTION || entry.kind > WEIR_INPUT) {
      continue;
    }
    Offer offer{
        {entry.name, ::strnlen(entry.name, sizeof entry.name)}, static_cast<Kind>(entry.kind), i};
    if (const Status allowed = check_offer(offer, manifest.offers); !allowed) {
      return allowed.error();
    }
    manifest.offers.push_back(std::move(offer));
  }
  if (manifest.offers.empty()) {
    return Error{"it offers no function, aggregate or output"};
  }
  return manifest;
}

Status check_apart(const Manifest& manifest, const Manifest& other, std::string_view other_path) {
  const auto clash =
      std::ranges::find_first_of(manifest.offers, other.offers, &Offer::clashes_with);
  if (clash != manifest.offers.end()) {
    return Error{fmt::format("the name `{}` is taken by {}", clash->name, other_path)};
  }
  return {};
}

}  // namespace weir::plugin
