// What an aggregate is, built in or from a plugin. A window is cut into slices, and each slice has
// a *partial*: a few bytes that sum up its records. `lift` adds a record to a partial, `combine`
// joins the partials of neighbouring slices, and `lower` turns a window's partial into its value.
//
// A function is immutable and pure: equal calls on equal partials give equal bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/arena.h"
#include "base/bytes.h"
#include "base/result.h"
#include "base/time.h"
#include "base/value.h"

namespace weir {

// The stretch of time that a partial is lowered for. Like the moments that `lift` gets, it is on a
// clock that is never stepped: differences are exact, but the times need not be the wall's.
struct Extent {
  Time start = 0;
  Time end = 0;
  Time known_until = 0;  // No value holds past this; at most `end`.
};

struct AggregateProperties {
  enum class Storage : std::uint8_t {
    kInline,   // All in the partial's own bytes, which may be copied and dropped.
    kBounded,  // Also owns memory, but no more for many records than for some.
    kGrowing,  // Owns memory that grows with the records.
  };

  // Names what the partial holds. Calls with the same `state` and arguments share one partial, as
  // `stddev` and `variance` do. Empty for the function's own name.
  std::string state;
  // Raise it when the saved bytes change their meaning; saved partials are then left behind.
  std::uint32_t state_version = 1;

  std::size_t arguments = 1;  // Evaluated for each record; at least one.
  // How many constants may follow them. See `bind`.
  std::size_t least_constants = 0;
  std::size_t most_constants = 0;

  // A partial may be moved by copying these bytes, so it may not point into itself.
  std::size_t partial_bytes = 0;
  std::size_t alignment = 8;  // 1, 2, 4 or 8.
  Storage storage = Storage::kInline;
  std::size_t most_owned_bytes = 0;  // For kBounded, where it is known.

  bool commutative = true;  // If not, records are put in time order first.
  bool invertible = false;  // Has `invert`.
  bool continues = false;   // Has `follow`. Not commutative.
  bool holds = false;       // Has `held_until`, and requires the step's `hold`. Continues.
};

class AggregateFunction {
 public:
  using Bound = Result<std::shared_ptr<const AggregateFunction>>;

  AggregateFunction() = default;
  AggregateFunction(const AggregateFunction&) = delete;
  AggregateFunction& operator=(const AggregateFunction&) = delete;
  virtual ~AggregateFunction() = default;

  virtual AggregateProperties properties() const = 0;

  // The function to run for a call with these constants, or null for this one. `hold` is the
  // step's, and kNever for `forever`. Whatever the partial depends on belongs in the new `state`.
  virtual Bound bind(std::span<const Value> /*constants*/, Duration /*hold*/) const {
    return {nullptr};
  }

  // Makes raw bytes the partial of no records.
  virtual void create(void* partial) const = 0;
  // Frees what a partial owns. Not called for kInline.
  virtual void destroy(void* /*partial*/) const {}
  // Empties a partial, and may keep its memory for reuse.
  virtual void clear(void* partial) const {
    destroy(partial);
    create(partial);
  }
  // Cheap, and depends on the content alone, not on spare capacity.
  virtual std::size_t owned_bytes(const void* /*partial*/) const { return 0; }

  // Adds a record, unless its first argument is null. Records of one moment come in arrival order.
  virtual void lift(void* partial, std::span<const Value> arguments, Moment moment) const = 0;
  // Adds the records of a later slice. Associative, but for rounding.
  virtual void combine(void* partial, const void* later) const = 0;
  // `combine` for `count` partials that lie `stride` bytes apart.
  virtual void combine_all(void* partial, const void* later, std::size_t count,
                           std::size_t stride) const {
    for (std::size_t i = 0; i < count; ++i) {
      combine(partial, static_cast<const std::byte*>(later) + (i * stride));
    }
  }
  // Makes `partial` the combination of two others.
  virtual void join(void* partial, const void* earlier, const void* later) const {
    clear(partial);
    combine(partial, earlier);
    combine(partial, later);
  }
  // Takes out the earliest slice combined. Must be exact, which subtracting doubles is not.
  virtual void invert(void* /*partial*/, const void* /*earliest*/) const {}
  // The result borrows only from `arena`.
  virtual Value lower(const void* partial, const Extent& extent, Arena& arena) const = 0;

  // Hands an empty partial what it must know of the records before it, such as the last reading.
  // `previous` is the partial of the slice before.
  virtual void follow(void* /*partial*/, const void* /*previous*/) const {}
  // When the last value that the partial knows of stops holding: kFirstTime if there is none, and
  // kNever if it does not.
  virtual Time held_until(const void* /*partial*/) const { return kFirstTime; }

  // The same bytes on every platform.
  virtual void save(const void* partial, ByteWriter& out) const = 0;
  // Into an empty partial. The bytes may be damaged: then call `in.fail()`, and leave the partial
  // fit to be destroyed.
  virtual void restore(void* partial, ByteReader& in) const = 0;
};

}  // namespace weir
