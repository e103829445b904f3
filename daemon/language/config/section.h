// A YAML map, checked against its table of keys. A misspelt key is reported and then read as the
// one that was meant, so that one slip gives one error.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time_zone.h"
#include "config/keys.h"
#include "config/node.h"
#include "config/report.h"
#include "plan/draft.h"

namespace weir::config {

class Section {
 public:
  struct Given {
    const Key* key = nullptr;
    const Node* name = nullptr;
    const Node* value = nullptr;
  };

  // `title` is the key that the map stands under, if any.
  Section(const Node& node, const Keys& keys, Report& report, const Node* title = nullptr);

  Report& report() const { return *report_; }
  // Where problems with the section as a whole belong.
  const Node& title() const { return *title_; }
  // False if it has keys that could not be understood, so one that is absent may have been meant.
  bool understood() const { return understood_; }
  const std::vector<Given>& given() const { return given_; }

  // Each `key` below must be in the section's table.
  const Given* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }
  bool says(std::string_view key, std::string_view word) const;
  // Of the key's value, or of the title if the key is absent.
  plan::draft::Origin origin(std::string_view key) const;
  // Reports each of the space-separated `keys` that is given: "'key' " and then `why`.
  void refuse(std::string_view keys, std::string_view why, std::string_view mend = {}) const;

  // These give nothing, or leave `target` alone, if the key is absent or its value is wrong.
  std::optional<std::int64_t> quantity(std::string_view key) const;
  std::optional<std::string> text(std::string_view key) const;
  std::optional<TimeZone> time_zone(std::string_view key) const;
  std::optional<plan::draft::Fields> fields(std::string_view key) const;
  template <typename T>
  void read(std::string_view key, T& target) const {
    if (const std::optional<std::int64_t> value = quantity(key)) {
      target = static_cast<T>(*value);
    }
  }
  template <typename T>
  void read(std::string_view key, std::optional<T>& target) const {
    if (const std::optional<std::int64_t> value = quantity(key)) {
      target = static_cast<T>(*value);
    }
  }
  void read(std::string_view key, std::string& target) const {
    target = text(key).value_or(target);
  }

  // These give nothing only if the key is absent.
  std::optional<plan::draft::Code> code(std::string_view key) const;
  std::optional<plan::draft::Template> text_template(std::string_view key) const;

  // The value as a list, whatever its items are.
  std::vector<const Node*> items(std::string_view key) const;
  // Those of `items` that are scalars; the others are reported.
  std::vector<const Node*> scalars(std::string_view key) const;
  // For a key that takes one or more sections, in any of the ways.
  std::vector<Section> sections(std::string_view key) const;

 private:
  void take_unknown(const Node::Entry& entry);
  void check_required() const;

  const Keys* keys_;
  Report* report_;
  const Node* title_;
  std::vector<Given> given_;
  bool understood_ = true;
};

// Visits each key that is written in `node` or in a section below it, whether or not its table has
// it, and reports nothing. The sections under a key are skipped if `visit` returns false for it.
using KeyVisitor = std::function<bool(const Keys& section, std::string_view name, const Node& at)>;
void for_each_key(const Node& node, const Keys& keys, const KeyVisitor& visit);

}  // namespace weir::config
