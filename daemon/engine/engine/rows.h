// The names of the rows that hold the engine's state: a letter, whose it is, a zero, and a part.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace weir::engine {

// The letters are part of the stored format.
enum class RowKind : char {
  kEngine = 'e',
  kHistory = 'h',  // Only in format 1. The daemon moves these entries to its alarm log.
  kRetained = 'o',
  kSource = 's',
  kSeen = 'r',    // The part is a page number.
  kDedupe = 'd',  // Likewise.
  kTable = 't',
  kOverrides = 'v',
  kDecoder = 'n',  // The part is named by the source's stateful decoder.
  kNotify = 'm',   // The owner is a policy, which names the part; or none, for the contacts.
  kPipeline = 'p',
  kKey = 'k',  // The part is the key's id.
};

struct RowName {
  RowKind kind = RowKind::kEngine;
  std::string_view owner;
  std::string_view part;

  static RowName parse(std::string_view name) {
    const std::size_t zero = name.find('\0', 1);
    if (zero == std::string_view::npos) {
      return {.kind = RowKind{}};
    }
    return {static_cast<RowKind>(name.front()), name.substr(1, zero - 1), name.substr(zero + 1)};
  }

  std::string text() const {
    std::string name(1, static_cast<char>(kind));
    return name.append(owner).append(1, '\0').append(part);
  }

  std::string numbered(std::uint64_t number) const {
    std::string name = text();
    ByteWriter(name).u64(number);
    return name;
  }
};

}  // namespace weir::engine
