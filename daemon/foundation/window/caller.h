// What passes between the slicer and its caller.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/record.h"
#include "window/design.h"

namespace weir::window {

struct Input {
  Moment moment;
  // Each column's arguments in turn, then the conditions of state windows. A null first argument
  // keeps the record out of that column.
  const Value* arguments = nullptr;
  bool believed = true;  // Its time is no guess.
};

enum class Admission : std::uint8_t {
  kOutside,  // No window has it within its bounds.
  kTaken,
  kPartlyLate,
  kLate,
};

struct WindowResult {
  std::size_t window = 0;  // Its place in the design's kinds.
  Time start = 0;
  Time end = 0;
  Moment moment;
  Flags flags = 0;
  std::uint32_t revision = 0;
  bool of_record = false;         // The per-record result of the record being taken.
  std::span<const Value> values;  // One for each of the design's outputs.
};

// There is work as soon as any one of these is reached.
struct Deadline {
  Moment clock = Moment::never();
  Moment data = Moment::never();
  Time steady = kNever;
};

// Room to compute a result in, shared by all the keys of one thread.
struct Workspace {
  explicit Workspace(const Design& design)
      : scratch(design.format(), 1), values(design.outputs().size()) {}

  Rows scratch;
  std::vector<Value> values;
};

// What the caller lends for one call.
class Caller {
 public:
  Moment clock = Moment::dawn();  // Windows are emitted by this one,
  Moment data = Moment::dawn();   // and take records until this one has passed them.
  Time steady = 0;
  Workspace& workspace;
  Arena& arena;

  // The result, and all that is allocated from the arena meanwhile, lasts for the call.
  virtual void emit(const WindowResult& result) = 0;

 protected:
  Caller(Workspace& room, Arena& memory) : workspace(room), arena(memory) {}
  ~Caller() = default;
};

}  // namespace weir::window
