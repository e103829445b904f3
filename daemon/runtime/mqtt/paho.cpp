// The workarounds for Paho 1.3.
//
// Most rest on one mechanism. cmake/paho.cmake renames some of the calls in a copy of Paho's static
// library, so that its `poll` is `weir_paho_poll` below. The rest of the process, plugins included,
// keeps the functions of the C library and of OpenSSL.
#include "mqtt/paho.h"

#include <fmt/core.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/check.h"
#include "mqtt/paho_frames.h"
#include "mqtt/receiver.h"
#include "mqtt/socket.h"
#include "os/bell.h"

namespace weir::mqtt {

// The C++ library hides the C client, which alone gives a message's packet id. Access checks do not
// apply to the arguments of an explicit instantiation.
// NOLINTNEXTLINE(misc-use-internal-linkage): it is defined as a friend.
MQTTAsync private_handle(const paho::async_client& client);
template <MQTTAsync paho::async_client::* Handle>
struct HandleAccess {
  friend MQTTAsync private_handle(const paho::async_client& client) { return client.*Handle; }
};
template struct HandleAccess<&paho::async_client::cli_>;

MQTTAsync c_handle(const paho::async_client& client) { return private_handle(client); }

namespace {

const paho::async_client* start_library() {
  // OpenSSL starts itself when it is first used, so a plain connection need not load its ciphers.
  MQTTAsync_init_options leave_openssl = MQTTAsync_init_options_initializer;
  MQTTAsync_global_init(&leave_openssl);
  // Paho tears itself down with its last client, which is slow and races with making the next.
  // This client never connects and never ends.
  static const auto* const permanent = new paho::async_client("tcp://unused", "unused");
  // By default Paho formats a trace of every packet, for a third of its CPU time.
  MQTTAsync_setTraceLevel(MQTTASYNC_TRACE_ERROR);
  return permanent;
}

std::string paho_uri(const plan::Endpoint& endpoint) {
  const char* plain = endpoint.websocket ? "ws://" : "tcp://";
  const char* encrypted = endpoint.websocket ? "wss://" : "ssl://";
  return (endpoint.tls ? encrypted : plain) + endpoint.address() + endpoint.path;
}

// Paho does not hand out a connection's socket, and reports every failure below MQTT as the same
// number. But it calls back on the thread that has just used the socket, before it turns to
// another. So each call on a socket leaves this note, which the callback reads as it would `errno`.
struct LastCall {
  enum class Failure : std::uint8_t { kNone, kTcp, kHandshake, kCertificate, kOwnCertificate };

  int socket = -1;
  Failure failure = Failure::kNone;
  std::int64_t code = 0;  // By the failure: an `errno`, an X509_V_ERR, or an error of OpenSSL.
};

thread_local LastCall last_call;

void note_failure(LastCall::Failure failure, std::int64_t code) {
  last_call.failure = failure;
  last_call.code = code;
}

// In TLS 1.3 a server turns down the client's certificate only after the handshake, by an alert.
void note_certificate_alert() {
  constexpr auto kAlerts = std::to_array(
      {SSL_AD_HANDSHAKE_FAILURE, SSL_AD_BAD_CERTIFICATE, SSL_AD_UNSUPPORTED_CERTIFICATE,
       SSL_AD_CERTIFICATE_REVOKED, SSL_AD_CERTIFICATE_EXPIRED, SSL_AD_CERTIFICATE_UNKNOWN,
       SSL_AD_UNKNOWN_CA, SSL_AD_ACCESS_DENIED, SSL_AD_DECRYPT_ERROR, SSL_AD_CERTIFICATE_REQUIRED});
  const auto error = ERR_peek_error();
  if (std::ranges::count(kAlerts, ERR_GET_REASON(error) - SSL_AD_REASON_OFFSET) > 0) {
    note_failure(LastCall::Failure::kOwnCertificate, static_cast<std::int64_t>(error));
  }
}

std::string tls_error_text(std::int64_t code) {
  const auto error = static_cast<decltype(ERR_peek_error())>(code);
  if (ERR_SYSTEM_ERROR(error)) {
    return std::generic_category().message(ERR_GET_REASON(error));
  }
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "the other side does not answer in TLS";
}

std::string tls_error() { return tls_error_text(static_cast<std::int64_t>(ERR_peek_error())); }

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

// Never destroyed, as Paho's threads outlive `main`.
os::Bell& sender_bell() {
  static auto* const bell = new os::Bell();
  return *bell;
}

// The receiving thread writes little but acknowledgements, and always comes back to send them.
ssize_t write_to_socket(int socket, std::span<const iovec> parts) {
  return Socket::write(socket, parts, is_receiving_thread());
}

int write_tls_record(BIO* output, const char* bytes, int size) {
  const iovec record{const_cast<char*>(bytes), static_cast<std::size_t>(size)};
  const int socket = SSL_get_fd(static_cast<const SSL*>(BIO_get_data(output)));
  const auto written = static_cast<int>(write_to_socket(socket, {&record, 1}));
  BIO_clear_retry_flags(output);
  if (written < 0 && BIO_sock_should_retry(written) != 0) {
    BIO_set_retry_write(output);
  }
  return written;
}

// OpenSSL would write to the descriptor itself, unseen by the Socket.
bool send_tls_through_socket(SSL* tls) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "weir");
    if (made != nullptr) {
      BIO_meth_set_write(made, write_tls_record);
      BIO_meth_set_ctrl(
          made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    }
    return made;
  }();
  BIO* output = method != nullptr ? BIO_new(method) : nullptr;
  if (output == nullptr) {
    return false;
  }
  BIO_set_data(output, tls);
  BIO_set_init(output, 1);
  SSL_set0_wbio(tls, output);
  return true;
}

}  // namespace

