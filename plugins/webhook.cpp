// An output that sends each payload as the body of an HTTP request.
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "http_request.h"
#include "json_object.h"

namespace {

using weir::shipped::HttpRequest;
using weir::shipped::require;
using weir::shipped::text_option;

// The option `success`: what an answer's body must be, or which members it must have as JSON.
class Success {
 public:
  explicit Success(const WeirValue& option) {
    if (option.type == WEIR_TEXT) {
      whole_ = weir::shipped::trimmed(weir::text_of(option));
    } else if (option.type != WEIR_NULL) {
      add_members("", option);
    }
  }

  bool is_met_by(std::string_view body) const {
    if (members_.empty()) {
      return !whole_ || weir::shipped::trimmed(body) == *whole_;
    }
    const weir::shipped::JsonObject answer(body);
    return std::ranges::all_of(
        members_, [&](const auto& member) { return answer.at(member.first) == member.second; });
  }

 private:
  void add_members(const std::string& pointer, const WeirValue& wanted) {
    if (wanted.type == WEIR_TEXT) {
      members_.emplace_back(pointer, weir::text_of(wanted));
      return;
    }
    require(!weir::members_of(wanted).empty(),
            "`success` must be the text of a good answer, or a map such as {ok: true}");
    for (const WeirMember& member : weir::members_of(wanted)) {
      std::string further = pointer + "/";
      for (const char letter : weir::text_of(member.name)) {
        if (letter == '~' || letter == '/') {
          further += letter == '~' ? "~0" : "~1";
        } else {
          further += letter;
        }
      }
      add_members(further, member.value);
    }
  }

  std::optional<std::string> whole_;
  std::vector<std::pair<std::string, std::string>> members_;  // JSON pointers, and their values.
};

// The option `members`, as they stand in a JSON object. Empty if there are none.
std::string members_text(const WeirValue& option) {
  require(option.type == WEIR_NULL || option.type == WEIR_MAP,
          "`members` must be a map of names to values");
  std::string text;
  const auto add_quoted = [&](std::string_view before, const WeirValue& value) {
    require(value.type == WEIR_TEXT && !weir::shipped::has_controls(weir::text_of(value)),
            "each of `members` must be one line of text");
    text.append(before).append("\"");
    for (const char letter : weir::text_of(value)) {
      text.append(letter == '"' || letter == '\\' ? "\\" : "").append(1, letter);
    }
    text += '"';
  };
  for (const WeirMember& member : weir::members_of(option)) {
    add_quoted(text.empty() ? "" : ",", member.name);
    add_quoted(":", member.value);
  }
  return text;
}

// They go last, since of two members with one name most readers take the later.
std::string with_members(std::string_view payload, const std::string& members) {
  if (!weir::shipped::JsonObject(payload).is_object()) {
    throw weir::Declined("`members` needs a payload that is a JSON object");
  }
  const std::string open(weir::shipped::trimmed(payload.substr(0, payload.rfind('}'))));
  return open + (open == "{" ? "" : ",") + members + "}";
}

// Only these can be the message's own fault. Even they need not be: a proxy answers 400 to a wrong
// client certificate, and a pager to a wrong key.
bool may_fault_message(long status) { return status == 400 || status == 413 || status == 422; }

constexpr std::array<WeirOption, 12> kWebhookOptions{
    {{"url", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED | WEIR_OPTION_SECRET},
     {"method", WEIR_OPTION_TEXT},
     {"headers", WEIR_OPTION_ANY, WEIR_OPTION_SECRET},
     {"token_file", WEIR_OPTION_PATH},
     {"members", WEIR_OPTION_ANY, WEIR_OPTION_SECRET},
     {"success", WEIR_OPTION_ANY},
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
    const std::string method = text_option(options, "method");
    require(method.empty() || method == "POST" || method == "PUT", "`method` must be POST or PUT");
    const Success readable(weir::member_of(options, "success"));
    members_text(weir::member_of(options, "members"));
    HttpRequest::check(options);
  }

  explicit Webhook(const WeirValue& options)
      : request_(options, kLongestAnswer),
        members_(members_text(weir::member_of(options, "members"))),
        success_(weir::member_of(options, "success")) {
    request_.transfer().set_if_given(CURLOPT_CUSTOMREQUEST, text_option(options, "method"));
    request_.default_header("Content-Type", "application/json");
    request_.default_header("Expect", "");  // Or libcurl would wait for leave to send a large body.
  }

  std::string send(const WeirMessage& message) {
    weir::shipped::CurlTransfer& transfer = request_.transfer();
    const std::string_view payload(message.payload, message.payload_size);
    const std::string body =
        members_.empty() ? std::string(payload) : with_members(payload, members_);
    transfer.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    transfer.set(CURLOPT_POSTFIELDS, body.c_str());
    const std::string id = message.id;
    const CURLcode code = request_.perform({"Idempotency-Key: \"" + id + "\"", "Weir-Id: " + id});
    if (code == CURLE_OK) {
      return judge_answer((message.flags & WEIR_MESSAGE_TEST) != 0);
    }
    // A server that was reached may be choking on this message alone, so others may go round it.
    if (transfer.info<long>(CURLINFO_REQUEST_SIZE) > 0) {
      throw weir::Later(transfer.cause_of(code));
    }
    throw std::runtime_error(transfer.cause_of(code));
  }

 private:
  static constexpr std::size_t kLongestAnswer = std::size_t{1} << 20U;

  std::string judge_answer(bool is_test) {
    constexpr curl_off_t kDay = 86'400;
    const long status = request_.status();
    const bool is_2xx = status / 100 == 2;
    const bool is_good = is_2xx && success_.is_met_by(request_.body());
    std::string answer = "the server answered " + std::to_string(status);
    answer += is_2xx && !is_good ? ", but not with what `success` asks for" : "";
    answer += status / 100 == 3 ? ", and redirects are not followed" : "";
    if (is_test && !request_.body().empty()) {
      answer.append(": ").append(weir::shipped::trimmed(request_.body_without_token()));
    }
    if (is_good) {
      return answer;
    }
    const auto seconds = request_.transfer().info<curl_off_t>(CURLINFO_RETRY_AFTER);
    if (status / 100 == 4) {
      request_.transfer().forget_connection();
    }
    if (may_fault_message(status)) {
      throw weir::Declined(answer);
    }
    // An error in the body may as well be a limit on the rate, so it is no evidence either.
    throw weir::Later(answer, std::clamp<std::int64_t>(seconds, 0, kDay) * 1'000'000);
  }

  HttpRequest request_;
  std::string members_;
  Success success_;
};

}  // namespace

WEIR_PLUGIN(WEIR_VERSION, Webhook);
