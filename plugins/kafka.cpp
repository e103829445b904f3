// An output that produces each payload to Kafka.
//
// Idempotence holds only within one producer, and only if each message is given to it once. So an
// outage closes nothing: the producer keeps the batch and goes on trying, and when Weir offers the
// same messages again they are known by their ids. Only a refused login closes the producer, so
// that the next one reads `password_file` and the certificates again. The producer also keeps the
// messages of a topic that it may not use, so each topic waits only for its own.
//
// Kafka refuses a batch as a whole. The messages of a refused batch are therefore produced again
// one at a time, and only the answer to a lone message is held against it.
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "output_support.h"

namespace {

using weir::shipped::require;
using weir::shipped::text_option;

struct RdKafka {
  static const RdKafka& get() {
    static const RdKafka kafka;
    return kafka;
  }

  weir::shipped::SystemLibrary library{"librdkafka.so.1", "librdkafka1"};
  WEIR_IMPORT(rd_kafka_conf_new);
  WEIR_IMPORT(rd_kafka_conf_destroy);
  WEIR_IMPORT(rd_kafka_conf_set);
  WEIR_IMPORT(rd_kafka_conf_set_opaque);
  WEIR_IMPORT(rd_kafka_conf_set_dr_msg_cb);
  WEIR_IMPORT(rd_kafka_conf_set_error_cb);
  WEIR_IMPORT(rd_kafka_conf_set_log_cb);
  WEIR_IMPORT(rd_kafka_new);
  WEIR_IMPORT(rd_kafka_destroy);
  WEIR_IMPORT(rd_kafka_headers_new);
  WEIR_IMPORT(rd_kafka_header_add);
  WEIR_IMPORT(rd_kafka_headers_destroy);
  WEIR_IMPORT(rd_kafka_produceva);
  WEIR_IMPORT(rd_kafka_poll);
  WEIR_IMPORT(rd_kafka_err2str);
  WEIR_IMPORT(rd_kafka_error_code);
  WEIR_IMPORT(rd_kafka_error_destroy);
};

bool is_topic_name(std::string_view name) {
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  return !name.empty() && name.size() < 250 && name != "." && name != ".." &&
         name.find_first_not_of(kLetters) == std::string_view::npos;
}

bool may_fault_message(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_INVALID_RECORD ||
         code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP || code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
}

// Other topics may be open meanwhile.
bool concerns_topic(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
         code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC || code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
         code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION;
}

using Properties = std::map<std::string, std::string, std::less<>>;

std::string broker_list(const WeirValue& given) {
  std::string list(weir::text_of(given));
  for (const WeirValue& broker : weir::items_of(given)) {
    list.append(list.empty() ? "" : ",").append(weir::text_of(broker));
  }
  require(!list.empty(), "`brokers` must be HOST:PORT, or a list of them");
  return list;
}

void add_security(const WeirValue& options, Properties& properties) {
  const auto pass_on = [&](std::string_view option, const char* property) {
    const std::string value = text_option(options, option);
    return !value.empty() && properties.insert_or_assign(property, value).second;
  };
  const bool has_authority = pass_on("ca_file", "ssl.ca.location");
  const bool has_certificate = pass_on("cert_file", "ssl.certificate.location");
  const bool has_key = pass_on("key_file", "ssl.key.location");
  require(has_key == has_certificate, "`cert_file` and `key_file` need each other");

  const bool logs_in = pass_on("username", "sasl.username");
  const bool has_password = pass_on("password", "sasl.password");
  const bool has_file = !text_option(options, "password_file").empty();
  require(logs_in ? has_password != has_file : !has_password && !has_file,
          "`username` goes with either `password` or `password_file`");
  const std::string mechanism = text_option(options, "sasl");
  require(mechanism.empty() || (logs_in && (mechanism == "PLAIN" || mechanism == "SCRAM-SHA-256" ||
                                            mechanism == "SCRAM-SHA-512")),
          "`sasl` must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, beside a `username`");
  if (logs_in) {
    properties["sasl.mechanisms"] = mechanism.empty() ? "PLAIN" : mechanism;
  }

  const WeirValue asked = weir::member_of(options, "tls");
  const bool has_files = has_authority || has_certificate;
  const bool tls = asked.type == WEIR_NULL ? has_files || logs_in : asked.as.integer != 0;
  require(tls || !has_files, "`ca_file` and `cert_file` do not go with `tls: false`");
  properties["security.protocol"] =
      std::string(logs_in ? "sasl_" : "") + (tls ? "ssl" : "plaintext");
}

// All but a password from a file.
Properties properties_of(const WeirValue& options) {
  Properties properties{{"bootstrap.servers", broker_list(weir::member_of(options, "brokers"))},
                        {"enable.idempotence", "true"},
                        {"message.timeout.ms", "0"},
                        {"ssl.endpoint.identification.algorithm", "https"}};
  add_security(options, properties);
  const WeirValue more = weir::member_of(options, "properties");
  require(more.type == WEIR_NULL || more.type == WEIR_MAP, "`properties` must be a map");
  for (const WeirMember& each : weir::members_of(more)) {
    const std::string name(weir::text_of(each.name));
    require(each.value.type == WEIR_TEXT, "each of `properties` must have one value");
    require(properties.emplace(name, weir::text_of(each.value)).second,
            "Weir sets the property `" + name + "` itself");
  }
  properties.emplace("client.id", "weir");
  properties.emplace("partitioner", "murmur2");  // A key goes where Java's producer would put it.
  return properties;
}

using Settings = std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)>;

