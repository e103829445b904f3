// Finds a pipeline's keys by id. It holds one pointer for each, since a key has its own id.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <list>
#include <string_view>

#include "engine/key.h"

namespace weir::engine {

// Both the hash and the equality.
struct ByKeyId {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.

  static std::string_view id_of(std::string_view id) { return id; }
  static std::string_view id_of(std::list<Key>::iterator key) { return key->id(); }

  std::size_t operator()(const auto& key) const {
    return absl::Hash<std::string_view>()(id_of(key));
  }
  bool operator()(const auto& left, const auto& right) const { return id_of(left) == id_of(right); }
};

using KeyIndex = absl::flat_hash_set<std::list<Key>::iterator, ByKeyId, ByKeyId>;

}  // namespace weir::engine
