// Where a server listens.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir::http {

class Address {
 public:
  // Takes IPV4:PORT, [IPV6]:PORT, localhost:PORT, or a port alone, which is on loopback.
  static std::optional<Address> parse(std::string_view text);

  bool is_v6() const { return is_v6_; }
  bool is_loopback() const;
  const sockaddr* get() const;
  // The same for every spelling.
  std::string text() const { return host_of(*get()) + ":" + std::to_string(port()); }
  std::uint16_t port() const { return ntohs(is_v6_ ? v6_.sin6_port : v4_.sin_port); }

  static std::string host_of(const sockaddr& address);

 private:
  bool is_v6_ = false;
  sockaddr_in v4_{};
  sockaddr_in6 v6_{};
};

}  // namespace weir::http
