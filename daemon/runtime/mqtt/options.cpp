#include "mqtt/options.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/text.h"

namespace weir::mqtt {
namespace {

constexpr int kKeepAliveSeconds = 15;
constexpr std::size_t kLongestPassword = 65'535;

paho::ssl_options tls_options(const plan::Broker& broker) {
  paho::ssl_options tls;
  tls.set_enable_server_cert_auth(true);
  tls.set_verify(true);  // The host name, which Paho otherwise ignores.
  tls.set_ssl_version(MQTT_SSL_VERSION_TLS_1_2);
  tls.set_trust_store(broker.ca_file);
  tls.set_key_store(broker.cert_file);
  tls.set_private_key(broker.key_file);
  return tls;
}

template <typename T>
T property_or(const paho::properties& properties, paho::property::code code, T fallback) {
  return properties.contains(code) ? paho::get<T>(properties, code) : fallback;
}

}  // namespace

Result<std::string> read_password(const plan::Broker& broker) {
  if (broker.password_file.empty()) {
    return broker.password;
  }
  const auto failure = [&broker](const std::string& why) {
    return Error{"cannot read password_file " + broker.password_file + ": " + why};
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(broker.password_file.c_str(), "rbe"), &std::fclose);
  if (!file) {
    return failure(std::generic_category().message(errno));
  }
  std::string password(kLongestPassword + 1, '\0');
  password.resize(std::fread(password.data(), 1, password.size(), file.get()));
  if (std::ferror(file.get()) != 0) {
    return failure(std::generic_category().message(errno));
  }
  if (password.size() > kLongestPassword) {
    return failure("it is too long for a password");
  }
  password.erase(password.find_last_not_of("\r\n") + 1);
  password.shrink_to_fit();
  return password;
}

void describe_connection(const Dial& dial, paho::connect_options& options) {
  const plan::Broker& broker = dial.broker;
  options.set_mqtt_version(dial.five ? MQTTVERSION_5 : MQTTVERSION_3_1_1);
  options.set_clean_session(!dial.five && !dial.session_lasts);
  options.set_clean_start(false);
  options.set_keep_alive_interval(kKeepAliveSeconds);
  options.set_connect_timeout(kConnectPatience);
  if (dial.five && dial.session_lasts) {
    ask_for_lasting_session(options);
  }
  if (!broker.username.empty()) {
    options.set_user_name(broker.username);
  }
  if (!dial.password.empty()) {
    options.set_password(dial.password);
  }
  if (!broker.status_topic.empty()) {
    options.set_will(paho::will_options(broker.status_topic, std::string("offline"), dial.will.qos,
                                        dial.will.retain));
  }
  if (dial.endpoint.tls) {
    options.set_ssl(tls_options(broker));
  }
}

BrokerLimits BrokerLimits::from(const paho::properties& connack) {
  using Code = paho::property::code;
  BrokerLimits limits;
  limits.window = std::clamp<std::size_t>(
      property_or<std::uint16_t>(connack, Code::RECEIVE_MAXIMUM, UINT16_MAX), 1, limits.window);
  limits.packet_bytes = std::min<std::size_t>(
      property_or<std::uint32_t>(connack, Code::MAXIMUM_PACKET_SIZE, UINT32_MAX),
      limits.packet_bytes);
  limits.qos = std::min<int>(property_or<std::uint8_t>(connack, Code::MAXIMUM_QOS, 2), limits.qos);
  limits.retain = property_or<std::uint8_t>(connack, Code::RETAIN_AVAILABLE, 1) != 0;
  const Duration expiry =
      property_or<std::uint32_t>(connack, Code::SESSION_EXPIRY_INTERVAL, UINT32_MAX) * kSecond;
  if (expiry < kSessionLife) {
    limits.shorter_expiry = expiry;
  }
  return limits;
}

std::string reason_text(int code) {
  switch (code) {
    case 1:
    case MQTTREASONCODE_UNSUPPORTED_PROTOCOL_VERSION:
      return "it does not speak this version of MQTT";
    case 2:
    case MQTTREASONCODE_CLIENT_IDENTIFIER_NOT_VALID:
      return "it does not accept the client id";
    case 3:
      return "it is unavailable";
    case 4:
    case MQTTREASONCODE_BAD_USER_NAME_OR_PASSWORD:
      return "wrong user name or password";
    case 5:
    case MQTTREASONCODE_NOT_AUTHORIZED:
      return "not authorised";
    case MQTTREASONCODE_UNSPECIFIED_ERROR:
      return "it gave no reason";
    case MQTTREASONCODE_SESSION_TAKEN_OVER:
      return "another client connected with the same client id";
    default:
      break;
  }
  const char* name = code >= 0 && code <= MQTTREASONCODE_WILDCARD_SUBSCRIPTIONS_NOT_SUPPORTED
                         ? MQTTReasonCode_toString(static_cast<MQTTReasonCodes>(code))
                         : nullptr;
  return name != nullptr ? to_lower(name) : "reason code " + std::to_string(code);
}

}  // namespace weir::mqtt
