#include "address.h"

#include <arpa/inet.h>

#include <array>
#include <charconv>

namespace weir::http {

std::optional<Address> Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string host(colon == std::string_view::npos ? "localhost" : text.substr(0, colon));
  const char* const end = text.data() + text.size();
  std::uint16_t port = 0;
  if (std::from_chars(text.data() + (colon + 1), end, port).ptr != end || port == 0) {
    return std::nullopt;
  }
  Address address;
  address.is_v6_ = host.starts_with('[') && host.ends_with(']');
  address.v4_.sin_family = AF_INET;
  address.v6_.sin6_family = AF_INET6;
  address.v4_.sin_port = address.v6_.sin6_port = htons(port);
  host = host == "localhost" ? "127.0.0.1" : host;
  const int parsed = address.is_v6_ ? ::inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(),
                                                  &address.v6_.sin6_addr)
                                    : ::inet_pton(AF_INET, host.c_str(), &address.v4_.sin_addr);
  return parsed == 1 ? std::optional(address) : std::nullopt;
}

bool Address::is_loopback() const {
  const std::string host = host_of(*get());
  return host == "[::1]" || host.starts_with("127.");
}

const sockaddr* Address::get() const {
  return is_v6_ ? reinterpret_cast<const sockaddr*>(&v6_) : reinterpret_cast<const sockaddr*>(&v4_);
}

std::string Address::host_of(const sockaddr& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const void* const any = &address;
  if (address.sa_family == AF_INET6) {
    ::inet_ntop(AF_INET6, &static_cast<const sockaddr_in6*>(any)->sin6_addr, text.data(),
                text.size());
    return "[" + std::string(text.data()) + "]";
  }
  ::inet_ntop(AF_INET, &static_cast<const sockaddr_in*>(any)->sin_addr, text.data(), text.size());
  return text.data();
}

}  // namespace weir::http
