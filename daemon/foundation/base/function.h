// A function that a plugin adds to expressions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "base/arena.h"
#include "base/value.h"

namespace weir {

// How many arguments a function takes.
struct Arity {
  static constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();

  std::size_t least = 0;
  std::size_t most = 0;
};

// Pure: the same arguments always give the same result. A call may therefore be made while
// compiling, be left out, or be made again during recovery.
class ScalarFunction {
 public:
  ScalarFunction() = default;
  ScalarFunction(const ScalarFunction&) = delete;
  ScalarFunction& operator=(const ScalarFunction&) = delete;
  virtual ~ScalarFunction() = default;

  virtual Arity arity() const = 0;
  // Enters fingerprints: a new version discards the state that was built from the old results.
  virtual std::uint32_t version() const = 0;
  // Gets nulls too, and gives null for what it cannot compute. The result may borrow from the
  // arguments, the arena or this object.
  virtual Value call(std::span<const Value> arguments, Arena& arena) const = 0;
};

}  // namespace weir
