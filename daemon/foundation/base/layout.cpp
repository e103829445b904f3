#include "base/layout.h"

namespace weir {

std::optional<Slot> Layout::read(std::string_view name) {
  const std::optional<Slot> known = find(name);
  if (known || !is_open()) {
    return known;
  }
  const Slot slot = find_or_add(name);
  fields_[slot].wanted = true;
  return slot;
}

Slot Layout::write(std::string_view name, Fingerprint meaning) {
  const Slot slot = find_or_add(name);
  fields_[slot].written = true;
  fields_[slot].meaning = meaning;
  return slot;
}

Slot Layout::carry(std::string_view name, Fingerprint meaning) {
  const Slot slot = write(name, meaning);
  // A pipeline may have several inputs, and another one may bring this field in its payload.
  fields_[slot].wanted = true;
  return slot;
}

std::optional<Slot> Layout::find(std::string_view name) const {
  for (Slot slot = 0; slot < fields_.size(); ++slot) {
    if (fields_[slot].name == name) {
      return slot;
    }
  }
  return std::nullopt;
}

Fingerprint Layout::meaning(std::string_view name) const {
  const std::optional<Slot> slot = find(name);
  return slot ? fields_[*slot].meaning : Fingerprint().with(name);
}

Slot Layout::find_or_add(std::string_view name) {
  if (const std::optional<Slot> slot = find(name)) {
    return *slot;
  }
  fields_.push_back({.name = std::string(name), .meaning = meaning(name)});
  return static_cast<Slot>(fields_.size() - 1);
}

}  // namespace weir
