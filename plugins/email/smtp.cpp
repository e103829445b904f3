#include "email/smtp.h"

#include <charconv>
#include <stdexcept>
#include <vector>

namespace weir::shipped::email {
namespace {

bool uses_tls(const WeirValue& options) {
  const WeirValue tls = member_of(options, "tls");
  return tls.type != WEIR_BOOLEAN || tls.as.integer != 0;
}

}  // namespace

// By the enhanced status code, since 550 alone may also mean that the server does not relay.
bool Reply::knows_no_such_mailbox() const {
  const std::string_view words = std::string_view(text).substr(text.find(' ') + 1);
  return words.starts_with("5.1.1") || words.starts_with("5.1.6") || words.starts_with("5.2.1 ");
}

void Smtp::check(const WeirValue& options) {
  const std::string server = lower_case(text_option(options, "server"));
  require(server.starts_with("smtps://") || server.starts_with("smtp://"),
          "`server` must start with smtps://, or with smtp:// for STARTTLS");
  const std::string host = server.substr(server.find("//") + 2);
  require(host.find('@') == std::string::npos,
          "`server` cannot hold a login; give `user` and `password_file`");
  require(
      !host.empty() && host.front() != ':' &&
          host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") == std::string::npos,
      "`server` must name a host and at most a port, as in smtp://mail.example.com:587");
  const bool logs_in = !text_option(options, "password_file").empty();
  require(logs_in || text_option(options, "user").empty(), "`user` needs `password_file`");
  require(!has_controls(text_option(options, "user")), "`user` must be one line of text");
  require(uses_tls(options) || server.starts_with("smtp://"), "`tls: false` needs smtp://");
  require(uses_tls(options) || !logs_in, "a password is never sent with `tls: false`");
  CurlTransfer::check(options);
}

Smtp::Smtp(const WeirValue& options, const std::string& sender)
    : transfer_(text_option(options, "server"), options),
      password_file_(text_option(options, "password_file")) {
  transfer_.set(CURLOPT_USE_SSL, uses_tls(options) ? long{CURLUSESSL_ALL} : long{CURLUSESSL_NONE});
  transfer_.set(CURLOPT_MAIL_FROM, ("<" + sender + ">").c_str());
  transfer_.set(CURLOPT_UPLOAD, 1L);
  transfer_.set(CURLOPT_READFUNCTION, give_mail);
  transfer_.set(CURLOPT_READDATA, this);
  transfer_.set(CURLOPT_HEADERFUNCTION, take_reply);
  transfer_.set(CURLOPT_HEADERDATA, this);
  if (!password_file_.empty()) {
    const std::string user = text_option(options, "user");
    transfer_.set(CURLOPT_USERNAME, (user.empty() ? sender : user).c_str());
    read_secret(password_file_);  // So that a wrong path shows before the first message.
  }
}

Reply Smtp::send(std::string_view mail, const std::string& recipient) {
  // The file is read each time, so a password can be renewed under a running daemon.
  if (!password_file_.empty()) {
    transfer_.set(CURLOPT_PASSWORD, read_secret(password_file_).c_str());
  }
  std::vector<std::string> recipients{"<" + recipient + ">"};
  std::vector<curl_slist> chain = curl_list(recipients);
  transfer_.set(CURLOPT_MAIL_RCPT, chain.data());
  transfer_.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(mail.size()));
  unsent_ = mail;
  last_ = {};
  const CURLcode code = transfer_.perform();
  // These are how libcurl reports a refusal of the envelope, and of the content.
  const bool is_verdict =
      code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_WEIRD_SERVER_REPLY;
  if (code == CURLE_OK || (is_verdict && last_.code >= 400)) {
    return last_;
  }
  // A server that has begun to talk may be stuck on this one mailbox.
  if (last_.code != 0 && (is_verdict || code == CURLE_OPERATION_TIMEDOUT)) {
    return {0, "nothing"};
  }
  throw std::runtime_error(transfer_.cause_of(code));
}

std::size_t Smtp::give_mail(char* bytes, std::size_t size, std::size_t count, void* context) {
  std::string_view& unsent = static_cast<Smtp*>(context)->unsent_;
  const std::size_t given = unsent.copy(bytes, size * count);
  unsent.remove_prefix(given);
  return given;
}

std::size_t Smtp::take_reply(char* bytes, std::size_t size, std::size_t count, void* context) {
  constexpr int kGoodbye = 221;
  const std::string_view line = trimmed({bytes, size * count});
  int code = 0;
  std::from_chars(line.data(), line.data() + line.size(), code);
  if (code != kGoodbye) {
    static_cast<Smtp*>(context)->last_ = {code, std::string(line)};
  }
  return size * count;
}

}  // namespace weir::shipped::email
