// A format whose payloads can be read only with what earlier ones said. Its state is saved with the
// engine's, and it may ask a device to say something again. Times here are steady.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "codec/formats.h"

namespace weir::codec {

class StatefulDecoder {
 public:
  // A message for a device. It is sent at QoS 0, since one that has waited would only disturb it.
  struct Request {
    std::string topic;
    std::string payload;
    Duration expire = 0;
  };
  using PartWriter =
      std::function<void(std::string_view part, std::optional<std::string_view> bytes)>;

  virtual ~StatefulDecoder() = default;

  // Gives a list of records, which also borrow from the decoder until its next message.
  virtual Read read(std::string_view topic, std::string_view payload, Time now,
                    Reading& reading) = 0;
  // Whether the source's broker is connected.
  virtual void set_connected(bool connected, Time now) = 0;
  // When the next request is to be sent, or kNever.
  virtual Time next_request() const = 0;
  // Gives that request, and takes it as sent.
  virtual Request take_request(Stamp now) = 0;

  virtual std::uint64_t bytes() const = 0;
  // How many devices were forgotten for lack of room since the last call.
  virtual std::uint64_t take_evicted() = 0;
  // Gives each part of the state that has changed, or all, and no bytes for one that is gone.
  virtual void save(bool all, const PartWriter& put) = 0;
  // The parts come in any order, and then `restored` is called.
  virtual bool restore(std::string_view part, std::string_view bytes) = 0;
  virtual void restored() = 0;
};

}  // namespace weir::codec
