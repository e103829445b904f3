// Copies fields by name from the slots of one layout to those of another.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/layout.h"
#include "base/value.h"

namespace weir::steps {

class SlotMap {
 public:
  SlotMap(const Layout& from, const Layout& to) {
    for (const Layout::Field& field : to.fields()) {
      origins_.push_back(from.find(field.name));
    }
  }

  std::span<Value> apply(std::span<const Value> from, Arena& arena) const {
    const std::span<Value> to = arena.allocate<Value>(origins_.size());
    for (std::size_t slot = 0; slot < to.size(); ++slot) {
      to[slot] = origins_[slot] ? from[*origins_[slot]] : Value::absent();
    }
    return to;
  }

 private:
  std::vector<std::optional<Slot>> origins_;
};

}  // namespace weir::steps