Settings settings_of(const Properties& properties) {
  const RdKafka& kafka = RdKafka::get();
  Settings settings(kafka.rd_kafka_conf_new(), kafka.rd_kafka_conf_destroy);
  std::array<char, 200> cause{};
  for (const auto& [name, value] : properties) {
    const rd_kafka_conf_res_t result = kafka.rd_kafka_conf_set(
        settings.get(), name.c_str(), value.c_str(), cause.data(), cause.size());
    require(result == RD_KAFKA_CONF_OK, cause.data());
  }
  return settings;
}

constexpr std::array<WeirOption, 12> kKafkaOptions{
    {{"brokers", WEIR_OPTION_ANY, WEIR_OPTION_REQUIRED},
     {"topic", WEIR_OPTION_TEXT},
     {"tls", WEIR_OPTION_BOOLEAN},
     {"ca_file", WEIR_OPTION_PATH},
     {"cert_file", WEIR_OPTION_PATH},
     {"key_file", WEIR_OPTION_PATH},
     {"sasl", WEIR_OPTION_TEXT},
     {"username", WEIR_OPTION_TEXT},
     {"password", WEIR_OPTION_TEXT, WEIR_OPTION_SECRET},
     {"password_file", WEIR_OPTION_PATH},
     {"properties", WEIR_OPTION_ANY, WEIR_OPTION_SECRET},
     {}}};

class KafkaOutput {
 public:
  static constexpr weir::About about{.name = "kafka",
                                     .help = "Produces each payload to a Kafka topic",
                                     .options = kKafkaOptions.data()};

  static void check(const WeirValue& options) {
    const std::string topic = text_option(options, "topic");
    require(topic.empty() || is_topic_name(topic),
            "a Kafka topic holds only letters, digits, `.`, `_` and `-`; for a template, write "
            "`topic` beside `kafka`");
    settings_of(properties_of(options));
  }

  explicit KafkaOutput(const WeirValue& options)
      : kafka_(RdKafka::get()),
        topic_(text_option(options, "topic")),
        producer_(nullptr, kafka_.rd_kafka_destroy) {
    Properties properties = properties_of(options);
    if (const std::string file = text_option(options, "password_file"); !file.empty()) {
      properties["sasl.password"] = weir::shipped::read_secret(file);
    }
    Settings settings = settings_of(properties);
    kafka_.rd_kafka_conf_set_opaque(settings.get(), this);
    kafka_.rd_kafka_conf_set_dr_msg_cb(settings.get(), on_report);
    kafka_.rd_kafka_conf_set_error_cb(settings.get(), on_error);
    kafka_.rd_kafka_conf_set_log_cb(settings.get(), nullptr);
    std::array<char, 200> cause{};
    producer_.reset(
        kafka_.rd_kafka_new(RD_KAFKA_PRODUCER, settings.get(), cause.data(), cause.size()));
    require(producer_ != nullptr, cause.data());
    [[maybe_unused]] const rd_kafka_conf_t* taken_over = settings.release();
  }

