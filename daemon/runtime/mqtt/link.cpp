#include "mqtt/link.h"

#include <algorithm>
#include <cstddef>
#include <exception>
#include <span>
#include <string_view>
#include <utility>

#include "base/topic.h"
#include "mqtt/receiver.h"

namespace weir::mqtt {
namespace {

constexpr std::string_view kIdProperty = "weir-id";
constexpr std::string_view kOriginProperty = "weir-origin";
constexpr const char* kBroken =
    "the connection broke: the broker stopped, the network failed, or another client has the same "
    "client id";

// The broker's answer if it was a refusal, below zero for a failure of Paho's own, and else 0.
int failure_of(const paho::token& token) {
  if (token.get_return_code() != MQTTASYNC_SUCCESS) {
    return token.get_return_code();
  }
  const int reason = token.get_reason_code();
  return reason >= MQTTREASONCODE_UNSPECIFIED_ERROR ? reason : 0;
}

Loss::Kind kind_of_refusal(int connack_code) {
  switch (connack_code) {
    case 1:
    case MQTTREASONCODE_UNSUPPORTED_PROTOCOL_VERSION:
      return Loss::Kind::kVersion;
    case MQTTREASONCODE_RETAIN_NOT_SUPPORTED:
      return Loss::Kind::kNoRetain;
    case MQTTREASONCODE_QOS_NOT_SUPPORTED:
      return Loss::Kind::kNoQos;
    default:
      return Loss::Kind::kExplained;
  }
}

// For the reason code of a PUBACK or a DISCONNECT. `otherwise` is for one that tells nothing.
Delivery verdict_of(int reason, Delivery otherwise) {
  switch (reason) {
    case MQTTREASONCODE_NOT_AUTHORIZED:
    case MQTTREASONCODE_TOPIC_NAME_INVALID:
    case MQTTREASONCODE_PACKET_TOO_LARGE:
    case MQTTREASONCODE_PAYLOAD_FORMAT_INVALID:
      return Delivery::kDeclined;
    case MQTTREASONCODE_UNSPECIFIED_ERROR:
    case MQTTREASONCODE_IMPLEMENTATION_SPECIFIC_ERROR:
    case MQTTREASONCODE_SERVER_BUSY:
    case MQTTREASONCODE_RECEIVE_MAXIMUM_EXCEEDED:
    case MQTTREASONCODE_MESSAGE_RATE_TOO_HIGH:
    case MQTTREASONCODE_QUOTA_EXCEEDED:
    case MQTTREASONCODE_CONNECTION_RATE_EXCEEDED:
      return Delivery::kBusy;
    case MQTTREASONCODE_SERVER_SHUTTING_DOWN:
    case MQTTREASONCODE_KEEP_ALIVE_TIMEOUT:
    case MQTTREASONCODE_SESSION_TAKEN_OVER:
    case MQTTREASONCODE_ADMINISTRATIVE_ACTION:
    case MQTTREASONCODE_USE_ANOTHER_SERVER:
    case MQTTREASONCODE_SERVER_MOVED:
    case MQTTREASONCODE_MAXIMUM_CONNECT_TIME:
      return Delivery::kRetry;
    default:
      return otherwise;
  }
}

std::size_t with_length_prefix(std::size_t bytes) {
  std::size_t total = bytes + 1;
  for (std::size_t rest = bytes >> 7U; rest > 0; rest >>= 7U) {
    ++total;
  }
  return total;
}

std::size_t packet_bytes(const paho::message& message, bool five) {
  const std::size_t properties =
      five ? with_length_prefix(message.get_properties().c_struct().length) : 0;
  return 1 + with_length_prefix(2 + message.get_topic().size() + (message.get_qos() > 0 ? 2 : 0) +
                                properties + message.get_payload().size());
}

// A message with an id but no origin is from a release that named none.
std::optional<std::string_view> origin_in(const MQTTProperties& properties) {
  const auto text = [](const MQTTLenString& string) {
    return std::string_view(string.data, static_cast<std::size_t>(string.len));
  };
  bool has_id = false;
  for (const MQTTProperty& property :
       std::span(properties.array, static_cast<std::size_t>(properties.count))) {
    if (property.identifier != MQTTPROPERTY_CODE_USER_PROPERTY) {
      continue;
    }
    if (text(property.value.data) == kOriginProperty) {
      return text(property.value.value);
    }
    has_id = has_id || text(property.value.data) == kIdProperty;
  }
  return has_id ? std::nullopt : std::optional<std::string_view>("");
}

// Paho is C, and the process ends if an exception reaches it.
template <typename Call>
void without_exceptions(const Call& call) noexcept {
  try {
    call();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the listener counts its own failures.
  }
}

}  // namespace

Link::Link(Listener& listener, SendWindow& window, os::Bell& bell)
    : listener_(listener), window_(window), bell_(bell) {}

void Link::connect(const Dial& dial) {
  endpoint_ = dial.endpoint;
  five_ = dial.five;
  will_ = dial.will;
  try {
    client_ = make_client(dial.endpoint, dial.client_id, dial.five);
    MQTTAsync_setMessageArrivedCallback(c_handle(*client_), this, &Link::on_message);
    client_->set_connection_lost_handler(
        [this](const std::string&) { lose(Loss::Kind::kUnexplained, kBroken); });
    client_->set_disconnected_handler([this](const paho::properties&, paho::ReasonCode reason) {
      lose(Loss::Kind::kExplained, "the broker ended the connection: " + reason_text(reason),
           verdict_of(reason, Delivery::kHungUp));
    });
    connect_with(
        *client_, [&](paho::connect_options& options) { describe_connection(dial, options); },
        connect_handler_);
  } catch (const std::exception& error) {
    lose(Loss::Kind::kExplained,
         std::string("cannot connect with these settings: ") + error.what());
  }
}

void Link::on_connect(const paho::token& token) {
  const int failure = failure_of(token);
  if (failure < 0) {
    const std::optional<std::string> cause = take_transport_failure(endpoint_);
    lose(cause ? Loss::Kind::kTransport : Loss::Kind::kUnexplained,
         cause.value_or("the other side hung up without answering in MQTT"));
    return;
  }
  if (failure > 0) {
    lose(kind_of_refusal(failure), "the broker refused the connection: " + reason_text(failure));
    return;
  }
  const paho::connect_response response = token.get_connect_response();
  limits_ = BrokerLimits::from(response.get_properties());
  if (!five_) {  // The will that the broker took is all that it has told of its limits.
    limits_.qos = will_.qos;
    limits_.retain = will_.retain;
  }
  socket_.attach(answering_socket());
  window_.open(limits_.window);
  without_exceptions([&] { listener_.on_connected(response.is_session_present()); });
  connected_ = true;
  bell_.ring();
}

bool Link::may_read() const {
  const Flow flow = listener_.flow();
  return flow == Flow::kOpen ||
         (flow == Flow::kAnswersOnly && (has_open_requests() || !window_.empty()));
}

int Link::on_message(void* link, char* topic, int topic_length, MQTTAsync_message* message) {
  Link& self = *static_cast<Link*>(link);
  const Incoming incoming{
      .topic = topic_length > 0 ? std::string_view(topic, topic_length) : std::string_view(topic),
      .payload = {static_cast<const char*>(message->payload),
                  static_cast<std::size_t>(message->payloadlen)},
      .qos = message->qos,
      .retained = message->retained != 0,
      .duplicate = message->dup != 0,
      .packet_id = static_cast<std::uint16_t>(message->qos > 0 ? message->msgid : 0),
      .origin =
          message->retained != 0 && self.five_ ? origin_in(message->properties) : std::nullopt};
  without_exceptions([&] { self.listener_.on_message(incoming); });
  MQTTAsync_freeMessage(&message);
  MQTTAsync_free(topic);
  return 1;
}

void Link::check_for_stall(Clock::duration longest_silence) {
  const Clock::time_point now = Clock::now();
  const bool reads = listener_.flow() != Flow::kStopped && time_on_errand() < kSecond;
  reads_since_ = reads ? reads_since_ : now;
  const std::optional<Clock::time_point> since = window_.waits_since();
  if (since && now - std::max(*since, reads_since_) >= longest_silence) {
    lose(Loss::Kind::kExplained, "the broker has left a message unanswered for too long");
  }
}

void Link::lose(Loss::Kind kind, std::string cause, Delivery verdict) {
  window_.shut();
  {
    const MutexLock lock(mutex_);
    if (!loss_) {
      loss_ = Loss{kind, std::move(cause), Clock::now(), verdict};
    }
  }
  bell_.ring();
}

std::optional<Loss> Link::loss() const {
  const MutexLock lock(mutex_);
  return loss_;
}

template <typename Send>
void Link::request(const Send& send) {
  ++open_requests_;
  try {
    send();
  } catch (const paho::exception& error) {
    lose(Loss::Kind::kExplained,
         error.get_return_code() == MQTTASYNC_DISCONNECTED ? kBroken : error.what());
  }
}

void Link::subscribe(const Subscription& subscription) {
  request([&] { subscribe_to(*client_, subscription.filter, subscription.qos, request_handler_); });
}

void Link::unsubscribe(const std::string& filter) {
  request([&] { client_->unsubscribe(filter, nullptr, request_handler_); });
}

// Paho has no call that pings, but to a broker any packet is as good.
void Link::keep_alive() { unsubscribe("weir/keep-alive/never-subscribed"); }

void Link::announce(const std::string& topic, std::string_view status) {
  request([&] {
    client_->publish(to_paho({.topic = topic, .payload = status, .retain = true}), nullptr,
                     request_handler_);
  });
}

void Link::on_request(const paho::token& token) {
  const int failure = failure_of(token);
  if (failure < 0) {
    lose(Loss::Kind::kUnexplained, kBroken);
    return;
  }
  socket_.acknowledge_soon();
  wake_sender();  // A status counts against the broker's window, so a message may wait behind it.
  if (token.get_type() == paho::token::Type::SUBSCRIBE) {
    note_subscription(token, failure);
  }
  if (--open_requests_ == 0) {
    bell_.ring();
  }
}

void Link::note_subscription(const paho::token& token, int failure) {
  const std::string filter = (*token.get_topics())[0];
  const bool at_qos_0 = failure == 0 && token.get_subscribe_response().get_reason_codes() ==
                                            std::vector{paho::ReasonCode::GRANTED_QOS_0};
  const MutexLock lock(mutex_);
  at_qos_0_.erase(filter);
  if (at_qos_0) {
    at_qos_0_.insert(filter);
  } else if (failure > 0) {
    refusals_.push_back({filter, reason_text(failure)});
  }
}

Grant Link::grant_for(const std::vector<Subscription>& subscriptions) const {
  if (subscriptions.empty()) {
    return {};
  }
  Grant grant{.holds_filters = true, .shorter_expiry = limits_.shorter_expiry};
  const MutexLock lock(mutex_);
  for (const Subscription& subscription : subscriptions) {
    if (subscription.qos > 0 && at_qos_0_.contains(subscription.filter)) {
      grant.at_qos_0.push_back(subscription.filter);
    }
  }
  return grant;
}

std::vector<Link::Refusal> Link::take_refusals() {
  const MutexLock lock(mutex_);
  return std::exchange(refusals_, {});
}

// At most QoS 1: after a crash in the middle of QoS 2's handshake, a broker takes the next message
// with that packet id for a repeat, and drops it.
paho::message_ptr Link::to_paho(const Outgoing& message) const {
  paho::properties properties;
  if (five_ && !message.id.empty()) {
    properties.add(
        {paho::property::USER_PROPERTY, std::string(kIdProperty), std::string(message.id)});
  }
  if (five_ && !message.origin.empty()) {
    properties.add(
        {paho::property::USER_PROPERTY, std::string(kOriginProperty), std::string(message.origin)});
  }
  if (five_ && message.expires_in) {
    const Duration seconds = -floor_div(-*message.expires_in, kSecond);
    properties.add({paho::property::MESSAGE_EXPIRY_INTERVAL,
                    static_cast<std::int32_t>(std::clamp<Duration>(seconds, 1, INT32_MAX))});
  }
  return paho::message::create(std::string(message.topic), std::string(message.payload),
                               std::min(message.qos, limits_.qos), message.retain && limits_.retain,
                               properties);
}

bool Link::publish(const Outgoing& message) {
  SendWindow::Entry* entry = window_.admit({message.token, Clock::now()});
  if (entry == nullptr) {
    return false;
  }
  if (const Status valid = check_topic(message.topic); !valid) {
    answer(entry, Delivery::kRefused, valid.error().message);
    return true;
  }
  const paho::message_ptr packet = to_paho(message);
  if (packet_bytes(*packet, five_) > limits_.packet_bytes) {
    answer(entry, Delivery::kRefused,
           "the broker takes no packet over " + std::to_string(limits_.packet_bytes) + " bytes");
    return true;
  }
  try {
    client_->publish(packet, entry, publish_handler_);
  } catch (const paho::exception& error) {
    if (error.get_return_code() == MQTTASYNC_BAD_UTF8_STRING) {
      answer(entry, Delivery::kRefused, "the topic is not valid UTF-8");
    } else {
      lose(Loss::Kind::kUnexplained, kBroken);
    }
  }
  return true;
}

void Link::on_publish(const paho::token& token) {
  const auto* entry = static_cast<const SendWindow::Entry*>(token.get_user_context());
  const int failure = failure_of(token);
  if (failure < 0) {
    lose(Loss::Kind::kUnexplained, kBroken);
    return;
  }
  socket_.acknowledge_soon();
  if (failure == 0) {
    answer(entry, Delivery::kConfirmed, {});
  } else {
    const bool is_forbidden = failure == MQTTREASONCODE_NOT_AUTHORIZED;
    answer(entry, is_forbidden ? Delivery::kForbidden : verdict_of(failure, Delivery::kBusy),
           "the broker refused it: " + reason_text(failure));
  }
}

void Link::answer(const SendWindow::Entry* entry, Delivery outcome, const std::string& cause) {
  const std::uint64_t token = entry->token;
  window_.remove(entry, Clock::now());
  without_exceptions([&] { listener_.on_delivery(token, outcome, cause); });
}

}  // namespace weir::mqtt
