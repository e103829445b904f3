// A broker's URL, and where that says it listens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "plan/settings.h"

namespace weir::plan {

struct Endpoint {
  std::string host;  // An IPv6 address has no brackets here.
  std::uint16_t port = 0;
  std::string path;  // Of a WebSocket; empty for the usual `/mqtt`.
  bool tls = false;
  bool websocket = false;

  // Takes `mqtt`, `mqtts`, `ws` and `wss`. An error does not repeat the URL.
  static Result<Endpoint> parse(std::string_view url);

  // `host:port`
  std::string address() const;
};

// Checks `url` and gives it to `broker`, moving any `user:password@` (percent-encoded) into the
// fields for them. An error quotes nothing of the URL, which may hold a secret.
Status set_broker_url(Broker& broker, std::string_view url);

}  // namespace weir::plan
