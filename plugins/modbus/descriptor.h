// The sockets and serial ports under a connection.
#pragma once

#include <chrono>
#include <utility>

#include "modbus/address.h"

namespace weir::shipped::modbus {

using Clock = std::chrono::steady_clock;

class Descriptor {
 public:
  // These two throw std::runtime_error with the cause.
  static Descriptor connect(const Address& address, Clock::duration timeout);
  // Holds the port against other processes, whose requests would get mixed with ours.
  static Descriptor lock_serial_port(const Address& address);

  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int number() const { return number_; }

  // Reads and discards whatever has come, and what comes until then. False if the far side is gone.
  bool discard_until(Clock::time_point time) const;

 private:
  int number_;
};

}  // namespace weir::shipped::modbus
