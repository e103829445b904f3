#include "mqtt/preflight.h"

#include <fmt/core.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>
#include <string>

#include "mqtt/paho.h"

namespace weir::mqtt {
namespace {

Status check_host(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), nullptr, &hints, &found); code != 0) {
    return Error{fmt::format("cannot find the host {}: {}", host, ::gai_strerror(code))};
  }
  ::freeaddrinfo(found);
  return {};
}

Status check_tls_files(const plan::Broker& broker) {
  ERR_clear_error();
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  &SSL_CTX_free);
  if (!context) {
    return Error{"cannot start TLS: " + tls_error()};
  }
  if (!broker.ca_file.empty() &&
      SSL_CTX_load_verify_locations(context.get(), broker.ca_file.c_str(), nullptr) != 1) {
    return Error{fmt::format("cannot use ca_file {}: {}", broker.ca_file, tls_error())};
  }
  if (broker.cert_file.empty()) {
    return {};
  }
  if (SSL_CTX_use_certificate_chain_file(context.get(), broker.cert_file.c_str()) != 1) {
    return Error{fmt::format("cannot use cert_file {}: {}", broker.cert_file, tls_error())};
  }
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  const std::string& key = broker.key_file.empty() ? broker.cert_file : broker.key_file;
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1) {
    return Error{
        fmt::format("cannot use key_file {}, which must be the certificate's key and have "
                    "no passphrase: {}",
                    key, tls_error())};
  }
  return {};
}

}  // namespace

Status check_before_connecting(const plan::Endpoint& endpoint, const plan::Broker& broker) {
  const Status files = endpoint.tls ? check_tls_files(broker) : Status();
  return files ? check_host(endpoint.host) : files;
}

}  // namespace weir::mqtt
