#include "config/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/suggest.h"
#include "config/values.h"

namespace weir::config {
namespace {

struct ForeignWords {
  std::string_view section;
  std::string_view words;
  std::string_view mend;
};

constexpr auto kForeignWords = std::to_array<ForeignWords>({
    {"broker", "host hostname address server port tls",
     "say it in `url`, as in mqtt://localhost:1883, or mqtts:// for TLS"},
    {"broker", "user", "write `username`"},
    {"source", "modbus http poll",
     "this input needs its plugin, which `weir plugins` should list; the console's editor has "
     "none"},
    {"pipeline", "source sources input inputs", "write `from`"},
    {"pipeline", "output outputs sink publish", "write `to`"},
    {"pipeline", "key group_by", "write `by`"},
    {"pipeline", "topic", "a source has the topic to read, and `to` the one to publish on"},
    {"step", "filter", "write `where`"},
    {"step", "map", "write `set`"},
    {"alert", "if condition expr", "write `when`"},
    {"alert", "above below threshold", "write a condition, as in `when: temp > 8`"},
});

bool holds_key(const Key& outer, std::string_view name) {
  return outer.section != nullptr && outer.section->find(name) != nullptr;
}

// The mend for an unknown key that is no typing error: it stands in the wrong place, or is another
// program's word. `given` are the known keys beside it.
std::optional<std::string> hint_for_key(std::string_view name, const Keys& keys,
                                        std::span<const Section::Given> given) {
  for (const ForeignWords& foreign : kForeignWords) {
    if (foreign.section == keys.name && std::ranges::count(split_words(foreign.words), name) > 0) {
      return std::string(foreign.mend);
    }
  }
  if (const Key* steps = keys.find("steps"); steps != nullptr && holds_key(*steps, name)) {
    return "it is a step: list it under `steps`, after `- `";
  }
  for (const Section::Given& beside : given) {
    const Key& outer = *beside.key;
    const bool is_one_map = outer.takes == Takes::kSection || outer.takes == Takes::kSections;
    if (is_one_map && holds_key(outer, name)) {
      return fmt::format("it belongs inside `{}`, not beside it", outer.name);
    }
  }
  return std::nullopt;
}

// Whether the node is like `to: {device}`, which YAML reads as a map although a topic was meant.
bool is_unquoted_template(const Node& node, const Keys& keys) {
  const Key* shorthand = keys.find(keys.shorthand);
  return shorthand != nullptr && shorthand->takes == Takes::kTemplate && node.entries.size() == 1 &&
         node.entries.front().value->is(Node::Kind::kNull) &&
         node.place.file->text[node.place.offset] == '{';
}

}  // namespace

Section::Section(const Node& node, const Keys& keys, Report& report, const Node* title)
    : keys_(&keys), report_(&report), title_(title != nullptr ? title : &node) {
  if ((node.is(Node::Kind::kScalar) && !keys.shorthand.empty()) ||
      is_unquoted_template(node, keys)) {
    given_.push_back({keys.find(keys.shorthand), &node, &node});
    return;
  }
  if (!node.is(Node::Kind::kMap) && !node.is(Node::Kind::kNull)) {
    report_mismatch(node, fmt::format("a map of keys for {}", keys.what), report,
                    keys.required.empty()
                        ? ""
                        : fmt::format("start with `{}:`", split_words(keys.required).front()));
    understood_ = false;
    return;
  }
  std::vector<Node::Entry> unknown;
  for (const Node::Entry& entry : node.entries) {
    if (const Key* key = keys.find(entry.key->text)) {
      given_.push_back({key, entry.key, entry.value});
    } else if (keys.spare_prefix.empty() || !entry.key->text.starts_with(keys.spare_prefix)) {
      unknown.push_back(entry);
    }
  }
  for (const Node::Entry& entry : unknown) {
    take_unknown(entry);
  }
  check_required();
}

void Section::take_unknown(const Node::Entry& entry) {
  const std::string& name = entry.key->text;
  const bool is_stray = entry.value->is(Node::Kind::kNull) && entry.value->text.empty();
  if (keys_->find("password") != nullptr) {
    // It may be a password under another name, or the part of one that follows a comma.
    report_->hide(entry.value->place);
    if (is_stray) {
      report_->error(*entry.key, fmt::format("a key without a value in {}", keys_->what),
                     "inside { }, put a value that holds a comma in quotes");
      return;
    }
  }
  std::vector<std::string_view> known;
  for (const Key& key : keys_->keys) {
    known.push_back(key.name);
  }
  const std::optional<std::string_view> meant = closest_word(name, known);
  const std::optional<std::string> hint = hint_for_key(name, *keys_, given_);
  report_->error(
      *entry.key, fmt::format("unknown key `{}` in {}", name, keys_->what),
      hint.value_or(is_stray && !meant ? "inside { }, put a value that holds a comma in quotes"
                                       : plan::suggest_among(name, known)));
  if (meant && !hint && !has(*meant)) {
    given_.push_back({keys_->find(*meant), entry.key, entry.value});
  } else {
    understood_ = false;
  }
}

void Section::check_required() const {
  if (!keys_->instead.empty() && has(keys_->instead)) {
    return;
  }
  for (const std::string_view name : split_words(keys_->required)) {
    if (understood_ && !has(name)) {
      report_->error(*title_, fmt::format("{} needs `{}`", keys_->what, name),
                     fmt::format("{}: {}", name, keys_->find(name)->help));
    }
  }
}

const Section::Given* Section::find(std::string_view key) const {
  const Key* wanted = keys_->find(key);
  check(wanted != nullptr, "a key is read that its section's table lacks");
  const auto found = std::ranges::find(given_, wanted, &Given::key);
  return found == given_.end() ? nullptr : &*found;
}

bool Section::says(std::string_view key, std::string_view word) const {
  const Given* given = find(key);
  return given != nullptr && given->value->is(Node::Kind::kScalar) && given->value->text == word;
}

plan::draft::Origin Section::origin(std::string_view key) const {
  const Given* given = find(key);
  return given != nullptr ? given->value->id : title_->id;
}

void Section::refuse(std::string_view keys, std::string_view why, std::string_view mend) const {
  for (const std::string_view key : split_words(keys)) {
    if (const Given* given = find(key)) {
      report_->error(*given->name, fmt::format("`{}` {}", key, why), std::string(mend));
    }
  }
}

std::optional<std::int64_t> Section::quantity(std::string_view key) const {
  const Given* given = find(key);
  return given != nullptr ? read_quantity(*given->value, *given->key, *report_) : std::nullopt;
}

std::optional<std::string> Section::text(std::string_view key) const {
  const Given* given = find(key);
  return given != nullptr ? read_text(*given->value, *given->key, *report_) : std::nullopt;
}

std::optional<TimeZone> Section::time_zone(std::string_view key) const {
  const std::optional<std::string> name = text(key);
  const std::optional<TimeZone> zone = name ? TimeZone::find(*name) : std::nullopt;
  if (name && !zone) {
    report_->error(*find(key)->value, fmt::format("unknown time zone `{}`", *name),
                   "write a name such as Europe/Berlin (from the package tzdata), or an offset "
                   "such as +02:00");
  }
  return zone;
}

std::optional<plan::draft::Fields> Section::fields(std::string_view key) const {
  const Given* given = find(key);
  return given != nullptr ? read_fields(*given->value, *given->key, *report_) : std::nullopt;
}

std::optional<plan::draft::Code> Section::code(std::string_view key) const {
  const Given* given = find(key);
  return given != nullptr ? std::optional(read_code(*given->value, *report_)) : std::nullopt;
}

std::optional<plan::draft::Template> Section::text_template(std::string_view key) const {
  const Given* given = find(key);
  return given != nullptr ? std::optional(read_template(*given->value, *report_)) : std::nullopt;
}

std::vector<const Node*> Section::items(std::string_view key) const {
  const Given* given = find(key);
  if (given == nullptr) {
    return {};
  }
  const Node& value = *given->value;
  if (!value.is(Node::Kind::kList)) {
    return {&value};
  }
  if (value.items.empty() && given->key->takes != Takes::kList &&
      std::ranges::count(split_words(keys_->required), key) > 0) {
    report_->error(value, fmt::format("`{}` cannot be an empty list", key));
  }
  return value.items;
}

std::vector<const Node*> Section::scalars(std::string_view key) const {
  std::vector<const Node*> nodes = items(key);
  std::erase_if(nodes, [&](const Node* node) {
    return !expect_scalar(*node, fmt::format("text for `{}`", key), *report_);
  });
  return nodes;
}

std::vector<Section> Section::sections(std::string_view key) const {
  const Given* given = find(key);
  if (given == nullptr) {
    return {};
  }
  const Node& value = *given->value;
  const Keys& keys = *given->key->section;
  const Takes takes = given->key->takes;
  const bool is_list = value.is(Node::Kind::kList);
  std::vector<Section> found;
  if (takes == Takes::kSection || (takes == Takes::kSections && !is_list)) {
    found.emplace_back(value, keys, *report_, given->name);
  } else if (takes == Takes::kNamed && value.is(Node::Kind::kMap)) {
    for (const auto& [name, body] : value.entries) {
      check_name(*name, *report_);
      found.emplace_back(*body, keys, *report_, name);
    }
  } else if (takes != Takes::kNamed && is_list) {
    for (const Node* item : items(key)) {
      found.emplace_back(*item, keys, *report_);
    }
  } else if (!value.is(Node::Kind::kNull)) {
    report_mismatch(value,
                    takes == Takes::kNamed ? "a map of names" : "a list, each item after `- `",
                    *report_);
  }
  return found;
}

void for_each_key(const Node& node, const Keys& keys, const KeyVisitor& visit) {
  if (node.is(Node::Kind::kScalar) && !keys.shorthand.empty()) {
    visit(keys, keys.shorthand, node);
  }
  for (const Node* item : node.items) {
    for_each_key(*item, keys, visit);
  }
  for (const auto& [name, value] : node.entries) {
    const Key* key = keys.find(name->text);
    if (!visit(keys, name->text, *name) || key == nullptr || key->section == nullptr) {
      continue;
    }
    if (key->takes == Takes::kNamed) {
      for (const Node::Entry& named : value->entries) {
        for_each_key(*named.value, *key->section, visit);
      }
    } else {
      for_each_key(*value, *key->section, visit);
    }
  }
}

}  // namespace weir::config
