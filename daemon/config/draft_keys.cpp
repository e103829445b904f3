#include "config/draft_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "config/draft_text.h"

namespace weir::config {
namespace {

struct Allowance {
  std::string_view section;
  std::string_view keys;
};

// A key is refused until it is listed here. List it only if reading it touches nothing but the
// text.
constexpr auto kAllowances = std::to_array<Allowance>({
    {"file", "brokers sources tables pipelines state limits tests"},
    {"broker", "url client_id version status_topic command_topic rate"},
    {"source",
     "topic exclude broker qos format each fields by time time_unit timezone max_ahead max_behind "
     "retained dedupe dedupe_within rejects columns rebirth historical date_order decimal"},
    {"pipeline", "from sql by steps to rejects delay idle max_skew ttl max_keys"},
    {"step", "where set select throttle aggregate join lookup pattern alert"},
    {"aggregate", "window fields lateness early empty hold"},
    {"window", "name size every offset calendar timezone gap max count while"},
    {"join", "with as within before after latest where unmatched"},
    {"alert",
     "name when for clear clear_for levels missing watch clear_after severity message repeat "
     "unless internal"},
    {"lookup", "table as where unmatched"},
    {"pattern", "match define fields within strict overlap max_attempts"},
    {"table", "key rows"},
    {"level", "severity when for clear clear_for"},
    {"output",
     "topic broker qos retain payload format expire discovery discovery_prefix units table keep"},
    {"state", "journal sync recover_within write_budget snapshot_every"},
    {"limits", "payload depth queue memory"},
    {"test", "name start input until expect"},
    {"test_input", "at topic payload payload_base64 retain"},
    {"test_expect", "at topic payload retain"},
});

bool check_section(const Node& node, const Keys& section, Report& report) {
  bool allowed = true;
  const auto check_key = [&](const Node& where, std::string_view name) {
    if (!draft_allows(section, name)) {
      report.error(
          where, fmt::format("`{}` cannot be used in the editor", name),
          "the editor reaches no file, plugin or network; try the file with `weir replay`");
      allowed = false;
    }
  };
  if (node.is(Node::Kind::kScalar) && !section.shorthand.empty()) {
    check_key(node, section.shorthand);
  }
  for (const Node::Entry& entry : node.entries) {
    check_key(*entry.key, entry.key->text);
    const Key* key = section.find(entry.key->text);
    if (key != nullptr && key->section != nullptr && draft_allows(section, key->name)) {
      for_each_section(*entry.value, *key, [&](const Node& inner) {
        allowed = check_section(inner, *key->section, report) && allowed;
      });
    }
  }
  return allowed;
}

}  // namespace

bool draft_allows(const Keys& section, std::string_view name) {
  const Key* key = section.find(name);
  if (key == nullptr) {
    return &section != &output_keys();  // There, any other word may name a plugin.
  }
  const auto* allowance = std::ranges::find(kAllowances, section.name, &Allowance::section);
  return key->takes != Takes::kFile && allowance != kAllowances.end() &&
         std::ranges::count(split_words(allowance->keys), name) > 0;
}

bool check_draft(const Node& file, Report& report) {
  return check_section(file, file_keys(), report);
}

}  // namespace weir::config