// Paho looks names up and reads keys under its process-wide lock, where a dead name server or a
// prompt for a passphrase would stall every broker.
Status check_before_connecting(const plan::Endpoint& endpoint, const plan::Broker& broker) {
  const Status files = endpoint.tls ? check_tls_files(broker) : Status();
  return files ? check_host(endpoint.host) : files;
}

std::unique_ptr<paho::async_client> make_client(const plan::Endpoint& endpoint,
                                                const std::string& client_id, bool five) {
  [[maybe_unused]] static const auto* const started = start_library();
  return std::make_unique<paho::async_client>(
      paho_uri(endpoint), client_id,
      paho::create_options(five ? MQTTVERSION_5 : MQTTVERSION_3_1_1));
}

// A copy of the options would point at the original's properties, so they are never returned.
void connect_with(paho::async_client& client,
                  const std::function<void(paho::connect_options&)>& describe,
                  paho::iaction_listener& listener) {
  paho::connect_options options;
  describe(options);
  client.connect(options, nullptr, listener);
}

// Paho sends MQTT's "never" as 255 seconds, and decades overflow a broker's 32-bit time.
void ask_for_lasting_session(paho::connect_options& options) {
  options.set_properties({{paho::property::SESSION_EXPIRY_INTERVAL,
                           static_cast<std::int32_t>(kSessionLife / kSecond)}});
}

// One filter at a time, as Paho C++ 1.2 crashes on a list. At most QoS 1: Paho keeps a QoS 2
// message in memory after the broker has let go of it, and a crash would lose it.
void subscribe_to(paho::async_client& client, const std::string& filter, int qos,
                  paho::iaction_listener& listener) {
  client.subscribe(filter, std::min(qos, 1), nullptr, listener);
}

void wake_sender() { sender_bell().ring(); }

int answering_socket() { return last_call.socket; }

std::optional<std::string> take_transport_failure(const plan::Endpoint& endpoint) {
  const LastCall call = std::exchange(last_call, {});
  switch (call.failure) {
    case LastCall::Failure::kTcp:
      return fmt::format("cannot reach {}: {}", endpoint.address(),
                         std::generic_category().message(static_cast<int>(call.code)));
    case LastCall::Failure::kHandshake:
      return "the TLS handshake failed: " + tls_error_text(call.code);
    case LastCall::Failure::kCertificate:
      return fmt::format("the broker's certificate is not accepted for {}: {}", endpoint.host,
                         X509_verify_cert_error_string(static_cast<int>(call.code)));
    case LastCall::Failure::kOwnCertificate:
      return "the broker wants a client certificate that it trusts: " + tls_error_text(call.code);
    case LastCall::Failure::kNone:
      break;
  }
  return std::nullopt;
}

