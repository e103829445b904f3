// What must hold before Paho is asked to connect. It looks names up and reads keys under its
// process-wide lock, where a dead name server or a passphrase prompt would stall every broker.
#pragma once

#include "base/result.h"
#include "plan/endpoint.h"
#include "plan/settings.h"

namespace weir::mqtt {

// Blocks for as long as the name server takes, and connects to nothing.
Status check_before_connecting(const plan::Endpoint& endpoint, const plan::Broker& broker);

}  // namespace weir::mqtt
