#include "delivery/loop_owner.h"

#include <fmt/core.h>

#include <utility>

namespace weir::delivery {

LoopOwner::LoopOwner(const SinkContext& context, std::string_view kind, std::string sink)
    : context_(context),
      sink_(std::move(sink)),
      label_(fmt::format("{} {}", kind, sink_)),
      trouble_log_(context.host),
      drop_log_(context.host) {}

void LoopOwner::journal(const store::DeliveryMark& mark) {
  context_.intake.submit(input::DeliveredInput{sink_, mark});
}

void LoopOwner::on_trouble(std::string_view cause) {
  const MutexLock lock(mutex_);
  if (cause.empty()) {
    trouble_log_.log(now(), host::Severity::kInfo, label_ + ": works again");
  } else {
    trouble_log_.log(now(), host::Severity::kWarning,
                     fmt::format("{}: {}; its messages wait", label_, cause));
  }
}

void LoopOwner::on_dropped(std::string_view cause) {
  const MutexLock lock(mutex_);
  drop_log_.log(now(), host::Severity::kError,
                fmt::format("{}: a message was refused, and is dropped: {}", label_, cause));
}

}  // namespace weir::delivery
