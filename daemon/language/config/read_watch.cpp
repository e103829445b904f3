#include "config/step_kind.h"
#include "config/values.h"

namespace weir::config {
namespace {

std::vector<draft::WatchedKey> read_watched_keys(const Section& owner) {
  Report& report = owner.report();
  std::vector<draft::WatchedKey> keys;
  for (const Node* item : owner.items("watch")) {
    draft::WatchedKey key{.origin = item->id};
    bool readable = true;
    const auto add = [&](std::string name, const Node& value) {
      readable = expect_scalar(value, "a key's value", report) && readable;
      key.parts.push_back({std::move(name), value.text, value.quoted});
    };
    if (item->is(Node::Kind::kMap)) {
      for (const auto& [name, value] : item->entries) {
        add(name->text, *value);
      }
    } else {
      add("", *item);
    }
    if (readable) {
      keys.push_back(std::move(key));
    }
  }
  return keys;
}

}  // namespace

void read_watch(const Section& owner, std::vector<draft::WatchedKey>& keys,
                std::optional<draft::Name>& table) {
  const Section::Given* watch = owner.find("watch");
  if (watch != nullptr && watch->value->is(Node::Kind::kScalar)) {
    table = {watch->value->text, watch->value->id};
  } else {
    keys = read_watched_keys(owner);
  }
}

}  // namespace weir::config
