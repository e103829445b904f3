// Gives field names their slots while a plan is compiled. A layout only grows, and only until the
// plan is complete.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"

namespace weir {

using Slot = std::uint32_t;

class Layout {
 public:
  // An open layout's records come from outside and may have any field. A closed one's are made by
  // a step, and have only what is written.
  enum class Kind : std::uint8_t { kOpen, kClosed };

  struct Field {
    std::string name;
    bool wanted = false;   // Read before any write, so whatever is upstream must supply it.
    bool written = false;  // Its value is not in the record's `rest`, so it must travel in a slot.
    Fingerprint meaning;   // As of the last write.

    bool is_reserved() const { return !wanted && !written; }
  };

  explicit Layout(Kind kind) : kind_(kind) {}

  // The slot to read `name` from. Only a closed layout can answer that there is none.
  std::optional<Slot> read(std::string_view name);
  // From here on, `name` holds something that means `meaning`.
  Slot write(std::string_view name, Fingerprint meaning);
  // Like `write`, for a field that an upstream stage has written and this one only passes on.
  Slot carry(std::string_view name, Fingerprint meaning);
  // The slot of that name. A new one is for the engine's own use: nothing upstream fills it, and no
  // output shows it.
  Slot reserve(std::string_view name) { return find_or_add(name); }

  std::optional<Slot> find(std::string_view name) const;
  // What a read of `name` means at this point of the compilation. Adds no slot.
  Fingerprint meaning(std::string_view name) const;

  bool is_open() const { return kind_ == Kind::kOpen; }
  std::size_t size() const { return fields_.size(); }
  std::span<const Field> fields() const { return fields_; }

 private:
  Slot find_or_add(std::string_view name);

  Kind kind_;
  std::vector<Field> fields_;
};

}  // namespace weir
