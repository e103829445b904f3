// Notices when a broker does not keep Weir's input safe: it has lost the session, or it grants less
// than was asked for. Nothing else would show this, as the missing messages never arrive.
#pragma once

#include <string>

#include "base/mutex.h"
#include "delivery/status.h"
#include "host/host.h"
#include "mqtt/connection.h"

namespace weir::delivery {

// For one broker. It logs each finding once. Any thread may call it.
class SessionWatch {
 public:
  SessionWatch(host::Host& host, std::string broker, const mqtt::Session& session);

  // As in `mqtt::Listener`.
  void on_connected(bool session_present);
  void on_granted(const mqtt::Grant& grant);

  SessionStatus status() const;

 private:
  void warn(std::string_view what) const;

  host::Host& host_;
  const std::string broker_;
  mutable Mutex mutex_;
  bool holds_filters_ ABSL_GUARDED_BY(mutex_);  // Without any, a session has nothing to lose.
  SessionStatus status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::delivery
