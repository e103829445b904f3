// The daemon's side of one sink's delivery loop: the clock, the journal and the log.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "delivery/loop.h"
#include "service/link.h"
#include "service/rationed_log.h"

namespace weir::service {

class LoopOwner final : public delivery::DeliveryLoop::Owner {
 public:
  // The log calls the sink by its `kind`, such as "broker", and its name.
  LoopOwner(const Wiring& wiring, std::string_view kind, std::string sink);

  Time now() const override { return wiring_.timeline.steady(); }
  void secure(store::Position position) override { wiring_.keeper.secure(position); }
  void journal(const store::DeliveryMark& mark) override;
  void on_trouble(std::string_view cause) override;
  void on_dropped(std::string_view cause) override;

 private:
  const Wiring wiring_;
  const std::string sink_;
  const std::string label_;

  std::mutex mutex_;  // Guards the two logs.
  RationedLog trouble_log_;
  RationedLog drop_log_;
};

}  // namespace weir::service
