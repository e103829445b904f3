// An output that sends each payload as the body of an HTTP request. The address and the headers
// come from the options alone, so nothing in a message can change them.
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "output_support.h"

namespace {

using weir::shipped::require;
using weir::shipped::text_option;

constexpr double kUsualTimeout = 10;
constexpr double kLongestTimeout = 25;  // Weir reports a call that takes 30 seconds.

struct Curl {
  static const Curl& get() {
    static const Curl curl;
    return curl;
  }

  weir::shipped::SystemLibrary library{"libcurl.so.4", "libcurl4"};
  WEIR_IMPORT(curl_global_init);
  WEIR_IMPORT(curl_easy_init);
  WEIR_IMPORT(curl_easy_duphandle);
  WEIR_IMPORT(curl_easy_cleanup);
  WEIR_IMPORT(curl_easy_perform);
  WEIR_IMPORT(curl_easy_strerror);
  // The header hides these two behind macros.
  CURLcode (*set)(CURL*, CURLoption,
                  ...) = library.find<CURLcode(CURL*, CURLoption, ...)>("curl_easy_setopt");
  CURLcode (*info)(CURL*, CURLINFO,
                   ...) = library.find<CURLcode(CURL*, CURLINFO, ...)>("curl_easy_getinfo");
  CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
};

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lower;
}

bool has_controls(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; });
}

void check_url(const std::string& url) {
  const std::string lower = lower_case(url);
  require(lower.starts_with("https://") || lower.starts_with("http://"),
          "`url` must start with https:// or http://");
  require(url.find_first_not_of("/?#:", url.find("//")) == url.find("//") + 2,
          "`url` names no host");
  require(url.find_first_of("{}") == std::string::npos,
          "`url` is no template, so that no message can change it; put values in `payload`");
  require(!has_controls(url) && url.find(' ') == std::string::npos,
          "`url` cannot hold a space or a control character; write a space as %20");
}

void check_header(const WeirMember& header) {
  constexpr auto kOwn = std::to_array<std::string_view>(
      {"content-length", "transfer-encoding", "idempotency-key", "weir-id"});
  const std::string name = lower_case(weir::text_of(header.name));
  require(!name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") ==
                               std::string::npos,
          "a header's name may hold only letters, digits, `-`, `_` and `.`");
  require(std::ranges::count(kOwn, name) == 0, "Weir sets the header `" + name + "` itself");
  require(header.value.type == WEIR_TEXT && !has_controls(weir::text_of(header.value)),
          "each header's value must be one line of text");
}

// Only these can be the message's own fault. Even they need not be: a proxy answers 400 to a wrong
// client certificate, and a pager to a wrong key.
bool may_fault_message(long status) { return status == 400 || status == 413 || status == 422; }

std::size_t discard(char* /*bytes*/, std::size_t size, std::size_t count, void* /*context*/) {
  return size * count;
}

constexpr std::array<WeirOption, 10> kWebhookOptions{
    {{"url", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED | WEIR_OPTION_SECRET},
     {"method", WEIR_OPTION_TEXT},
     {"headers", WEIR_OPTION_ANY, WEIR_OPTION_SECRET},
     {"token_file", WEIR_OPTION_PATH},
     {"timeout", WEIR_OPTION_DURATION},
     {"ca_file", WEIR_OPTION_PATH},
     {"cert_file", WEIR_OPTION_PATH},
     {"key_file", WEIR_OPTION_PATH},
     {"proxy", WEIR_OPTION_TEXT, WEIR_OPTION_SECRET},
     {}}};

class Webhook {
 public:
  static constexpr weir::About about{.name = "webhook",
                                     .help = "Sends each payload in an HTTP request",
                                     .options = kWebhookOptions.data()};

  static void check(const WeirValue& options) {
    check_url(text_option(options, "url"));
    const std::string method = text_option(options, "method");
    require(method.empty() || method == "POST" || method == "PUT", "`method` must be POST or PUT");
    const WeirValue headers = weir::member_of(options, "headers");
    require(headers.type == WEIR_NULL || headers.type == WEIR_MAP,
            "`headers` must be a map of names to values");
    std::ranges::for_each(weir::members_of(headers), check_header);
    require(timeout_of(options) >= 0.001 && timeout_of(options) <= kLongestTimeout,
            "`timeout` must be from 1ms to 25s");
    require(text_option(options, "key_file").empty() || !text_option(options, "cert_file").empty(),
            "`key_file` needs `cert_file`");
    Curl::get();
  }

