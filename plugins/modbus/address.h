// The option `url`: how a line is reached.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::shipped::modbus {

struct Address {
  enum class Transport : std::uint8_t { kTcp, kRtuOverTcp, kSerial };

  Transport transport = Transport::kTcp;
  std::string place;  // The host, or the path of the serial port.
  int port = 502;
  int baud = 9600;
  char parity = 'N';
  int stop_bits = 1;

  bool is_serial() const { return transport == Transport::kSerial; }
  // RTU has no numbers for requests, so an answer can be told only by its unit and its length.
  bool is_rtu() const { return transport != Transport::kTcp; }
  bool operator==(const Address&) const = default;
};

// These two throw std::invalid_argument.
Address read_address(std::string_view url);
int read_unit(std::string_view text, const Address& address);

}  // namespace weir::shipped::modbus
