// What came of one request to a device.
#pragma once

#include <cstdint>
#include <string>

#include "modbus/register.h"

namespace weir::shipped::modbus {

enum class Outcome : std::uint8_t {
  kAnswered,
  kRefused,  // The device will not do what this request asks.
  kSilent,   // No sound answer came in time.
  kBusy,     // The device says so, with an `exception`; or it may not be asked just now.
  kHungUp,   // The far side took a connection, and closed it on the request.
  kLinkDown,
};

struct Answer {
  Outcome outcome = Outcome::kAnswered;
  std::string cause;  // Unless it is answered. The same fault always has the same words.
  Words words;
  int exception = 0;  // Modbus's code for a refusal.
};

}  // namespace weir::shipped::modbus
