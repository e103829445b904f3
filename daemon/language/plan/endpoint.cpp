#include "plan/endpoint.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <system_error>

#include "base/digits.h"
#include "base/text.h"

namespace weir::plan {
namespace {

struct Scheme {
  std::string_view name;
  std::uint16_t port;
  bool tls;
  bool websocket;
};

constexpr auto kSchemes = std::to_array<Scheme>({{"mqtt", 1883, false, false},
                                                 {"mqtts", 8883, true, false},
                                                 {"ws", 80, false, true},
                                                 {"wss", 443, true, true}});

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool may_escape = text[i] == '%' && i + 2 < text.size();
    if (const auto byte = parse_digits<std::uint8_t>(may_escape ? text.substr(i + 1, 2) : "", 16)) {
      decoded += static_cast<char>(*byte);
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

}  // namespace

Result<Endpoint> Endpoint::parse(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  const auto scheme =
      std::ranges::find(kSchemes, to_lower(url.substr(0, scheme_end)), &Scheme::name);
  if (scheme_end == std::string_view::npos || scheme == kSchemes.end()) {
    return Error{"the URL must start with mqtt://, mqtts://, ws:// or wss://"};
  }
  Endpoint endpoint{.port = scheme->port, .tls = scheme->tls, .websocket = scheme->websocket};
  const std::string_view rest = url.substr(scheme_end + 3);
  std::string_view host = rest.substr(0, rest.find('/'));
  if (scheme->websocket) {
    endpoint.path = rest.substr(host.size());
  } else if (rest.size() > host.size() + 1) {
    return Error{"only a ws:// or wss:// URL can have a path"};
  }
  if (const std::size_t colon = host.rfind(':');
      colon != std::string_view::npos && !host.ends_with(']')) {
    endpoint.port = parse_digits<std::uint16_t>(host.substr(colon + 1)).value_or(0);
    if (endpoint.port == 0) {
      return Error{"the URL's port must be a number from 1 to 65535"};
    }
    host = host.substr(0, colon);
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) {
    host = host.substr(1, host.size() - 2);
  }
  if (host.empty() || host.find_first_of(" \t\r\n?#@[]") != std::string_view::npos ||
      (!bracketed && host.find(':') != std::string_view::npos)) {
    return Error{"the URL needs a host, as in mqtt://localhost:1883"};
  }
  endpoint.host = host;
  return endpoint;
}

std::string Endpoint::address() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

Status set_broker_url(Broker& broker, std::string_view url) {
  constexpr std::string_view kSeparator = "://";
  const std::size_t scheme_end = url.find(kSeparator);
  const std::size_t start =
      scheme_end == std::string_view::npos ? 0 : scheme_end + kSeparator.size();
  std::string_view address = url.substr(start);
  std::string_view login;
  if (const std::size_t at = address.rfind('@'); at != std::string_view::npos) {
    login = address.substr(0, at);
    address.remove_prefix(at + 1);
  }
  std::string public_url = to_lower(url.substr(0, start)).append(address);
  const Result<Endpoint> endpoint = Endpoint::parse(public_url);
  if (!endpoint) {
    return endpoint.error();
  }
  if (!endpoint->websocket && public_url.ends_with('/')) {
    public_url.pop_back();
  }

  broker.url = std::move(public_url);
  if (!login.empty()) {
    const std::size_t colon = login.find(':');
    broker.username = percent_decoded(login.substr(0, colon));
    if (colon != std::string_view::npos) {
      broker.password = percent_decoded(login.substr(colon + 1));
    }
  }
  return {};
}

}  // namespace weir::plan
