// What a ThreadSink calls: a plugin's output, or the history file.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/hash.h"
#include "host/sender.h"
#include "plugin/output.h"

namespace weir::delivery {

struct Recipient {
  std::string queue;
  std::string address;  // For `status`.
  // While this stays the same across a reload, so does the instance. It is never shown or saved.
  Fingerprint settings;
  std::size_t largest_batch = 256;
  Duration linger = 0;  // The wait after a batch that is not full, so that the next can grow.
  Duration upkeep_every = kNever;
  // Whether its ids differ from another daemon's. Those of the history do not: it stays in its
  // folder, and `weir query` must arrive at the same ones.
  bool has_unique_ids = true;
  // Makes an instance, which lives on a sender's thread and may outlast the daemon's parts.
  host::Sender::Open open;
};

Recipient recipient_of(const std::shared_ptr<const plugin::Destination>& destination);

}  // namespace weir::delivery
