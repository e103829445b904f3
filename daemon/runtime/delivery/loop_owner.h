// The daemon's side of one sink's delivery loop: the clock, the journal and the log.
#pragma once

#include <string>
#include <string_view>

#include "base/mutex.h"
#include "delivery/broker_link.h"
#include "delivery/loop.h"
#include "host/rationed_log.h"

namespace weir::delivery {

class LoopOwner final : public DeliveryLoop::Owner {
 public:
  // The log calls the sink by its `kind`, such as "broker", and its name.
  LoopOwner(const SinkContext& context, std::string_view kind, std::string sink);

  Time now() const override { return context_.clock.steady(); }
  void secure(store::Position position) override { context_.disk_worker.secure(position); }
  void journal(const store::DeliveryMark& mark) override;
  void on_trouble(std::string_view cause) override;
  void on_dropped(std::string_view cause) override;

 private:
  const SinkContext context_;
  const std::string sink_;
  const std::string label_;

  Mutex mutex_;
  host::RationedLog trouble_log_ ABSL_GUARDED_BY(mutex_);
  host::RationedLog drop_log_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::delivery
