// An output that sends each message as an e-mail.
//
// Each recipient gets a transaction of its own. In a shared one, a single dead mailbox would either
// keep an alarm from everybody, or be passed over without a word.
#include <algorithm>
#include <array>
#include <deque>
#include <exception>
#include <string>
#include <vector>

#include "email/compose.h"
#include "email/mailbox.h"
#include "email/smtp.h"

namespace weir::shipped::email {
namespace {

constexpr std::array<WeirOption, 11> kEmailOptions{
    {{"to", WEIR_OPTION_ANY, WEIR_OPTION_REQUIRED},
     {"from", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED},
     {"server", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED | WEIR_OPTION_SECRET},
     {"user", WEIR_OPTION_TEXT},
     {"password_file", WEIR_OPTION_PATH},
     {"tls", WEIR_OPTION_BOOLEAN},
     {"timeout", WEIR_OPTION_DURATION},
     {"ca_file", WEIR_OPTION_PATH},
     {"cert_file", WEIR_OPTION_PATH},
     {"key_file", WEIR_OPTION_PATH},
     {}}};

std::vector<Mailbox> read_recipients(const WeirValue& options) {
  constexpr std::size_t kMost = 50;
  const WeirValue to = member_of(options, "to");
  std::vector<Mailbox> recipients;
  for (const WeirValue& each : to.type == WEIR_LIST ? items_of(to) : Values(&to, 1)) {
    recipients.push_back(read_mailbox(text_of(each), "to"));
  }
  require(!recipients.empty() && recipients.size() <= kMost, "`to` takes from 1 to 50 addresses");
  return recipients;
}

std::string receipt_of(const WeirMessage& message, const Mailbox& recipient) {
  return std::string(message.id) + " " + recipient.address;
}

class Email {
 public:
  static constexpr About about{
      .name = "email", .help = "Sends each message as an e-mail", .options = kEmailOptions.data()};

  static void check(const WeirValue& options) {
    read_recipients(options);
    read_mailbox(text_option(options, "from"), "from");
    Smtp::check(options);
  }

  explicit Email(const WeirValue& options)
      : from_(read_mailbox(text_option(options, "from"), "from")),
        to_(read_recipients(options)),
        smtp_(options, from_.address) {}

  std::string send(const WeirMessage& message) {
    const std::string mail = compose(message, from_, to_);
    const auto has_it = [&](const Mailbox& recipient) {
      return std::ranges::count(receipts_, receipt_of(message, recipient)) > 0;
    };
    Reply last;
    std::string refusals;
    std::size_t refused = 0;
    bool may_pass = false;
    bool has_begun = std::ranges::any_of(to_, has_it);
    for (const Mailbox& recipient : to_) {
      if (has_it(recipient)) {
        continue;
      }
      last = send_to(recipient, mail, has_begun);
      if (last.accepts()) {
        keep(receipt_of(message, recipient));
        has_begun = true;
        continue;
      }
      // A reply's words may differ each time, and each new cause is a line in the log.
      const bool has_words = (message.flags & WEIR_MESSAGE_TEST) != 0 || last.code == 0;
      refusals += (refused++ == 0 ? "the server answered " : ", and ") +
                  (has_words ? last.text : std::to_string(last.code)) + " for " + recipient.address;
      may_pass = may_pass || !last.is_final_refusal();
    }
    if (may_pass) {
      throw Later(refusals);
    }
    if (refused == to_.size()) {
      throw Declined(refusals);
    }
    // The others have the message, which proves the settings right.
    if (refused > 0) {
      throw Refused(refusals + "; the other recipients have the message");
    }
    return "the server answered " + last.text;
  }

 private:
  // Once somebody has the mail, a failure must not close this instance, which has the receipts.
  Reply send_to(const Mailbox& recipient, const std::string& mail, bool has_begun) {
    try {
      return smtp_.send(mail, recipient.address);
    } catch (const std::exception& failure) {
      if (has_begun) {
        throw Later(failure.what());
      }
      throw;
    }
  }

  // A recipient whose receipt has been forgotten may get a repeat.
  void keep(const std::string& receipt) {
    constexpr std::size_t kMost = 1000;
    receipts_.push_back(receipt);
    if (receipts_.size() > kMost) {
      receipts_.pop_front();
    }
  }

  Mailbox from_;
  std::vector<Mailbox> to_;
  Smtp smtp_;
  // Who has which message, so that trying again for one recipient spares the others.
  std::deque<std::string> receipts_;
};

}  // namespace
}  // namespace weir::shipped::email

WEIR_PLUGIN(WEIR_VERSION, weir::shipped::email::Email);
