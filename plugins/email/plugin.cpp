// An output that sends each message as an e-mail.
//
// Each recipient gets a transaction of its own. In a shared one, a single dead mailbox would either
// keep an alarm from everybody, or be passed over without a word.
#include <algorithm>
#include <array>
#include <deque>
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
    Reply last;
    std::string refusals;
    std::size_t refused = 0;
    bool may_pass = false;
    for (const Mailbox& recipient : to_) {
      const std::string receipt = std::string(message.id) + " " + recipient.address;
      if (std::ranges::count(receipts_, receipt) > 0) {
        continue;
      }
      last = smtp_.send(mail, recipient.address);
      if (last.accepts()) {
        keep(receipt);
        continue;
      }
      // A reply's words may differ each time, and each new cause is a line in the log.
      const bool is_test = (message.flags & WEIR_MESSAGE_TEST) != 0;
      refusals += (refused++ == 0 ? "the server answered " : ", and ") +
                  (is_test ? last.text : std::to_string(last.code)) + " for " + recipient.address;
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
