// The Unix socket in the state folder, from both ends. The folder's path may be of any length.
#pragma once

#include <string>

#include "base/result.h"
#include "base/time.h"
#include "control/protocol.h"
#include "os/descriptor.h"

namespace weir::control {

std::string socket_path(const std::string& state_folder);

// Replaces any socket that is there, so the caller must hold the folder. It does not block.
Result<os::Descriptor> listen_in(const std::string& state_folder);

// It blocks, but for no longer than `timeout` in connecting or in a send.
Result<os::Descriptor, Failure> connect_to(const std::string& state_folder, Duration timeout);

// The user at the other end, as the kernel knows it.
std::string peer_name(const os::Descriptor& connection);

}  // namespace weir::control
