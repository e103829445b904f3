#include "delivery/session_watch.h"

#include <fmt/core.h>

#include <utility>

namespace weir::delivery {

SessionWatch::SessionWatch(host::Host& host, std::string broker, const mqtt::Session& session)
    : host_(host), broker_(std::move(broker)), holds_filters_(session.has_subscribed) {}

void SessionWatch::on_connected(bool session_present) {
  const MutexLock lock(mutex_);
  if (!session_present && std::exchange(holds_filters_, false)) {
    ++status_.losses;
    warn("has lost Weir's session, and with it the messages sent while Weir was not connected");
  }
}

void SessionWatch::on_granted(const mqtt::Grant& grant) {
  const MutexLock lock(mutex_);
  holds_filters_ = grant.holds_filters;
  const mqtt::Grant before = std::exchange(status_.grant, grant);
  if (grant.shorter_expiry && grant.shorter_expiry != before.shorter_expiry) {
    warn(grant.describe_expiry());
  }
  if (!grant.at_qos_0.empty() && grant.at_qos_0 != before.at_qos_0) {
    warn(grant.describe_qos());
  }
}

SessionStatus SessionWatch::status() const {
  const MutexLock lock(mutex_);
  return status_;
}

void SessionWatch::warn(std::string_view what) const {
  host_.log(host::Severity::kWarning, fmt::format("broker {}: {}", broker_, what));
}

}  // namespace weir::delivery
