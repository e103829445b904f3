// What the journal holds beyond the last snapshot.
//
// The engine may have been far behind when the last run ended, so the tail can take minutes to
// apply, and a start does not wait for that. It replays as far as outputs are known to have left,
// and then for at most a second; the rest becomes the backlog of the running daemon. The delivery
// marks in that rest are applied at once, so that nothing which was confirmed is sent again.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/result.h"
#include "host/host.h"
#include "input/backlog.h"
#include "input/machine.h"
#include "store/folder.h"

namespace weir::durability {

struct JournalTail {
  std::uint64_t replayed = 0;  // Inputs.
  std::vector<input::InputSpan> unapplied;
  bool has_reload = false;    // Among those.
  store::Position end = 0;    // Of the next input.
  std::optional<Stamp> last;  // Of the last input, if there has ever been one.
  bool found_loss = false;
};

// Fails, having changed nothing on the disk, if a file of the journal cannot be read.
Result<JournalTail> replay_tail(const store::Folder& folder, store::Position covered,
                                input::Machine& machine, host::Host& host);

}  // namespace weir::durability
