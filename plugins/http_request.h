// HTTP requests to one fixed URL. The address and the headers come from the options alone, so
// nothing in a message can change them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "curl_transfer.h"

namespace weir::shipped {

// It reads the options `url`, `headers` and `token_file`, and those of CurlTransfer. The method is
// GET unless the caller sets another on `transfer()`.
class HttpRequest {
 public:
  // Call it last, as CurlTransfer::check.
  static void check(const WeirValue& options) {
    check_url(text_option(options, "url"));
    const WeirValue headers = member_of(options, "headers");
    require(headers.type == WEIR_NULL || headers.type == WEIR_MAP,
            "`headers` must be a map of names to values");
    std::ranges::for_each(members_of(headers), check_header);
    CurlTransfer::check(options);
  }

  // Of an answer's body, only the first `longest_body` bytes are kept.
  HttpRequest(const WeirValue& options, std::size_t longest_body)
      : transfer_(text_option(options, "url"), options),
        token_file_(text_option(options, "token_file")),
        longest_body_(longest_body) {
    transfer_.set(CURLOPT_USERAGENT, "weir/" WEIR_VERSION);
    transfer_.set(CURLOPT_WRITEFUNCTION, keep);
    transfer_.set(CURLOPT_WRITEDATA, this);
    for (const WeirMember& header : members_of(member_of(options, "headers"))) {
      headers_.push_back(std::string(text_of(header.name)) + ": " +
                         std::string(text_of(header.value)));
    }
    read_token();  // So that a wrong path shows before the first request.
  }

  CurlTransfer& transfer() { return transfer_; }

  // Sends the header with each request, unless the options give one of that name.
  void default_header(const std::string& name, const std::string& value) {
    const std::string start = lower_case(name) + ":";
    if (std::ranges::none_of(headers_, [&](const std::string& line) {
          return lower_case(line).starts_with(start);
        })) {
      headers_.push_back(name + ":" + (value.empty() ? "" : " " + value));
    }
  }

  // `lines` are further headers for this request. Throws if the token cannot be read.
  CURLcode perform(std::vector<std::string> lines = {}) {
    lines.insert(lines.begin(), headers_.begin(), headers_.end());
    read_token();
    if (!token_.empty()) {
      lines.push_back("Authorization: Bearer " + token_);
    }
    std::vector<curl_slist> chain = curl_list(lines);
    transfer_.set(CURLOPT_HTTPHEADER, chain.empty() ? nullptr : chain.data());
    body_.clear();
    is_cut_ = false;
    return transfer_.perform();
  }

  // About the last answer. Its body belongs in no log, since it may repeat a secret.
  long status() const { return transfer_.info<long>(CURLINFO_RESPONSE_CODE); }
  const std::string& body() const { return body_; }
  bool is_cut() const { return is_cut_; }

  // The body with the token blanked. Weir blanks the secret options, but never sees the token.
  std::string body_without_token() const {
    std::string text = body_;
    for (std::size_t at = 0; !token_.empty() && (at = text.find(token_, at)) != std::string::npos;
         at += 3) {
      text.replace(at, token_.size(), "***");
    }
    return text;
  }

 private:
  static void check_url(const std::string& url) {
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

  static void check_header(const WeirMember& header) {
    constexpr auto kOwn = std::to_array<std::string_view>(
        {"content-length", "transfer-encoding", "idempotency-key", "weir-id"});
    const std::string name = lower_case(text_of(header.name));
    require(!name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") ==
                                 std::string::npos,
            "a header's name may hold only letters, digits, `-`, `_` and `.`");
    require(std::ranges::count(kOwn, name) == 0, "Weir sets the header `" + name + "` itself");
    require(header.value.type == WEIR_TEXT && !has_controls(text_of(header.value)),
            "each header's value must be one line of text");
  }

  static std::size_t keep(char* bytes, std::size_t size, std::size_t count, void* context) {
    HttpRequest& request = *static_cast<HttpRequest*>(context);
    const std::size_t room = request.longest_body_ - request.body_.size();
    request.body_.append(bytes, std::min(room, size * count));
    request.is_cut_ = request.is_cut_ || size * count > room;
    return size * count;
  }

  // The file is read each time, so a token can be renewed under a running daemon.
  void read_token() {
    if (!token_file_.empty()) {
      token_ = read_secret(token_file_);
      require(!has_controls(token_), token_file_ + " holds a control character");
    }
  }

  CurlTransfer transfer_;
  std::string token_file_;
  std::string token_;
  std::vector<std::string> headers_;
  std::size_t longest_body_;
  std::string body_;
  bool is_cut_ = false;
};

}  // namespace weir::shipped
