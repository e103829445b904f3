// How a sink is doing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "mqtt/grant.h"
#include "store/outbox.h"

namespace weir::delivery {

// What keeps a sink's outputs waiting, in the far side's own words.
struct Trouble {
  std::string failure;  // Why it takes none of them; empty if it does.
  // Lanes that it refuses while it takes others, and its reason.
  std::size_t lanes_refused = 0;
  std::string refusal;
  std::string last_drop;    // Its reason for the last output that was blamed.
  bool is_refusal = false;  // The `failure` is an answer, and so may be one message's own fault.
};

struct SessionStatus {
  std::uint64_t losses = 0;  // How often the broker was found to have forgotten it.
  mqtt::Grant grant;
};

// A broker, a plugin's output or input, or the history. What users see lists them all as `brokers`.
struct SinkStatus {
  std::string name;
  std::string url;  // Empty for one that is gone from the file, but still has outputs.
  // A broker's subscriptions stand; any other sink works.
  bool connected = false;
  store::Outbox::Counts outputs;
  store::OutputLoss loss;
  Trouble trouble;

  // The rest is a broker's or an input's.
  bool is_broker = false;
  bool is_input = false;
  std::string problem;  // Why it is not connected; or else a subscription that it refused.
  std::uint64_t received = 0;
  std::uint64_t turned_away = 0;  // Messages of an input that Weir did not take.
  SessionStatus session;
};

}  // namespace weir::delivery
