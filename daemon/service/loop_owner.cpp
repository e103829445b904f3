#include "service/loop_owner.h"

#include <fmt/core.h>

#include <utility>

namespace weir::service {

LoopOwner::LoopOwner(const Wiring& wiring, std::string_view kind, std::string sink)
    : wiring_(wiring),
      sink_(std::move(sink)),
      label_(fmt::format("{} {}", kind, sink_)),
      trouble_log_(wiring.host),
      drop_log_(wiring.host) {}

void LoopOwner::journal(const store::DeliveryMark& mark) {
  wiring_.intake.submit(DeliveredInput{sink_, mark});
}

void LoopOwner::on_trouble(std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  if (cause.empty()) {
    trouble_log_.log(now(), Severity::kInfo, label_ + ": works again");
  } else {
    trouble_log_.log(now(), Severity::kWarning,
                     fmt::format("{}: {}; its messages wait", label_, cause));
  }
}

void LoopOwner::on_dropped(std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  drop_log_.log(now(), Severity::kError,
                fmt::format("{}: a message was refused, and is dropped: {}", label_, cause));
}

}  // namespace weir::service
