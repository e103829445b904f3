// The rows of a file with the times that they state, on their way to becoming arrivals. Loggers do
// not always write them in the order in which they happened, so stages in between restore that.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "engine/engine.h"
#include "textfile/sheet.h"

namespace weir::replay {

struct TimedRow {
  engine::Row row;
  std::optional<Time> time;  // None if it states none that can be read.
  // Not 0 for a local time in an hour that the clocks repeat. It may then be so much later.
  Duration repeat = 0;
  std::uint64_t series = 0;  // The same for the rows of one device.
  std::uint64_t line = 0;

  // A copy that borrows nothing, and the way back, which borrows from the bytes and the arena.
  std::string packed() const;
  static TimedRow unpack(std::string_view bytes, Arena& arena);
};

class TimedRows {
 public:
  using Next = Result<std::optional<TimedRow>, textfile::Flaw>;

  virtual ~TimedRows() = default;

  // None at the end. The row lasts until the next call. A stage hands a flaw on at once.
  virtual Next next() = 0;
};

// Turns a device's rows round if the first of them mostly go back in time; they then wait in a
// temporary file, and come after all others. On a pipe, where the next row may be long in coming,
// one step forward settles it for all.
std::unique_ptr<TimedRows> oldest_first(std::unique_ptr<TimedRows> rows, bool is_pipe,
                                        std::function<void(std::string_view)> warn);

// Moves the rows of a repeated hour's second pass to their later time, and sorts that hour's rows.
std::unique_ptr<TimedRows> with_repeated_hours(std::unique_ptr<TimedRows> rows);

}  // namespace weir::replay
