// What a plugin offers, read from its file without running any of its code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace weir::plugin {

class File;

inline constexpr const char* kExportedSymbol = "weir_plugin";

// The numbers are the interface's.
enum class Kind : std::uint8_t { kFunction = 1, kAggregate, kOutput, kModelFormat, kInput };

std::string_view name_of(Kind kind);

struct Offer {
  std::string name;
  Kind kind = Kind::kFunction;
  std::size_t index = 0;  // Among the plugin's exports.

  bool is_called() const { return kind == Kind::kFunction || kind == Kind::kAggregate; }

  // Functions and aggregates share one set of names, and each other kind has its own.
  bool clashes_with(const Offer& other) const {
    return name == other.name && (kind == other.kind || (is_called() && other.is_called()));
  }
};

struct Manifest {
  std::string version;
  std::vector<Offer> offers;
};

// Refuses a file that is no whole shared object for this machine and interface, or that offers a
// name which it may not have.
Result<Manifest> read_manifest(const File& file);

// Refuses `manifest` if it offers a name that the plugin at `other_path` has.
Status check_apart(const Manifest& manifest, const Manifest& other, std::string_view other_path);

}  // namespace weir::plugin
