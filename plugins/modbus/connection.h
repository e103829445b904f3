// One open socket or serial port. This is the only code that sees libmodbus.
#pragma once

#include <modbus/modbus.h>

#include <memory>

#include "modbus/address.h"
#include "modbus/answer.h"
#include "modbus/descriptor.h"

namespace weir::shipped::modbus {

// Throws Later if libmodbus is not installed.
void require_library();

struct Request {
  int unit = 1;
  Range range;
  Words written;  // If there are none, the range is read.
};

class Connection {
 public:
  // Throws std::runtime_error with the cause.
  Connection(const Address& address, Clock::duration timeout);

  const Address& address() const { return address_; }

  // Never kLinkDown. An answer that comes too late is not taken for that to a later request,
  // provided that the same unit is not asked again before it has come.
  Answer ask(const Request& request, Clock::duration timeout);
  // Then it must be replaced.
  bool is_spent() const { return is_spent_; }

 private:
  // Both give 0, or the error's number.
  int read(const Range& range, Words& words);
  int write(const Range& range, const Words& words);
  int attempt(const Request& request, Clock::duration timeout, Words& words);
  Answer failed(int failure);

  Address address_;
  Descriptor descriptor_;
  std::unique_ptr<modbus_t, void (*)(modbus_t*)> context_;
  bool is_spent_ = false;
};

}  // namespace weir::shipped::modbus
