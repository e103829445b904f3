// libcurl, as the shipped plugins use it: loaded when it is needed, verifying every certificate,
// and deaf to the environment.
#pragma once

#include <curl/curl.h>

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "output_support.h"

namespace weir::shipped {

struct Curl {
  // Throws Later if the library is not installed.
  static const Curl& get() {
    static const Curl curl;
    return curl;
  }

  SystemLibrary library{"libcurl.so.4", "libcurl4"};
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

// A list for libcurl that points into `lines`. Its first node is the list.
inline std::vector<curl_slist> curl_list(std::vector<std::string>& lines) {
  std::vector<curl_slist> chain(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    chain[i] = {lines[i].data(), i + 1 < lines.size() ? &chain[i + 1] : nullptr};
  }
  return chain;
}

// Requests to one server, over a connection that is kept between them. It reads the options
// `timeout`, `ca_file`, `cert_file`, `key_file` and `proxy`.
class CurlTransfer {
 public:
  // Call it last, since a missing library only warns and would hide the errors after it.
  static void check(const WeirValue& options) {
    constexpr double kLongestTimeout = 25;  // Weir reports a call that takes 30 seconds.
    require(timeout_of(options) >= 0.001 && timeout_of(options) <= kLongestTimeout,
            "`timeout` must be from 1ms to 25s");
    require(text_option(options, "key_file").empty() || !text_option(options, "cert_file").empty(),
            "`key_file` needs `cert_file`");
    Curl::get();
  }

  CurlTransfer(const std::string& url, const WeirValue& options)
      : curl_(Curl::get()), handle_(curl_.curl_easy_init(), curl_.curl_easy_cleanup) {
    require(curl_.started == CURLE_OK && handle_, "libcurl cannot start");
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROXY, text_option(options, "proxy").c_str());  // Never the environment's.
    set(CURLOPT_FOLLOWLOCATION, 0L);
    set(CURLOPT_SSL_VERIFYPEER, 1L);
    set(CURLOPT_SSL_VERIFYHOST, 2L);
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(timeout_of(options) * 1000));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set_if_given(CURLOPT_SSLCERT, text_option(options, "cert_file"));
    set_if_given(CURLOPT_SSLKEY, text_option(options, "key_file"));
    if (const std::string authorities = text_option(options, "ca_file"); !authorities.empty()) {
      set(CURLOPT_CAINFO, authorities.c_str());
      // In place of the system's. Some builds have no such folder, and refuse the option.
      curl_.set(handle_.get(), CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
  }
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;
  ~CurlTransfer() = default;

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

  CURLcode perform() { return curl_.curl_easy_perform(handle_.get()); }

  // About the last request. T must be the type that libcurl documents for `what`.
  template <typename T>
  T info(CURLINFO what) const {
    T value{};
    curl_.info(handle_.get(), what, &value);
    return value;
  }

  // A time-out's details differ each time, and each new cause is a line in the log. Those of a
  // wrong URL could quote a part of it.
  std::string cause_of(CURLcode code) const {
    const bool is_plain = code == CURLE_OPERATION_TIMEDOUT || code == CURLE_COULDNT_CONNECT ||
                          code == CURLE_URL_MALFORMAT || detail_.front() == '\0';
    return is_plain ? curl_.curl_easy_strerror(code) : detail_.data();
  }

  // An open connection or a resumed TLS session would go on showing a certificate that has been
  // replaced. A copy of the handle has neither.
  void forget_connection() {
    if (CURL* copy = curl_.curl_easy_duphandle(handle_.get())) {
      handle_.reset(copy);
    }
  }

 private:
  static double timeout_of(const WeirValue& options) {
    return number_option(options, "timeout", 10);
  }

  const Curl& curl_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_;
};

}  // namespace weir::shipped
