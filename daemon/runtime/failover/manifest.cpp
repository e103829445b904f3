#include "failover/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/text.h"
#include "plugin/model.h"
#include "plugin/plugin.h"
#include "store/folder.h"

namespace weir::failover {
namespace {

// It numbers the outputs. Any added or missing part changes it too, so it is named only alone.
constexpr const char* kOrder = "the order of the sources and pipelines";
constexpr std::size_t kMostNamed = 10;

// Releases must agree on an entry's hash, or a pair could not be upgraded node by node. They differ
// in which words they leave bare, so the hash is of the line with all quoted but numbers and null.
std::string with_words_quoted(std::string_view line) {
  std::string quoted;
  while (!line.empty()) {
    std::size_t length = 1;
    if (line.front() == '"') {
      while (length < line.size() && line[length] != '"') {
        length += line[length] == '\\' ? 2U : 1U;
      }
      ++length;
    } else if (const std::string_view word = line.substr(0, line.find_first_of("{}[],: "));
               !word.empty()) {
      length = word.size();
      if (word != "null" && word.find_first_not_of("0123456789+-.e") != std::string_view::npos) {
        quoted += fmt::format("\"{}\"", word);
        line.remove_prefix(length);
        continue;
      }
    }
    quoted += line.substr(0, length);
    line.remove_prefix(std::min(length, line.size()));
  }
  return quoted;
}

// Plan::expanded has a line for each section, and below it an indented one for each entry.
void add_entries(std::string_view expanded, Manifest& manifest) {
  std::string_view section;
  while (!expanded.empty()) {
    const std::string_view line = expanded.substr(0, expanded.find('\n'));
    expanded.remove_prefix(std::min(line.size() + 1, expanded.size()));
    if (!line.starts_with(' ')) {
      section = line.substr(0, line.find(':'));
    } else if (section != "state" && section != "plugins" && section != "models") {
      const bool quoted = line.starts_with("  \"");
      const std::string_view rest = line.substr(quoted ? 3 : 2);
      const std::string_view name = rest.substr(0, rest.find(quoted ? "\": " : ": "));
      std::uint64_t& hash = manifest.parts[fmt::format("{}.{}", section, name)];
      hash = stable_hash(with_words_quoted(line), hash);
    }
  }
}

}  // namespace

Manifest manifest_of(const plan::Plan& plan) {
  Manifest manifest{.format = store::kFormatVersion};
  add_entries(plan.expanded, manifest);
  for (const plugin::PluginPtr& each : plan.plugins) {
    std::uint64_t& hash =
        manifest.parts["the plugin " + each->path.substr(each->path.rfind('/') + 1)];
    hash = stable_hash(each->library->hash(), hash);
  }
  for (const plugin::ModelPtr& each : plan.models) {
    manifest.parts["models." + each->source().name] =
        Fingerprint().with(each->hash()).with(each->source().output).bits();
  }
  Fingerprint order;
  for (const plan::Broker& broker : plan.brokers) {
    manifest.parts["brokers." + broker.name] =
        Fingerprint()
            .with(broker.client_id)
            .with(broker.command_topic)
            .with(std::int64_t{&broker == plan.brokers.data()})
            .bits();
  }
  for (const plan::Source& source : plan.sources) {
    order = order.with(source.name);
  }
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    order = order.with(pipeline.name);
    // Home Assistant's ids are made from it.
    for (const plan::Output& output : pipeline.outputs) {
      if (const plan::Broker& broker = plan.brokers[output.broker()];
          !output.discovery_prefix().empty()) {
        manifest.parts["brokers." + broker.name + ".status_topic"] =
            stable_hash(broker.status_topic);
      }
    }
  }
  for (const plan::Policy& policy : plan.policies) {
    order = order.with(policy.name);
  }
  manifest.parts[kOrder] = order.bits();
  const plan::Failover settings = plan.failover.value_or(plan::Failover());
  manifest.parts["failover.broker"] = stable_hash(settings.broker);
  manifest.parts["failover.timeout"] = static_cast<std::uint64_t>(settings.timeout);
  return manifest;
}

std::string differences(const Manifest& follower, const Manifest& leader) {
  if (leader.format > follower.format) {
    return "the active node runs a newer release, whose state this one cannot read";
  }
  std::vector<std::string> found;
  for (const auto& [name, hash] : leader.parts) {
    if (const auto own = follower.parts.find(name); own == follower.parts.end()) {
      found.push_back(printable(name) + " is missing");
    } else if (own->second != hash) {
      found.push_back(printable(name) + " differs");
    }
  }
  for (const auto& [name, hash] : follower.parts) {
    if (!leader.parts.contains(name)) {
      found.push_back(printable(name) + " is extra");
    }
  }
  if (found.size() > 1) {
    std::erase_if(found, [](const std::string& each) { return each.starts_with(kOrder); });
  }
  if (const std::size_t count = found.size(); count > kMostNamed) {
    found.resize(kMostNamed);
    found.push_back(fmt::format("and {} more", count - kMostNamed));
  }
  return fmt::format("{}", fmt::join(found, ", "));
}

}  // namespace weir::failover
