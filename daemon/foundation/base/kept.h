// Deep copies of values that outlive the arena they came from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/value.h"

namespace weir {

// Some values and all that they borrow, in one block that later assignments reuse. Moving it
// leaves the values where they are.
class KeptValues {
 public:
  KeptValues() = default;
  explicit KeptValues(std::span<const Value> values) { assign(values); }
  KeptValues(const KeptValues& other) : KeptValues(other.values()) {}
  KeptValues(KeptValues&& other) noexcept;
  KeptValues& operator=(KeptValues other) noexcept;
  ~KeptValues() = default;

  // Keeps `first` followed by `second`, neither of which may borrow from this object.
  void assign(std::span<const Value> first, std::span<const Value> second = {});

  std::span<const Value> values() const { return {block_.get(), count_}; }

  // What the content needs, whatever the block's capacity: the same after a save and restore.
  std::size_t bytes() const;

 private:
  std::unique_ptr<Value[]> block_;  // NOLINT(*-avoid-c-arrays): half the size of a vector.
  std::uint32_t capacity_ = 0;
  std::uint32_t count_ = 0;
};

// One value; null until assigned.
class KeptValue {
 public:
  KeptValue() = default;
  explicit KeptValue(Value value) { assign(value); }

  // `value` may not borrow from this object.
  void assign(Value value) { kept_.assign({&value, 1}); }
  Value get() const { return kept_.values().empty() ? Value() : kept_.values().front(); }
  std::size_t bytes() const { return kept_.bytes(); }

 private:
  KeptValues kept_;
};

}  // namespace weir
