// Splits a decoded payload into its records' fields, along a source's `each`.
//
// Every record repeats the fields around it, so a small payload could stand for a huge output.
// What one payload may grow to is therefore bounded, by the same measure on every platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/json_parser.h"
#include "base/result.h"
#include "base/value.h"
#include "plan/plan.h"

namespace weir::codec {

// A payload may grow to the allowance plus this many times its size.
inline constexpr std::uint64_t kGrowthAllowance = 8 * plan::kMiB;
inline constexpr std::uint64_t kGrowthFactor = 32;

class Splitter {
 public:
  struct Part {
    Value fields;                   // A map.
    Value index = Value::absent();  // Its place in the innermost list that was split.
  };

  // `paths` must outlive the splitter.
  explicit Splitter(std::span<const plan::Path> paths) : paths_(paths) {}

  // One part a record, in the order of the payload, which holds `values`. The span lasts until the
  // next call.
  Result<std::span<const Part>, Unreadable> split(std::span<const Value> values,
                                                  std::size_t payload_bytes, Arena& arena);

 private:
  // `paths` are those still to follow.
  void visit(Part around, Value element, std::span<const plan::Path> paths, Arena& arena);
  void visit_all(Part around, Value list, std::span<const plan::Path> paths, Arena& arena);
  // Members that are maps also get the fields of `beside`.
  void visit_members(Part around, Value map, Value beside, std::span<const plan::Path> paths,
                     Arena& arena);

  std::span<const plan::Path> paths_;
  std::vector<Part> records_;
  std::uint64_t budget_ = 0;
  std::uint64_t spent_ = 0;
  const plan::Path* missed_ = nullptr;  // Some element had no list or map there.
};

}  // namespace weir::codec
