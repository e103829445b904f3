#include "config/keys.h"

#include "config/amend.h"
#include "config/readers.h"

namespace weir::config {
namespace {

constexpr auto kFileKeys = std::to_array<Key>({
    nested("brokers", kNamed, kBrokerSection, "MQTT brokers, by name"),
    safe(nested("sources", kNamed, kSourceSection, "Topics to read, by name")),
    safe(nested("pipelines", kNamed, kPipelineSection, "What to compute and publish, by name")),
    safe(nested("tables", kNamed, kTableSection, "Rows for `lookup` and `watch`, by name")),
    safe(nested("schedules", kNamed, kScheduleSection, "Times for `during` and `unless`, by name")),
    safe(nested("contacts", kNamed, kOutputSection, "Who can be told of alarms, by name")),
    safe(nested("notify", kNamed, kPolicySection, "Who is told of which alarms and when, by name")),
    nested("models", kNamed, kModelSection, "Trained models for `predict`, by name"),
    nested("state", kSection, kStateSection, "How state is kept on disk"),
    nested("limits", kSection, kLimitsSection, "Bounds on input and memory"),
    nested("failover", kSection, kFailoverSection, "Pairs two daemons as active and standby"),
    safe(nested("tests", kList, kTestSection, "Examples that `weir test` runs")),
    {"plugins", kTexts, "", "Plugin files or folders, searched before the installed folder"},
    nested("amend", kSection, kAmendSection, "Changes to what earlier files define"),
    nested("include", kSections, kIncludeSection, "More files to read; they may be globs"),
});

}  // namespace

constexpr Keys kFileSection{
    .name = "file", .what = "the file", .keys = kFileKeys, .spare_prefix = "x-"};

const Key* Keys::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

std::vector<std::string_view> split_words(std::string_view words) {
  std::vector<std::string_view> split;
  while (!words.empty()) {
    split.push_back(words.substr(0, words.find(' ')));
    words.remove_prefix(std::min(words.size(), split.back().size() + 1));
  }
  return split;
}

std::vector<const Keys*> all_sections() {
  std::vector<const Keys*> found = {&kFileSection};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const Key& key : found[i]->keys) {
      if (key.section != nullptr && std::ranges::count(found, key.section) == 0) {
        found.push_back(key.section);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace weir::config
