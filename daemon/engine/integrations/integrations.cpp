#include "integrations/integrations.h"

#include <algorithm>

#include "codec/sparkplug_tracker.h"
#include "integrations/announcer.h"

namespace weir::integrations {

KeyObservers make_observers(const plan::Plan& plan, const plan::Pipeline& pipeline) {
  KeyObservers observers;
  for (const plan::Output& output : pipeline.outputs) {
    const auto is_alike = [&](const plan::Output& other) { return announce_alike(output, other); };
    if (!output.discovery_prefix().empty() &&
        &*std::ranges::find_if(pipeline.outputs, is_alike) == &output) {
      observers.push_back(std::make_unique<Announcer>(plan, pipeline, output));
    }
  }
  return observers;
}

// The Sparkplug births of all sources together may take a quarter of `limits.memory`.
std::unique_ptr<codec::StatefulDecoder> make_decoder(const plan::Plan& plan,
                                                     const plan::Source& source) {
  using codec::sparkplug::NodeTracker;
  if (source.format != plan::Format::kSparkplug) {
    return nullptr;
  }
  const auto sources = static_cast<std::uint64_t>(
      std::ranges::count(plan.sources, source.format, &plan::Source::format));
  return std::make_unique<NodeTracker>(
      source.rebirth, std::min(NodeTracker::kMostBytes, plan.limits.memory / 4 / sources));
}

// A Sparkplug node has one clock for its births, its data and all its devices:
// spBv1.0/GROUP/KIND/NODE[/DEVICE].
std::uint64_t sender_of(std::string_view topic) {
  constexpr std::string_view kSparkplug = "spBv1.0/";
  if (!topic.starts_with(kSparkplug)) {
    return stable_hash(topic);
  }
  const std::size_t kind = topic.find('/', kSparkplug.size());
  const std::string_view node = topic.substr(topic.find('/', kind + 1) + 1);
  return stable_hash(node.substr(0, node.find('/')), stable_hash(topic.substr(0, kind)));
}

}  // namespace weir::integrations
