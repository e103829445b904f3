#include "modbus/address.h"

#include <algorithm>
#include <array>

#include "modbus/register.h"
#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

void read_host(std::string_view text, Address& address) {
  text.remove_suffix(text.ends_with('/') ? 1 : 0);
  if (const std::size_t colon = text.rfind(':');
      colon != std::string_view::npos && !text.ends_with(']')) {
    const std::uint64_t port = read_unsigned(text.substr(colon + 1)).value_or(0);
    require(port >= 1 && port <= 65'535, "the port in `url` must be from 1 to 65535");
    address.port = static_cast<int>(port);
    text = text.substr(0, colon);
  }
  const bool is_ipv6 = text.starts_with('[') && text.ends_with(']');
  address.place = lower_case(is_ipv6 ? text.substr(1, text.size() - 2) : text);
  const std::string letters =
      std::string("abcdefghijklmnopqrstuvwxyz0123456789-_.") + (is_ipv6 ? ":%" : "");
  require(!address.place.empty() && address.place.find_first_not_of(letters) == std::string::npos,
          "`url` must name a host and at most a port, as in tcp://10.0.0.5:502");
}

void read_serial_setting(std::string_view setting, Address& address) {
  // libmodbus takes 9600 in place of a rate that it does not know.
  constexpr auto kRates =
      std::to_array<std::uint64_t>({300, 600, 1200, 2400, 4800, 9600, 19'200, 38'400, 57'600,
                                    115'200, 230'400, 460'800, 921'600});
  const std::size_t sign = std::min(setting.find('='), setting.size());
  const std::string_view name = setting.substr(0, sign);
  const std::string value = lower_case(setting.substr(std::min(sign + 1, setting.size())));
  if (name == "baud") {
    const std::uint64_t baud = read_unsigned(value).value_or(0);
    require(std::ranges::count(kRates, baud) > 0,
            "`baud` must be a usual rate from 300 to 921600, such as 9600 or 19200");
    address.baud = static_cast<int>(baud);
  } else if (name == "parity") {
    require(value == "none" || value == "even" || value == "odd",
            "`parity` must be none, even or odd");
    address.parity = static_cast<char>(value.front() - 'a' + 'A');
  } else {
    require(name == "stop_bits", "a serial `url` takes only baud, parity and stop_bits");
    require(value == "1" || value == "2", "`stop_bits` must be 1 or 2");
    address.stop_bits = value.front() - '0';
  }
}

void read_serial_port(std::string_view text, Address& address) {
  std::size_t end = text.find('?');
  address.place = text.substr(0, end);
  require(address.place.starts_with('/') && !has_controls(address.place),
          "a serial `url` has three slashes, as in rtu:///dev/ttyUSB0");
  while (end != std::string_view::npos) {
    text.remove_prefix(end + 1);
    end = text.find('&');
    read_serial_setting(text.substr(0, end), address);
  }
}

}  // namespace

Address read_address(std::string_view url) {
  const std::size_t end = url.find("://");
  const std::string scheme = end == std::string_view::npos ? "" : lower_case(url.substr(0, end));
  require(scheme == "tcp" || scheme == "rtu+tcp" || scheme == "rtu",
          "`url` must start with tcp://, rtu+tcp:// or rtu://");
  Address address;
  if (scheme == "rtu") {
    address.transport = Address::Transport::kSerial;
    read_serial_port(url.substr(end + 3), address);
  } else {
    address.transport =
        scheme == "tcp" ? Address::Transport::kTcp : Address::Transport::kRtuOverTcp;
    read_host(url.substr(end + 3), address);
  }
  return address;
}

int read_unit(std::string_view text, const Address& address) {
  const std::uint64_t unit = read_unsigned(text).value_or(256);
  // On a serial line, 0 speaks to all devices and none answers.
  require((unit >= 1 && unit <= 247) || (!address.is_rtu() && (unit == 0 || unit == 255)),
          address.is_rtu() ? "a unit id must be from 1 to 247"
                           : "a unit id must be from 0 to 247, or 255");
  return static_cast<int>(unit);
}

}  // namespace weir::shipped::modbus
