// An input that fetches a URL at a steady pace. Each answer's body is one message.
#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <string>

#include "http_request.h"

namespace {

using weir::shipped::HttpRequest;
using weir::shipped::number_option;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::array<WeirOption, 10> kPollOptions{
    {{"url", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED | WEIR_OPTION_SECRET},
     {"every", WEIR_OPTION_DURATION},
     {"headers", WEIR_OPTION_ANY, WEIR_OPTION_SECRET},
     {"token_file", WEIR_OPTION_PATH},
     {"timeout", WEIR_OPTION_DURATION},
     {"ca_file", WEIR_OPTION_PATH},
     {"cert_file", WEIR_OPTION_PATH},
     {"key_file", WEIR_OPTION_PATH},
     {"proxy", WEIR_OPTION_TEXT, WEIR_OPTION_SECRET},
     {}}};

class Poll {
 public:
  static constexpr weir::About about{
      .name = "poll", .help = "Fetches a URL at a steady pace", .options = kPollOptions.data()};

  static void check(const WeirValue& options, weir::Checker checker) {
    if (every_of(options) < 10ms || every_of(options) > 24h) {
      checker.refuse({"every"}, "`every` must be from 10ms to 1d");
    }
    HttpRequest::check(options);
  }

  static void run(const WeirValue& options, weir::Inlet inlet) {
    Poll poll(options, inlet);
    for (Clock::time_point due = Clock::now(); inlet.wait_until(due);) {
      due = poll.fetch(due);
    }
  }

 private:
  Poll(const WeirValue& options, weir::Inlet inlet)
      : options_(options), inlet_(inlet), every_(every_of(options)) {}

  static Clock::duration every_of(const WeirValue& options) {
    const std::chrono::duration<double> every(std::min(number_option(options, "every", 60), 1e6));
    return std::chrono::round<Clock::duration>(every);
  }

  // Returns when to fetch again.
  Clock::time_point fetch(Clock::time_point due) {
    HttpRequest& request = current_request();
    const CURLcode code = request.perform();
    const Clock::time_point now = Clock::now();
    // Turns that a slow answer has overrun are left out.
    const Clock::time_point next = due + (every_ * (1 + ((now - due) / every_)));
    if (code != CURLE_OK) {
      inlet_.link_down(request.transfer().cause_of(code));
      return std::min(next, now + 30s);
    }
    if (const long status = request.status(); status / 100 != 2) {
      inlet_.link_down("the server answered " + std::to_string(status) +
                       (status / 100 == 3 ? ", and redirects are not followed" : ""));
      const std::chrono::seconds asked(request.transfer().info<curl_off_t>(CURLINFO_RETRY_AFTER));
      request.transfer().forget_connection();
      return std::max(next, now + std::clamp<std::chrono::seconds>(asked, 0s, 1h));
    }
    if (request.is_cut()) {
      inlet_.link_down("the answer is larger than limits.payload");
      return next;
    }
    inlet_.link_up();
    const bool must_wait =
        !request.body().empty() && inlet_.submit("", request.body()) == WEIR_LATER;
    return must_wait ? std::min(next, now + 30s) : next;
  }

  // A reload may change the limit on a body.
  HttpRequest& current_request() {
    if (const std::size_t limit = inlet_.largest_payload(); !request_ || limit != limit_) {
      limit_ = limit;
      request_.emplace(options_, limit);
      request_->transfer().set(CURLOPT_XFERINFOFUNCTION, is_to_stop);
      request_->transfer().set(CURLOPT_XFERINFODATA, &inlet_);
      request_->transfer().set(CURLOPT_NOPROGRESS, 0L);
    }
    return *request_;
  }

  // libcurl asks at least once a second.
  static int is_to_stop(void* inlet, curl_off_t /*to_get*/, curl_off_t /*got*/,
                        curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    return static_cast<const weir::Inlet*>(inlet)->is_wanted() ? 0 : 1;
  }

  const WeirValue& options_;
  weir::Inlet inlet_;
  Clock::duration every_;
  std::size_t limit_ = 0;
  std::optional<HttpRequest> request_;
};

}  // namespace

WEIR_PLUGIN(WEIR_VERSION, Poll);
