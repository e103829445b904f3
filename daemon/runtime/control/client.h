// The commands' end of the control socket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "control/protocol.h"
#include "control/socket.h"
#include "os/clocks.h"

namespace weir::control {

// The whole answer, whose `result` is an object.
using Answer = Result<Document, Failure>;

class Client {
 public:
  struct Event {
    enum class Kind : std::uint8_t { kNothingYet, kItem, kLoss };

    Kind kind = Kind::kNothingYet;
    std::string_view item;  // JSON, valid until the next call.
    std::uint64_t lost = 0;
  };

  // Sends a `request_line` and waits for its answer. Call it once.
  Answer ask(const std::string& state_folder, std::string_view request, Duration within = kMinute);
  // What follows in a stream, by the `monotonic_now` of `deadline`. Its end is a failure.
  Result<Event, Failure> next(Time deadline);

 private:
  // Nothing if the deadline came first.
  Result<std::optional<std::string_view>, Failure> next_line(Time deadline);

  os::Descriptor socket_;
  std::string received_;
  std::size_t consumed_ = 0;
  std::size_t searched_ = 0;
};

// Answers a request that only looks from the folder's last snapshot and its journal.
Answer ask_snapshot(const std::string& state_folder, std::string_view request);

}  // namespace weir::control