extern "C" {

// Paho has no setting for how its receiving thread waits, and no way to stop reading a socket;
// mqtt/receiver.h says what that costs. No other thread of Paho's polls or sleeps.
int weir_paho_poll(pollfd* sockets, nfds_t count, int milliseconds) {
  return receiver_poll({sockets, count}, milliseconds * kMillisecond);
}

int weir_paho_usleep(useconds_t microseconds) { return receiver_sleep(microseconds); }

// The sending thread waits on Paho's only condition variable, without a predicate. So it can miss a
// message, and it looks every second to make up for that. A bell misses nothing. The thread also
// times attempts to connect, during which it is woken often.
int weir_paho_pthread_cond_signal(pthread_cond_t* /*condition*/) {
  wake_sender();
  return 0;
}

int weir_paho_pthread_cond_timedwait(pthread_cond_t* /*condition*/, pthread_mutex_t* mutex,
                                     const timespec* /*deadline*/) {
  constexpr std::chrono::seconds kLongestSenderWait{10};
  ::pthread_mutex_unlock(mutex);
  const bool rang = sender_bell().wait_for(kLongestSenderWait);
  ::pthread_mutex_lock(mutex);
  return rang ? 0 : ETIMEDOUT;
}

// mqtt/socket.h says why these two, `recv` and the writes of TLS go through a Socket.
ssize_t weir_paho_writev(int socket, const iovec* parts, int count) {
  return write_to_socket(socket, {parts, static_cast<std::size_t>(count)});
}

// Paho calls this before it closes a socket.
int weir_paho_shutdown(int socket, int how) {
  Socket::detach(socket);
  forget_frames(socket);
  return ::shutdown(socket, how);
}

// Paho would send every connection through `http_proxy`, even one to localhost.
char* weir_paho_getenv(const char* name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): Weir never changes its environment.
  return std::string_view(name).ends_with("_proxy") ? nullptr : std::getenv(name);
}

// Paho records each entry to and exit from its functions, under a lock.
void weir_paho_stacktrace_entry(const char* /*function*/, int /*line*/, int /*level*/) {}

void weir_paho_stacktrace_exit(const char* /*function*/, int /*line*/, void* /*result*/,
                               int /*level*/) {}

// The remaining calls do as they are asked, and leave the LastCall.

int weir_paho_socket(int family, int type, int protocol) {
  last_call = {::socket(family, type, protocol)};
  if (last_call.socket < 0) {
    note_failure(LastCall::Failure::kTcp, errno);
  }
  return last_call.socket;
}

int weir_paho_connect(int socket, const sockaddr* address, socklen_t size) {
  const int result = ::connect(socket, address, size);
  if (result != 0 && errno != EINPROGRESS) {
    note_failure(LastCall::Failure::kTcp, errno);
  }
  return result;
}

int weir_paho_getsockopt(int socket, int level, int option, void* value, socklen_t* size) {
  last_call = {socket};
  const int result = ::getsockopt(socket, level, option, value, size);
  if (result == 0 && level == SOL_SOCKET && option == SO_ERROR && *static_cast<int*>(value) != 0) {
    note_failure(LastCall::Failure::kTcp, *static_cast<int*>(value));
  }
  return result;
}

// Paho closes a socket with an empty read, between a failure and its callback.
ssize_t weir_paho_recv(int socket, void* buffer, std::size_t size, int flags) {
  if (size == 0) {
    return ::recv(socket, buffer, size, flags);
  }
  last_call = {socket};
  return Socket::read(socket, {static_cast<char*>(buffer), size});
}

int weir_paho_ssl_connect(SSL* tls) {
  last_call = {SSL_get_fd(tls)};
  const int result = SSL_connect(tls);
  const int outcome = SSL_get_error(tls, result);
  if (const auto verdict = SSL_get_verify_result(tls); verdict != X509_V_OK) {
    note_failure(LastCall::Failure::kCertificate, verdict);
  } else if (result != 1 && outcome != SSL_ERROR_WANT_READ && outcome != SSL_ERROR_WANT_WRITE) {
    note_failure(LastCall::Failure::kHandshake, static_cast<std::int64_t>(ERR_peek_error()));
  }
  if (result == 1) {
    check(send_tls_through_socket(tls), "there is memory for a TLS connection");
  }
  return result;
}

// Paho tries the host as an address once the certificate has proved not to hold it as a name.
int weir_paho_x509_check_ip_asc(X509* certificate, const char* host, unsigned int flags) {
  const int result = X509_check_ip_asc(certificate, host, flags);
  if (result != 1) {
    note_failure(LastCall::Failure::kCertificate,
                 result == 0 ? X509_V_ERR_IP_ADDRESS_MISMATCH : X509_V_ERR_HOSTNAME_MISMATCH);
  }
  return result;
}

int weir_paho_ssl_read(SSL* tls, void* buffer, int size) {
  last_call = {SSL_get_fd(tls)};
  const int result = SSL_read(tls, buffer, size);
  if (result <= 0) {
    note_certificate_alert();
  }
  return result;
}

// A quick server has hung up before the first write, and Paho would leave its alert unread.
int weir_paho_ssl_write(SSL* tls, const void* buffer, int size) {
  const int result = SSL_write(tls, buffer, size);
  if (result <= 0 && SSL_get_error(tls, result) == SSL_ERROR_SYSCALL) {
    ERR_clear_error();
    char byte = 0;
    SSL_peek(tls, &byte, 1);
    note_certificate_alert();
  }
  return result;
}

}  // extern "C"

}  // namespace weir::mqtt
