// Carries out the requests of the control socket. Only the engine's thread uses it.
#pragma once

#include <memory>
#include <string>

#include "control/protocol.h"
#include "control/reload_json.h"
#include "control/reply.h"
#include "control/streams.h"
#include "service/core.h"

namespace weir::control {

class RequestRunner {
 public:
  // Any request but `reload`. `peer` is the user who sent it.
  void answer(service::Core& core, const Document& request, const std::string& peer,
              const std::shared_ptr<Reply>& reply);
  // Answers once the brokers have confirmed the new subscriptions.
  void reload(service::Core& core, const ReloadRequest& request,
              const std::shared_ptr<Reply>& reply);
  void review_streams(service::Core& core) { streams_->review(core); }

 private:
  std::shared_ptr<Streams> streams_ = std::make_shared<Streams>();
};

}  // namespace weir::control
