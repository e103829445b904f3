#include "delivery/recipient.h"

#include <algorithm>

#include "base/json_writer.h"
#include "plugin/library.h"

namespace weir::delivery {

Recipient recipient_of(const std::shared_ptr<const plugin::Destination>& destination) {
  const plugin::OutputKind& kind = *destination->kind;
  Recipient recipient{.queue = destination->name,
                      .address = "plugin:" + kind.name,
                      .settings = Fingerprint()
                                      .with(kind.library->hash())
                                      .with(to_json(destination->options.get()))
                                      .with(destination->folder)};
  if (kind.table.largest_batch > 0) {
    recipient.largest_batch = kind.table.largest_batch;
  }
  recipient.open = [destination]() -> host::Sender::Deliver {
    return std::bind_front(&plugin::Channel::send, std::make_shared<plugin::Channel>(destination));
  };
  return recipient;
}

}  // namespace weir::delivery