  explicit Webhook(const WeirValue& options)
      : curl_(Curl::get()),
        handle_(curl_.curl_easy_init(), curl_.curl_easy_cleanup),
        token_file_(text_option(options, "token_file")) {
    require(curl_.started == CURLE_OK && handle_, "libcurl cannot start");
    set(CURLOPT_URL, text_option(options, "url").c_str());
    set(CURLOPT_PROXY, text_option(options, "proxy").c_str());  // Never the environment's.
    set(CURLOPT_FOLLOWLOCATION, 0L);
    set(CURLOPT_SSL_VERIFYPEER, 1L);
    set(CURLOPT_SSL_VERIFYHOST, 2L);
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(timeout_of(options) * 1000));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "weir/" WEIR_VERSION);
    set(CURLOPT_WRITEFUNCTION, discard);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set_if_given(CURLOPT_CUSTOMREQUEST, text_option(options, "method"));
    set_if_given(CURLOPT_SSLCERT, text_option(options, "cert_file"));
    set_if_given(CURLOPT_SSLKEY, text_option(options, "key_file"));
    if (const std::string authorities = text_option(options, "ca_file"); !authorities.empty()) {
      set(CURLOPT_CAINFO, authorities.c_str());
      // In place of the system's. Some builds have no such folder, and refuse the option.
      curl_.set(handle_.get(), CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    read_headers(weir::member_of(options, "headers"));
    std::vector<std::string> trial;
    add_token(trial);  // So that a wrong path shows before the first message.
  }

  void send(const WeirMessage& message) {
    std::vector<std::string> lines = headers_;
    lines.push_back(std::string("Idempotency-Key: \"") + message.id + "\"");
    lines.push_back(std::string("Weir-Id: ") + message.id);
    add_token(lines);
    std::vector<curl_slist> chain(lines.size());
    for (std::size_t i = 0; i < lines.size(); ++i) {
      chain[i] = {lines[i].data(), i + 1 < lines.size() ? &chain[i + 1] : nullptr};
    }
    set(CURLOPT_HTTPHEADER, chain.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(message.payload_size));
    set(CURLOPT_POSTFIELDS, message.payload);
    if (const CURLcode code = curl_.curl_easy_perform(handle_.get()); code != CURLE_OK) {
      fail(code);
    }
    judge_answer();
  }

 private:
  static double timeout_of(const WeirValue& options) {
    const WeirValue timeout = weir::member_of(options, "timeout");
    return timeout.type == WEIR_DOUBLE ? timeout.as.real : kUsualTimeout;
  }

  template <typename T>
  void set(CURLoption option, T value) {
    const CURLcode code = curl_.set(handle_.get(), option, value);
    require(code == CURLE_OK, std::string("libcurl: ") + curl_.curl_easy_strerror(code));
  }

  void set_if_given(CURLoption option, const std::string& value) {
    if (!value.empty()) {
      set(option, value.c_str());
    }
  }

  void read_headers(const WeirValue& given) {
    bool typed = false;
    for (const WeirMember& header : weir::members_of(given)) {
      const std::string name(weir::text_of(header.name));
      typed = typed || lower_case(name) == "content-type";
      headers_.push_back(name + ": " + std::string(weir::text_of(header.value)));
    }
    if (!typed) {
      headers_.emplace_back("Content-Type: application/json");
    }
    headers_.emplace_back("Expect:");  // Or libcurl would wait for leave to send a large body.
  }

  // The file is read each time, so a token can be renewed under a running daemon.
  void add_token(std::vector<std::string>& lines) const {
    if (!token_file_.empty()) {
      const std::string token = weir::shipped::read_secret(token_file_);
      require(!has_controls(token), token_file_ + " holds a control character");
      lines.push_back("Authorization: Bearer " + token);
    }
  }

  // A time-out's details differ each time, and each new cause is a line in the log. Those of a
  // wrong URL could quote a part of it.
  std::string cause_of(CURLcode code) const {
    const bool is_plain = code == CURLE_OPERATION_TIMEDOUT || code == CURLE_COULDNT_CONNECT ||
                          code == CURLE_URL_MALFORMAT || detail_.front() == '\0';
    return is_plain ? curl_.curl_easy_strerror(code) : detail_.data();
  }

  // A server that was reached may be choking on this message alone, so others may go round it.
  [[noreturn]] void fail(CURLcode code) const {
    long request_bytes = 0;
    curl_.info(handle_.get(), CURLINFO_REQUEST_SIZE, &request_bytes);
    if (request_bytes > 0) {
      throw weir::Later(cause_of(code));
    }
    throw std::runtime_error(cause_of(code));
  }

  // An open connection or a resumed TLS session would go on showing a certificate that has been
  // replaced. A copy of the handle has neither.
  void forget_connection() {
    if (CURL* copy = curl_.curl_easy_duphandle(handle_.get())) {
      handle_.reset(copy);
    }
  }

  // The answer's body is never quoted, since it may repeat a secret.
  void judge_answer() {
    constexpr curl_off_t kDay = 86'400;
    long status = 0;
    curl_.info(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2) {
      return;
    }
    const std::string cause = "the server answered " + std::to_string(status);
    curl_off_t seconds = 0;
    curl_.info(handle_.get(), CURLINFO_RETRY_AFTER, &seconds);
    if (status / 100 == 4) {
      forget_connection();
    }
    if (may_fault_message(status)) {
      throw weir::Declined(cause);
    }
    throw weir::Later(status / 100 == 3 ? cause + ", and redirects are not followed" : cause,
                      std::clamp<std::int64_t>(seconds, 0, kDay) * 1'000'000);
  }

  const Curl& curl_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_;
  std::string token_file_;
  std::vector<std::string> headers_;
};

}  // namespace

WEIR_PLUGIN(WEIR_VERSION, Webhook);