  void send(weir::Messages messages, std::size_t& sent) {
    const auto deadline = Clock::now() + kPatience;
    std::erase_if(backlogs_, [](const auto& entry) { return entry.second.unreported == 0; });
    forget_strays(messages);
    for (; sent < messages.size(); ++sent) {
      const WeirMessage& message = *messages[sent];
      Backlog& backlog = backlog_of(message);
      await_reports(backlog, deadline);
      if (!outcomes_.contains(message.id)) {
        produce_batch(messages.subspan(sent));
        await_reports(backlog, deadline);
      }
      Outcome& outcome = outcomes_.at(message.id);
      if (may_fault_message(outcome.code) && outcome.batch_bytes > 0) {
        produce_alone(message, outcome);
        await_reports(backlog, deadline);
      }
      trouble_.clear();
      judge(outcomes_.extract(message.id).mapped());
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  // What the producer holds for one topic.
  struct Backlog {
    std::size_t unreported = 0;
    bool is_overdue = false;
  };

  struct Outcome {
    Backlog* awaited_in = nullptr;  // Until its report.
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::size_t batch_bytes = 0;  // Of all that were produced together with it; 0 if none was.
    bool reached_producer = false;
  };

  // Within the time that a stopping daemon waits.
  static constexpr std::chrono::seconds kPatience{3};
  static constexpr std::size_t kLargestBacklog = 256;
  static constexpr std::size_t kMostRemembered = 4096;
  static constexpr std::size_t kRecordOverhead = 40;  // Its framing and `weir-id`.
  static constexpr std::size_t kSmallestBatch = 4096;

  static void on_report(rd_kafka_t* /*producer*/, const rd_kafka_message_t* report,
                        void* /*self*/) {
    Outcome& outcome = *static_cast<Outcome*>(report->_private);
    outcome.code = report->err;
    --std::exchange(outcome.awaited_in, nullptr)->unreported;
  }

  static void on_error(rd_kafka_t* /*producer*/, int code, const char* reason, void* self) {
    KafkaOutput& output = *static_cast<KafkaOutput*>(self);
    output.is_broken_ = output.is_broken_ || code == RD_KAFKA_RESP_ERR__FATAL ||
                        code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {  // That one does not say why.
      const std::string_view cause = reason;
      output.trouble_ = cause.substr(0, cause.find(" (after "));
    }
  }

  static void judge(const Outcome& outcome) {
    if (outcome.code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      return;
    }
    const std::string cause = RdKafka::get().rd_kafka_err2str(outcome.code);
    if (concerns_topic(outcome.code)) {
      throw weir::Later(cause);
    }
    require(may_fault_message(outcome.code), cause);
    if (outcome.reached_producer) {
      throw weir::Declined(cause);
    }
    throw weir::Refused(cause);
  }

  const char* topic_of(const WeirMessage& message) const {
    return topic_.empty() ? message.topic : topic_.c_str();
  }

  Backlog& backlog_of(const WeirMessage& message) {
    const std::string_view topic = topic_of(message);
    const auto found = backlogs_.find(topic);
    return found != backlogs_.end() ? found->second : backlogs_[std::string(topic)];
  }

  // Produces as many of the messages as a batch may hold, and at least the first.
  void produce_batch(weir::Messages messages) {
    std::vector<Outcome*> batch;
    std::size_t bytes = 0;
    for (const WeirMessage* message : messages) {
      const std::size_t size = message->payload_size + message->key_size + kRecordOverhead;
      if (outcomes_.contains(message->id) || (bytes > 0 && bytes + size > largest_batch_) ||
          backlog_of(*message).unreported >= kLargestBacklog) {
        break;
      }
      Outcome& outcome = outcomes_[message->id];
      produce(*message, outcome);
      if (outcome.reached_producer) {
        batch.push_back(&outcome);
        bytes += size;
      }
    }
    for (Outcome* outcome : batch) {
      outcome->batch_bytes = batch.size() > 1 ? bytes : 0;
    }
  }

  // Later batches are kept smaller than one that was too large, down to a floor.
  void produce_alone(const WeirMessage& message, Outcome& outcome) {
    if (outcome.code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
      largest_batch_ = std::min(largest_batch_, std::max(outcome.batch_bytes / 2, kSmallestBatch));
    }
    outcome = {};
    produce(message, outcome);
  }

  void produce(const WeirMessage& message, Outcome& outcome) {
    const char* topic = topic_of(message);
    if (!is_topic_name(topic)) {
      outcome.code = RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
      return;
    }
    // The producer takes these over only if it takes the message. Given a single header instead,
    // librdkafka 2.0 crashes when it refuses a message for a topic that it knows to be missing.
    rd_kafka_headers_t* headers = kafka_.rd_kafka_headers_new(1);
    kafka_.rd_kafka_header_add(headers, "weir-id", -1, message.id, -1);
    const auto parts = std::to_array<rd_kafka_vu_t>({
        {RD_KAFKA_VTYPE_TOPIC, {.cstr = topic}},
        {RD_KAFKA_VTYPE_KEY, {.mem = {const_cast<char*>(message.key), message.key_size}}},
        {RD_KAFKA_VTYPE_VALUE, {.mem = {const_cast<char*>(message.payload), message.payload_size}}},
        {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = std::max<std::int64_t>(message.time / 1000, 1)}},
        {RD_KAFKA_VTYPE_HEADERS, {.headers = headers}},
        {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
        {RD_KAFKA_VTYPE_OPAQUE, {.ptr = &outcome}},
    });
    if (auto* error = kafka_.rd_kafka_produceva(producer_.get(), parts.data(), parts.size())) {
      outcome.code = kafka_.rd_kafka_error_code(error);
      kafka_.rd_kafka_error_destroy(error);
      kafka_.rd_kafka_headers_destroy(headers);
    } else {
      outcome.reached_producer = true;
      outcome.awaited_in = &backlog_of(message);
      ++outcome.awaited_in->unreported;
    }
  }

  // A topic that has used up its patience is only looked at, so that it holds up no other again.
  void await_reports(Backlog& backlog, Clock::time_point deadline) {
    constexpr int kPollMilliseconds = 100;
    constexpr std::int64_t kPauseMicroseconds = 100'000;
    while (backlog.unreported > 0) {
      kafka_.rd_kafka_poll(producer_.get(), kPollMilliseconds);
      require(!is_broken_, trouble_);
      if (backlog.unreported > 0 && (backlog.is_overdue || Clock::now() >= deadline)) {
        backlog.is_overdue = true;
        // Asking for a pause tells Weir that no other message would fare better.
        throw weir::Later(trouble_.empty() ? "Kafka has not confirmed the messages" : trouble_,
                          kPauseMicroseconds);
      }
    }
    backlog.is_overdue = false;
  }

  // A message that Weir does not offer again has been overtaken by notices, or has expired.
  void forget_strays(weir::Messages offered) {
    if (outcomes_.size() > kMostRemembered) {
      std::erase_if(outcomes_, [&](const auto& entry) {
        return entry.second.awaited_in == nullptr &&
               std::ranges::count(offered, entry.first, &WeirMessage::id) == 0;
      });
    }
  }

  const RdKafka& kafka_;
  std::string topic_;
  std::map<std::string, Outcome, std::less<>> outcomes_;  // By id, until Weir has been told.
  std::map<std::string, Backlog, std::less<>> backlogs_;  // By topic.
  std::size_t largest_batch_ = std::numeric_limits<std::size_t>::max();  // In bytes.
  std::string trouble_;
  bool is_broken_ = false;
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> producer_;  // Last, as it points to the rest.
};

}  // namespace

WEIR_PLUGIN(WEIR_VERSION, KafkaOutput);
